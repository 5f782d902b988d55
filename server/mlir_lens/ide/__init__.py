"""One file per editor feature. Answers are plain records, free of any protocol."""
