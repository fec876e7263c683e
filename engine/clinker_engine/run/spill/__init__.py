"""Holding more rows than fit in memory."""
