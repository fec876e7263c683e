"""What writes the generated files: `python -m tools.generate`."""
