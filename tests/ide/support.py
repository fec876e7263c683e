"""A test is a text with `$0` for the cursor. One that starts with `- ` is nodes after the source `orders`."""

from textwrap import dedent, indent

from clinker_engine.analysis.analyse import analyse
from clinker_engine.diagnostics.code import SAMPLE_DATA, SAMPLE_PIPELINE
from clinker_engine.diagnostics.diagnostic import apply_edits
from clinker_engine.text.source import SourceText
from clinker_engine.workspace.files import Workspace
from tests.support import write_files

COLUMNS = ["id", "customer", "qty", "price", "coupon", "placed"]

MODULE = """\
let rate = 0.2

# The tax on an amount.
fn tax(amount, extra) = amount * rate + extra
"""

COMPOSITION = """\
_compose:
  name: fees
  inputs:
    rows:
      schema:
        - {name: id, type: string}
        - {name: customer, type: string}
        - {name: qty, type: int}
        - {name: price, type: float}
        - {name: coupon, type: {nullable: int}}
        - {name: placed, type: date}
  outputs: {out: charged}
  config_schema:
    each: {type: int, default: 2}
nodes:
  - type: transform
    name: charged
    input: rows
    config:
      cxl: emit fee = qty * $config.each
"""

CALL = """\
- type: composition
  name: fees
  input: orders
  use: fees.comp.yaml
  inputs: {rows: orders}
  config: {each: 3}
- {type: sink, name: out, input: fees, config: {name: out, type: csv, path: out.csv, sort_order: [fee, qty]}}
"""


def transform(cxl):
    """A transform of `orders`, with `cxl` in a block."""
    head = "- type: transform\n  name: calc\n  input: orders\n  config:\n    cxl: |\n"
    return head + indent(dedent(cxl).strip("\n"), " " * 6, lambda _: True) + "\n"


def pipeline(text):
    text = dedent(text).lstrip("\n")
    return SAMPLE_PIPELINE + indent(text, "  ") if text.startswith("- ") else text


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.write({"orders.csv": SAMPLE_DATA, "rules/money.cxl": MODULE, "fees.comp.yaml": COMPOSITION})

    def write(self, files):
        write_files(self.folder, files)

    def open(self, text, name="pipeline.yaml"):
        return self._analyse(pipeline(text), name)

    def at(self, text, name="pipeline.yaml"):
        """The analysis, and the cursor's offset."""
        before, after = pipeline(text).split("$0")
        return self._analyse(before + after, name), len(before)

    def _analyse(self, text, name):
        self.write({name: text})
        return analyse(SourceText(text, self.folder / name), Workspace(self.folder, environment={}))


def marked(source, span):
    """The line of a span, with the span in «»."""
    line = source.line_span(source.position(span.start).line)
    text = source.text
    return f"{text[line.start : span.start]}«{span.of(text)}»{text[span.end : line.end]}".strip()


def apply_renaming(renaming):
    """Makes a rename's changes on the disk, as an editor would."""
    for source, edits in renaming.edits.items():
        source.path.write_bytes(apply_edits(source, edits).text.encode())
    for old, new in renaming.moves.items():
        old.rename(new)


def accepted(source, completions, suggestion):
    """The text once a suggestion is taken, with each tab stop at its default."""
    span = completions.span_of(suggestion)
    return source.text[: span.start] + suggestion.inserted(source, span.start) + source.text[span.end :]
