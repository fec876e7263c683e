"""One module a `--format` of `check`, each with `report(findings, stream)`."""
