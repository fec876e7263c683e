"""Positions in text, diagnostics and their fixes, and the catalogue of codes."""
