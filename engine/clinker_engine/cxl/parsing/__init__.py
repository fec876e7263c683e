"""From CXL text to its syntax tree. `cxl.parser` is the way in."""
