"""From an analysis to the operators that run it, in Clinker's order."""
