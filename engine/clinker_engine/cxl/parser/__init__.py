"""From CXL text to its syntax tree. `parse` is the way in."""
