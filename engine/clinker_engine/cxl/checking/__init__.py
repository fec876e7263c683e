"""The passes that give Clinker's verdict on CXL. `cxl.checker` is the way in."""
