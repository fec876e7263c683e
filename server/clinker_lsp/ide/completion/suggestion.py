"""The results of completion, as plain data."""

import re
from enum import Enum, auto

from clinker_engine.analysis.columns import Column
from clinker_engine.record import Record
from clinker_engine.text.source import SourceText, Span

_SNIPPET_SYNTAX = re.compile(r"\\(.)|\$\d+|\$\{\d+(?::((?:\\.|[^}])*)|\|([^,|]*)[^|]*\|)\}")


class Category(Enum):
    KEY = auto()
    VALUE = auto()
    TEMPLATE = auto()
    NODE = auto()
    PORT = auto()
    COLUMN = auto()
    LOCAL = auto()
    VARIABLE = auto()
    MODULE = auto()
    METHOD = auto()
    FUNCTION = auto()
    KEYWORD = auto()
    FILE = auto()
    FOLDER = auto()


class Suggestion(Record):
    label: str
    category: Category
    detail: str = ""
    # Markdown.
    doc: str = ""
    # What to insert where that is not the label, in TextMate's syntax.
    # Its later lines are indented relative to the cursor's line.
    snippet: str | None = None
    # How many characters it replaces past the end of the common span.
    overhang: int = 0

    def inserted(self, source: SourceText, offset: int) -> str:
        """What to insert at `offset` as plain text: indented in full, each tab stop holding its default."""
        if self.snippet is None:
            return self.label
        line = source.line(source.position(offset).line)
        return _without_stops(self.snippet).replace("\n", "\n" + line[: len(line) - len(line.lstrip())])


class Completions(Record):
    # What every suggestion replaces.
    span: Span
    # The likeliest first.
    suggestions: tuple[Suggestion, ...] = ()
    # Whether some were left out, so that typing on may bring others.
    partial: bool = False

    def span_of(self, suggestion: Suggestion) -> Span:
        return Span(self.span.start, self.span.end + suggestion.overhang)


def literal(text: str) -> str:
    """Escapes `text` so that a snippet inserts it unchanged."""
    return re.sub(r"[\\$}]", r"\\\g<0>", text)


def column_suggestion(column: Column) -> Suggestion:
    return Suggestion(column.name, Category.COLUMN, f"{column.type}, from {column.origin}")


def _without_stops(snippet: str) -> str:
    return _SNIPPET_SYNTAX.sub(lambda found: found[1] or _without_stops(found[2] or found[3] or ""), snippet)
