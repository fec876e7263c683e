"""Works out from a data file how a source must be declared to read it, without damaging a value."""
