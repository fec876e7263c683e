"""What each kind of node makes of its inputs: its checked CXL, and the columns of its ports."""
