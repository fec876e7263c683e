"""TOML, read into the same positioned tree as YAML, so that one decoder serves both."""
