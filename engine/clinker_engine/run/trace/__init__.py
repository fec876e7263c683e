"""What a preview records about a run."""
