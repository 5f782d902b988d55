"""Changes a function together with its returns and its calls."""
