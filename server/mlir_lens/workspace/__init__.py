"""Live documents, their settings and their cached analyses."""
