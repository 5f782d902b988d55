"""Whether ops can run somewhere else, and what has to come along."""
