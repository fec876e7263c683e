"""How a cell got its value, and why a row is gone, from a run that was traced."""
