"""One file or package per editor feature. Answers are plain records, free of any protocol."""
