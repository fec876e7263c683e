"""CXL, Clinker's expression language: parsed, checked and compiled to Python."""
