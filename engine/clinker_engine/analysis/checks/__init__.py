"""Checks, one module a subject. `registry` lists them."""
