"""The structural diff: what differs between two programs, whatever their values are called."""
