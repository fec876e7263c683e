"""The Language Server Protocol: handlers, position conversion and scheduling."""
