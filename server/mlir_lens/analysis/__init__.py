"""Facts about the IR, computed on demand. Knows interfaces, not op names."""
