"""XML: one line, with no declaration."""

import re
from collections.abc import Iterable, Sequence
from copy import copy
from functools import lru_cache

from clinker_engine.config.model.formats import XmlWriting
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
    too_nested,
    tree_of,
)
from clinker_engine.values.values import Value, to_text

_NAME_START = (
    ":A-Z_a-z\xc0-\xd6\xd8-\xf6\xf8-\u02ff\u0370-\u037d\u037f-\u1fff\u200c\u200d\u2070-\u218f"
    "\u2c00-\u2fef\u3001-\ud7ff\uf900-\ufdcf\ufdf0-\ufffd\U00010000-\U000effff"
)
_NAME = re.compile(f"[{_NAME_START}][-.0-9\xb7\u0300-\u036f\u203f\u2040{_NAME_START}]*")
_FORBIDDEN = re.compile("[\0-\x08\v\f\x0e-\x1f]")
_IN_TEXT = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;"})
_IN_ATTRIBUTE = _IN_TEXT | str.maketrans({"\t": "&#9;", "\n": "&#10;", "\r": "&#13;"})


class XmlWriter(Writer):
    """Writes each row as an element. Its methods give None for what is left out, and "" for what is empty."""

    def __init__(
        self, names: Sequence[str], options: XmlWriting, config: SinkConfig, fields: Sequence[Field]
    ) -> None:
        super().__init__(names, framing_of(config))
        root = "Root" if options.root_element is None else str(options.root_element)
        self._tree, self._nulls = tree_of(names), config.preserve_nulls
        self._record = _name("Record" if options.record_element is None else str(options.record_element))
        self._prefix = "@" if options.attribute_prefix is None else str(options.attribute_prefix)
        self._joins = {str(join.field): join for join in reversed(config.join_values)}
        self.opening, self.closing = f"<{_name(root)}>", f"</{root}>"
        self.empty = self.opening + self.closing

    def encode(self, columns: Sequence[ColumnValues], count: int) -> list[str]:
        contents = (
            self._content(self._tree, row)
            for row in (zip(*columns, strict=True) if columns else [()] * count)
        )
        return [f"<{self._record}{attributes}>{body or ''}</{self._record}>" for attributes, body in contents]

    def start_document(self, sections: Sections) -> str:
        return "<Document>" + self._section("header", self._header(sections))

    def end_document(self, sections: Sections, count: int) -> str:
        return self._section("footer", self._footer(sections, count)) + "</Document>"

    def _section(self, element: str, fields: Fields | None) -> str:
        if fields is None:
            return ""
        writer = copy(self)
        writer.names, writer._record = [name for name, _ in fields], element
        writer._tree = tree_of(writer.names)
        return writer.encode([[value] for _, value in fields], 1)[0]

    def _content(self, tree: Tree, row: Sequence[Value]) -> tuple[str, str | None]:
        attributes, children = "", []
        for name, below in tree.items():
            if isinstance(below, dict):
                if self._is_attribute(name):
                    raise Unwritable(f"`{name}` is an attribute, so no column can nest under it")
                own, body = self._content(below, row)
                child = _element(_name(name), own, body)
                children.append(child if own or body is not None else None)
            elif self._is_attribute(name):
                attributes += self._attribute(name, row[below], self.names[below])
            else:
                children.append(self._leaf(_name(name), row[below], self.names[below]))
        return attributes, _together(children)

    def _leaf(self, name: str, value: Value, column: str) -> str | None:
        join = self._joins.get(column)
        item = _name(join.repeat_as) if join and join.repeat_as is not None else name
        wrapper = _name(join.wrap_in) if join and join.wrap_in is not None else None
        if value == [] or (value is None and not self._nulls):
            return None
        elements = self._elements(item, value, column, 0) or ""
        return _element(wrapper, "", elements) if wrapper else elements

    def _elements(self, name: str, value: Value, column: str, depth: int) -> str | None:
        if type(value) is list:
            if list in map(type, value):
                raise too_nested(value, column, "XML")
            return _together(self._elements(name, item, column, deeper(depth, column)) for item in value)
        if type(value) is not dict:
            if value is None and not self._nulls:
                return None
            return _element(name, "", _text(value, column, _IN_TEXT) or None)
        attributes, children, depth = "", [], deeper(depth, column)
        for key, (written, item) in zip(literal_keys(value, column), value.items(), strict=True):
            if key == written and self._is_attribute(key):
                attributes += self._attribute(key, item, column)
            elif written == "#text":
                children.append(_text(item, column, _IN_TEXT) or None)
            else:
                children.append(self._elements(_name(key), item, column, depth))
        return _element(name, attributes, _together(children))

    def _is_attribute(self, name: str) -> bool:
        return bool(self._prefix) and name.startswith(self._prefix)

    def _attribute(self, key: str, value: Value, column: str) -> str:
        name = _name(key.removeprefix(self._prefix))
        return "" if value is None else f' {name}="{_text(value, column, _IN_ATTRIBUTE)}"'


@lru_cache(maxsize=4096)
def _name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise Unwritable(f"`{name}` cannot be a name in XML; rename it in `mapping`")
    return str(name)


def _text(value: Value, column: str, escapes: dict[int, str]) -> str:
    if type(value) is not str:
        if type(value) in (list, dict):
            raise too_nested(value, column, "XML")
        return to_text(value)
    if found := _FORBIDDEN.search(value):
        raise Unwritable(f"`{column}` holds the character U+{ord(found[0]):04X}, which XML forbids")
    return value.translate(escapes)


def _element(name: str, attributes: str, body: str | None) -> str:
    return f"<{name}{attributes}/>" if body is None else f"<{name}{attributes}>{body}</{name}>"


def _together(parts: Iterable[str | None]) -> str | None:
    present = [part for part in parts if part is not None]
    return "".join(present) if present else None
