"""Which rows differ between two versions of a pipeline."""
