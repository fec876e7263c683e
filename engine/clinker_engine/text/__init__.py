"""Positions in text, and helpers for writing messages and Markdown."""
