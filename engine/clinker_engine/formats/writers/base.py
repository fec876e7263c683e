"""The writer for a sink, and what the writers share."""

import re
from collections.abc import Callable, Sequence
from operator import countOf
from struct import pack
from typing import TypeAlias

from clinker_engine.config.model.formats import Framing
from clinker_engine.config.model.sink import SinkConfig
from clinker_engine.formats.column_cache import ColumnCache
from clinker_engine.formats.documents import Sections
from clinker_engine.formats.errors import Unwritable
from clinker_engine.formats.options import Field
from clinker_engine.formats.registry import FORMATS, load
from clinker_engine.values.dates import Date
from clinker_engine.values.values import Value, float_texts

ColumnValues = Sequence[Value]
# By the parts of dotted names: a column's index, or what nests below.
Tree: TypeAlias = "dict[str, int | Tree]"
# The names and values in a header or a footer.
Fields = list[tuple[str, Value]]

MAX_DEPTH = 64
_DAYS_REMEMBERED = 100 * 365
_NEGATIVE_ZERO = pack("d", -0.0)


class Writer:
    """Turns rows into text. A file is `opening`, the rows with `separator` between, and `closing`.

    Where a sink frames documents, the rows of each stand between `start_document` and `end_document`.
    An EDI file is always one such document, and its writer counts what it has written, so serves one file.
    """

    opening = separator = closing = ""
    encoding = "utf-8"
    # A file with no rows, beside others that have some.
    empty = ""
    # In a framed file: what stands between two documents, and what follows each row.
    between_documents = row_end = ""
    # Whether a framed file has a place for a row that belongs to no document.
    holds_loose_rows = True

    def __init__(self, names: Sequence[str], framing: Framing | None = None) -> None:
        self.names, self.framing = names, framing

    def encode(self, columns: Sequence[ColumnValues], count: int) -> list[str]:
        """The text of each of `count` rows. Raises `Unwritable`."""
        raise NotImplementedError

    def start_document(self, sections: Sections) -> str:
        """The text before a document's first row, given that row's `$doc`. Raises `Unwritable`."""
        return ""

    def end_document(self, sections: Sections, count: int) -> str:
        """The text after the last of a document's `count` rows. Raises `Unwritable`."""
        return ""

    def _header(self, sections: Sections) -> Fields | None:
        """The fields that `framing` puts before the rows. None where the document lacks that section."""
        name = self.framing.header_from_doc if self.framing else None
        return list(sections[name].items()) if name is not None and name in sections else None

    def _footer(self, sections: Sections, count: int) -> Fields | None:
        """Likewise for after the rows. Without the section there is no count either."""
        if not self.framing or (name := self.framing.footer_from_doc) is None or name not in sections:
            return None
        counter = self.framing.footer_record_count_field
        return [*sections[name].items(), *([] if counter is None else [(str(counter), count)])]


def writer_for(config: SinkConfig, fields: Sequence[Field], names: Sequence[str]) -> Writer:
    """A writer of rows with the columns `names`. `fields` is the sink's schema. Raises `Unwritable`."""
    format = FORMATS[config.type]
    writer: Writer = load(format.writer)(names, config.options or format.sink_options(), config, fields)
    return writer


def framing_of(config: SinkConfig) -> Framing | None:
    """What a sink writes around each document, if it has both of the settings that this takes."""
    framing: Framing | None = getattr(config.options, "envelope", None)
    if framing and config.reconstruct_envelope:
        names = framing.header_from_doc, framing.footer_from_doc, framing.footer_record_count_field
        return None if names == (None, None, None) else framing
    return None


class ColumnPrinter:
    """Gives the texts of each batch of one column."""

    def __init__(self, text_of: Callable[[Value], str]) -> None:
        """`text_of` must print strings, numbers and dates as `to_text` does."""
        self._text_of = text_of
        self._caches = {
            int: ColumnCache(lambda numbers: list(map(repr, numbers))),
            float: ColumnCache(float_texts),
            Date: ColumnCache(lambda days: list(map(str, days)), _DAYS_REMEMBERED),
        }

    def __call__(self, column: ColumnValues) -> Sequence[str]:
        kinds = set(map(type, column))
        if type(None) in kinds:
            texts = iter(self([value for value in column if value is not None]))
            return ["" if value is None else next(texts) for value in column]
        return column if kinds == {str} else self.numerals(column) or list(map(self._text_of, column))

    def numerals(self, column: ColumnValues) -> Sequence[str] | None:
        """The texts, if the values are all ints, all floats or all dates."""
        kind = type(next(iter(column), None))
        if kind not in self._caches or countOf(map(type, column), kind) < len(column):
            return None
        # A cache would take -0.0 for 0.0.
        if kind is float and _NEGATIVE_ZERO in pack(f"{len(column)}d", *column):
            return float_texts(column)
        return self._caches[kind](column)


def tree_of(names: Sequence[str]) -> Tree:
    """Nests the columns by their dotted names, in order of first appearance. `\\.` is a plain dot."""
    root: Tree = {}
    for index, name in enumerate(names):
        *branches, leaf = _parts(name)
        level: int | Tree = root
        for branch in branches:
            level = level.setdefault(branch, {}) if isinstance(level, dict) else level
        if isinstance(level, int) or leaf in level:
            raise Unwritable(f"`{name}` clashes with another column: one name would hold a value and fields")
        level[leaf] = index
    return root


def _parts(name: str) -> list[str]:
    parts = [""]
    for escaped, plain in re.findall(r"(?s)\\([.\[\\])|(.)", name):
        if plain == "\\":
            raise Unwritable(f"in the column name `{name}`, a backslash may only escape `.`, `[` or itself")
        if plain == ".":
            parts.append("")
        else:
            parts[-1] += escaped or plain
    if len(parts) > MAX_DEPTH:
        raise Unwritable(f"the column name `{name}` nests more than {MAX_DEPTH} levels deep")
    return parts


def literal_keys(entries: dict[str, Value], column: str) -> list[str]:
    """A map's keys without the backslash that keeps `@name` and `#text` from meaning anything to XML."""
    keys = [key.removeprefix("\\") for key in entries]
    for written, key in zip(entries, keys, strict=True):
        if written != key and not (key.startswith(("@", "\\")) or key == "#text"):
            raise Unwritable(f"`{column}` has the key `{written}`, whose backslash escapes nothing")
    if len(set(keys)) < len(keys):
        raise Unwritable(f"`{column}` has one key twice, with and without a backslash")
    return keys


def deeper(depth: int, column: str) -> int:
    if depth >= MAX_DEPTH:
        raise Unwritable(f"a value of `{column}` nests more than {MAX_DEPTH} levels deep")
    return depth + 1


def too_nested(value: Value, column: str, format: str) -> Unwritable:
    what = "a map" if type(value) is dict else "an array"
    return Unwritable(f"`{column}` holds {what} where {format} needs one value; write JSON, or `exclude` it")
