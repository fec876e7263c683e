"""Slices: the few source rows on which a pipeline gives some rows of its whole run exactly."""
