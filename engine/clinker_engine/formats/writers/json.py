"""JSON: an array with one object a line, or NDJSON."""

from collections.abc import Iterable, Sequence
from copy import copy
from json.encoder import encode_basestring
from math import isfinite

from clinker_engine.config.model.formats import JsonWriting
from clinker_engine.config.model.sink import SinkConfig
from clinker_engine.formats.documents import Sections
from clinker_engine.formats.errors import Unwritable
from clinker_engine.formats.options import Field
from clinker_engine.formats.writers.base import (
    ColumnValues,
    Fields,
    Tree,
    Writer,
    deeper,
    framing_of,
    literal_keys,
    tree_of,
)
from clinker_engine.values.values import Value, float_text, to_text


class JsonWriter(Writer):
    holds_loose_rows = False

    def __init__(
        self, names: Sequence[str], options: JsonWriting, config: SinkConfig, fields: Sequence[Field]
    ) -> None:
        super().__init__(names, framing_of(config))
        self._tree, self._nulls = tree_of(names), config.preserve_nulls
        self._margin = "\n" if options.pretty else ""
        self.separator = "\n"
        if options.format == "array":
            self.opening, self.separator, self.closing, self.empty = "[\n", ",\n", "\n]\n", "[]\n"
        if self.framing:
            self.between_documents, self.separator = self.separator, ","

    def encode(self, columns: Sequence[ColumnValues], count: int) -> list[str]:
        return [text or "{}" for text in self._objects(self._tree, columns, self._margin)] or ["{}"] * count

    def start_document(self, sections: Sections) -> str:
        fields = self._header(sections)
        return "{" + ("" if fields is None else f'"header":{self._section(fields)},') + '"body":['

    def end_document(self, sections: Sections, count: int) -> str:
        fields = self._footer(sections, count)
        return "]" + ("" if fields is None else f',"footer":{self._section(fields)}') + "}"

    def _section(self, fields: Fields) -> str:
        """Unlike in a row, nulls are always kept."""
        writer = copy(self)
        writer.names, writer._nulls = [name for name, _ in fields], True
        writer._tree = tree_of(writer.names)
        return writer.encode([[value] for _, value in fields], 1)[0]

    def _objects(self, tree: Tree, columns: Sequence[ColumnValues], margin: str) -> list[str]:
        """The JSON object of each row, or "" for a row that has nothing to write in it."""
        inner = _indented(margin)
        members = []
        for name, below in tree.items():
            key = _key(name, margin)
            if isinstance(below, dict):
                values = self._objects(below, columns, inner)
            else:
                values = self._values(columns[below], self.names[below], inner)
            members.append([value and key + value for value in values])
        start, comma, end = "{" + inner, "," + inner, margin + "}"
        bodies = (comma.join(filter(None, row)) for row in zip(*members, strict=True))
        return [body and f"{start}{body}{end}" for body in bodies]

    def _values(self, column: ColumnValues, name: str, margin: str) -> list[str]:
        kinds = set(map(type, column))
        if kinds == {str} or kinds == {int}:
            return list(map(encode_basestring if str in kinds else repr, column))
        if kinds == {float}:
            joined = "".join(texts := list(map(repr, column)))
            # Only an exponent, `inf` or `nan` needs more.
            if "e" not in joined and "n" not in joined:
                return texts
        return [
            "" if value is None and not self._nulls else json_text(value, name, margin) for value in column
        ]


def json_text(value: Value, column: str, margin: str = "", depth: int = 0) -> str:
    """A value as JSON. `margin` is a line break and the indentation so far, or "" for compact text."""
    held = type(value)
    if held is float:
        return _number(value, column)
    if held is list or held is dict:
        depth, inner = deeper(depth, column), _indented(margin)
        items: Iterable[Value] = value if held is list else value.values()
        parts = [json_text(item, column, inner, depth) for item in items]
        if held is dict:
            parts = [
                _key(key, margin) + part for key, part in zip(literal_keys(value, column), parts, strict=True)
            ]
        body = inner + f",{inner}".join(parts) + margin if parts else ""
        return f"[{body}]" if held is list else f"{{{body}}}"
    if value is None:
        return "null"
    return to_text(value) if held is int or held is bool else encode_basestring(to_text(value))


def _indented(margin: str) -> str:
    return margin and margin + "  "


def _key(name: str, margin: str) -> str:
    return encode_basestring(name) + (": " if margin else ":")


def _number(number: float, column: str) -> str:
    if not isfinite(number):
        raise Unwritable(f"`{column}` is {float_text(number)}, which JSON cannot hold; filter or replace it")
    text = repr(number)
    return float_text(number) if text.endswith("e-05") else text.replace("e-0", "e-")
