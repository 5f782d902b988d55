"""The one exception that blames the user's file. Any other is a fault of ours, and is logged as that."""

# It becomes a class of its own once every model raises it by this name.
InvalidIR = LookupError
