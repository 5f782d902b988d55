"""The dumps of a pass manager: reading them, and what each pass did."""
