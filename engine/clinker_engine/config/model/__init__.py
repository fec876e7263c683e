"""Every key that Clinker reads, declared once. It drives decoding, completion, hover and the schemas."""
