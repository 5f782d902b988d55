"""The only layer that speaks LSP: convert, call, convert back."""
