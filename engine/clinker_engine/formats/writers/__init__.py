"""One writer a format. Each turns columns of values into one text a row."""
