"""The dead-letter queue: what becomes of a row that fails."""
