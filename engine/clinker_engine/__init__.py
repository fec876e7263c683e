"""Knows Clinker; knows no editor, protocol or terminal."""
