"""Turns checked CXL into Python functions. A user's text only ever becomes a constant or an index."""
