"""One reader a format. Each yields the names in its first record, then chunks of raw cells."""
