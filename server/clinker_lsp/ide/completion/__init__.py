"""Completion, by context only."""
