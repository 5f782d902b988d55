"""What several refactorings share: text edits, names, moving ops, changing signatures, trying an edit."""
