"""YAML as Clinker reads it, with the place of everything in the text."""
