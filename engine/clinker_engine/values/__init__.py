"""Clinker's types and values: how they compare, print, parse and fail."""
