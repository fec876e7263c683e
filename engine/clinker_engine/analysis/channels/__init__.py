"""Tenants: a pipeline as a channel's manifest, its overlay and its groups change it."""
