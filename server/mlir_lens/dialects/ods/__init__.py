"""Turns ODS, as `llvm-tblgen --dump-json` gives it, into op tables."""
