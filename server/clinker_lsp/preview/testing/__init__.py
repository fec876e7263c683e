"""Fixture tests: running one, comparing its rows, extracting its inputs, and what they all cover."""
