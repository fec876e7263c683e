"""The parts of the sink operator: its columns, order and files."""
