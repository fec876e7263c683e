"""Parses CXL text into its syntax tree. The entry point is `parse`."""
