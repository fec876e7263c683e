"""What a traced run shows: hints, tables, findings and the path of a row."""
