"""Settings, and the one way to read a file."""
