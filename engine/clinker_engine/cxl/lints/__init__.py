"""The traps of CXL: what Clinker accepts, though it is very likely a mistake."""
