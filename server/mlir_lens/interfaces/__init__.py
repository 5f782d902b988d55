"""The questions that analyses ask of an op. Dialects answer them."""
