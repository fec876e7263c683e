"""The passes that give Clinker's verdict on CXL. `check` is the way in."""
