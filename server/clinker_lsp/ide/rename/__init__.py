"""Renaming a node, a port, a column or a variable in every file that names it."""
