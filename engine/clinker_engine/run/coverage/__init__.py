"""Which branches of a pipeline its rows take, and the few rows that take them all."""
