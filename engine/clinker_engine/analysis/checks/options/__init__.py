"""Checks of what the config says, whatever the columns and the data are."""
