"""Checks that look at the disk: paths, and the heads of data files."""
