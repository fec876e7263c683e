"""Checks CXL as Clinker does: names, types and placement. The entry point is `check`."""
