"""What a hover says of each kind of thing."""
