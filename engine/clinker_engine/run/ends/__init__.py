"""Where rows enter and leave a run: the parts of the source and sink operators."""
