"""Completion of what is valid at the cursor: keys, values, paths and CXL."""
