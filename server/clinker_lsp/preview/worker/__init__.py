"""Previews run in a process of their own, which can be cancelled, limited and killed."""
