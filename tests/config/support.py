"""A small pipeline, and helpers that change one thing in it."""

import re
from itertools import count
from pathlib import Path

from clinker_engine.config.document import read_document
from clinker_engine.text.source import SourceText
from tests.support import check, check_fix

BASE = """\
pipeline:
  name: p
nodes:
  - type: source
    name: src
    config:
      name: src
      type: csv
      path: in.csv
      schema: [{name: id, type: string}, {name: qty, type: int}]
  - type: transform
    name: calc
    input: src
    config:
      cxl: |
        emit n = qty + 1
  - type: sink
    name: out
    input: calc
    config:
      name: out
      type: csv
      path: out.csv
"""
FILES = {"in.csv": "id,qty\na,1\n"}

_FRESH = count()


def changed(old, new, text=BASE):
    assert old in text
    return text.replace(old, new, 1)


def in_header(*lines):
    return changed("  name: p\n", "  name: p\n" + "".join(f"  {line}\n" for line in lines))


def in_source(*lines):
    return changed("      schema:", "".join(f"      {line}\n" for line in lines) + "      schema:")


def in_transform(*lines):
    return changed("      cxl:", "".join(f"      {line}\n" for line in lines) + "      cxl:")


def in_sink(*lines):
    return BASE + "".join(f"      {line}\n" for line in lines)


def accepts(text, files=FILES):
    """Assert that there is no error and no warning. Returns the analysis."""
    return check(text, files)


def blames(text, *codes, becomes=None, files=FILES):
    """Assert that each `«stretch»` gets the next of `codes`, as `code` or `code: words`, and nothing else.

    With `becomes`, the first diagnostic's fix must write that. Returns the diagnostics.
    """
    pending, lines = list(codes), []
    for line in text.split("\n"):
        lines.append(re.sub("[«»]", "", line))
        for index, found in enumerate(re.finditer("«(.*?)»", line)):
            lines.append(f"{' ' * (found.start() - 2 * index)}{'^' * len(found[1])} {pending.pop(0)}")
    assert not pending
    if becomes is not None:
        check_fix("\n".join(lines), becomes=becomes, files=files)
    return [one for one in check("\n".join(lines), files).diagnostics if one.code.severity.serious]


def read(text, environment=None, path=None):
    """Nothing is remembered of a file under a new name."""
    return read_document(SourceText(text, path or Path(f"/nowhere/{next(_FRESH)}/p.yaml")), environment or {})


def findings(document):
    return [(one.code.name, document.span(one.at).of(document.source.text)) for one in document.diagnostics]
