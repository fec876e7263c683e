"""Every method, aggregate and window function of CXL, one entry each. `table` gathers them."""
