"""Checks of `clinker.toml`, imported only where there is one."""
