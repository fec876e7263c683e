"""The parts of the source operator: its files, and the metadata of each row."""
