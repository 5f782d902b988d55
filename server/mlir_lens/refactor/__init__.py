"""One file per refactoring: a cheap applicability test, then text edits."""
