"""YAML with positions, the config model and its decoder."""
