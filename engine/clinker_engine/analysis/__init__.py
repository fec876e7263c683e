"""Everything that can be known of a file without running it."""
