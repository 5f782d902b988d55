"""Random programs with a `@main` that prints. Each function here takes a seed and gives the text."""
