"""One module a feature. Importing it registers its handlers."""
