"""The dialects that a project brings: imported from ODS, stored as tables, or declared in TOML."""
