"""The reference of diagnostics, from the catalogue of codes."""

from clinker_engine.diagnostics import codes
from clinker_engine.diagnostics.code import SAMPLE_DATA, SAMPLE_PIPELINE
from clinker_lsp.explanations import explanation

INTRODUCTION = f"""\
# Diagnostics

Generated from the catalogue of codes by `make generate`. `clinker-lsp explain CODE` prints an entry.

An example that is only CXL, or only a list of nodes, builds on this pipeline:

```yaml
{SAMPLE_PIPELINE}```

```csv
{SAMPLE_DATA}```"""


def render() -> str:
    parts = [INTRODUCTION]
    for area, entries in codes.by_area().items():
        parts += [f"## {area}", ", ".join(f"[{code.name}](#{code.name})" for code in entries)]
        parts += [f"### {code.name}\n\n{explanation(code)}" for code in entries]
    return "\n\n".join(parts) + "\n"
