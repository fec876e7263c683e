"""A problem in a data file. It holds no position in a pipeline, so it can be cached across edits."""

from typing import NamedTuple

from clinker_engine.diagnostics.code import Code
from clinker_engine.diagnostics.diagnostic import Elsewhere
from clinker_engine.formats.sampling import Head
from clinker_engine.text.source import Span
from clinker_engine.text.wording import visible

STOPS = "Clinker stops there, even under `continue`"


class Change(NamedTuple):
    """Part of a fix: set `key` in a column's schema entry, or in `options` where `column` is None."""

    column: str | None
    key: str
    # As YAML.
    value: str


class DataIssue(NamedTuple):
    code: Code
    message: str
    line: int | None = None
    # The text on or after that line to point at.
    cell: str = ""
    # The schema entries to blame: the first is underlined. If it is empty, the source's path is.
    columns: tuple[str, ...] = ()
    # Which key of those entries.
    key: str = "name"
    changes: tuple[Change, ...] = ()
    clinker_code: str | None = None

    def setting(self, option: str, value: str) -> "DataIssue":
        """The same issue, with the fix that sets one of the source's `options`."""
        return self._replace(changes=(Change(None, option, value),))


def named(head: Head) -> str:
    return f"`{visible(head.path.name)}`"


def on_line(head: Head, line: int | None) -> str:
    return f"line {line} of {named(head)}" if line else named(head)


def place_in(head: Head, line: int, cell: str = "", column: str = "") -> Elsewhere:
    """Where `cell` is, on or soon after `line` and after the name `column`; or else the whole line."""
    source = head.source
    whole = source.line_span(line - 1)
    label = source.text.find(column.rpartition(".")[2], whole.start, whole.start + 2000) if column else -1
    at = source.text.find(cell, max(whole.start, label), whole.start + 4000) if cell else -1
    while at >= 0:
        end = at + len(cell)
        if not (source.text[at - 1 : at].isalnum() or source.text[end : end + 1].isalnum()):
            return Elsewhere(source, Span(at, end))
        at = source.text.find(cell, at + 1, whole.start + 4000)
    return Elsewhere(source, whole)
