"""The parts of a combine: the order of its lookups, its keys, and the table that finds matches."""
