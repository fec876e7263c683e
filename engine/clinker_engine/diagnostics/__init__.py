"""Diagnostics, their fixes, and the catalogue of codes."""
