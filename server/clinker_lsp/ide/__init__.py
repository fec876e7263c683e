"""Editor features as plain data: (analysis, offset) in, no protocol types out."""
