"""The output formats of `check`: a module for each, with `report(findings, stream)`."""
