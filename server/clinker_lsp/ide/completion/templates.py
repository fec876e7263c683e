"""Snippets that insert a key or a node together with its required keys."""

from collections.abc import Iterator
from itertools import count
from textwrap import indent
from typing import Any

from clinker_engine.analysis.node import Node
from clinker_engine.config.decode.shapes import (
    Choice,
    Key,
    Keyed,
    ListOf,
    MapOf,
    Shape,
    String,
    Variants,
    keys_of,
)
from clinker_engine.config.model.base import NameKind, Section
from clinker_engine.config.yaml.styles import written
from clinker_engine.cxl.syntax import is_name
from clinker_engine.text.wording import numbered
from clinker_lsp.ide.completion.expected import forms
from clinker_lsp.ide.completion.suggestion import literal
from clinker_lsp.ide.cursor import Cursor
from clinker_lsp.ide.names.fragments import node_at

_FILES = {NameKind.FILE: "input.csv", NameKind.OUTPUT_FILE: "output.csv"}
# What stands in a tab stop of CXL until it is typed over, by its key. `COLUMN` is one that reaches the node.
_OWN_VALUE = "a column's new value"
_CXL = {"cxl": "emit COLUMN = COLUMN", "drop_group_when": "count(*) > 1", _OWN_VALUE: "COLUMN"}
_AGGREGATE_CXL = "emit rows = count(*)"
_CONDITION = "COLUMN.is_null()"


class Template:
    """Builds one snippet, numbering its tab stops."""

    def __init__(self, cursor: Cursor) -> None:
        self._analysis = cursor.typed
        self._offset = cursor.typed_offset
        # In the draft, where the cursor is inside the node even on a blank line at its end.
        self._own = node_at(cursor.analysis, cursor.offset)
        self._stops = count(2)
        # The first tab stop, which the node's name and its copy in `config` share.
        self._name = ""
        # The kind of the node, and the columns that reach it.
        self._kind = ""
        self._columns: list[str] = []

    def of_node(self, tag: str, section: type[Section]) -> str:
        self._name = f"${{1:{next(name for name in numbered(tag) if name not in self._analysis.by_name)}}}"
        above = self._node_above()
        self._kind, self._columns = tag, list(filter(is_name, above.outgoing if above else ()))
        rest = (key for key in _needed(section) if key.name != "type")
        return "\n".join([f"type: {tag}", *map(self._entry, rest)])

    def of_key(self, key: Key) -> str:
        """The snippet for a key. A scalar value is left out, for the next completion to offer."""
        if isinstance(_usual(key.shape), Keyed | ListOf | MapOf) or _is_script(key):
            node = self._own
            self._name = literal(written(node.name)) if node and node.name else "$1"
            if node:
                # A reshape may not set what it groups by.
                grouped = getattr(getattr(node.model, "config", None), "partition_by", ())
                names = filter(is_name, node.incoming or node.outgoing)
                self._kind, self._columns = node.kind, sorted(names, key=grouped.__contains__)
            return self._entry(key)
        return f"{key.name}:\n  " if isinstance(key.shape, Variants) else f"{key.name}: "

    def _entry(self, key: Key) -> str:
        return f"{key.name}:" + (
            f" |\n  {self._cxl(key.name)}" if _is_script(key) else self._value(key.shape, key.name)
        )

    def _value(self, shape: Shape, name: str) -> str:
        """What follows the colon."""
        match usual := _usual(shape):
            case Keyed(section):
                return _below("\n".join(map(self._entry, _needed(section))) or self._stop())
            case MapOf() if usual.key.role is NameKind.COLUMN:
                return _below(f"{self._stop(written(self._column))}:{self._value(usual.value, _OWN_VALUE)}")
            case MapOf():
                return _below(f"{self._stop('name')}:{self._value(usual.value, '')}")
            case ListOf(item=Variants()):
                return _below(f"- {self._stop()}")
            case ListOf() if isinstance(item := _usual(usual.item), Keyed):
                entries = list(map(self._entry, _needed(item.section)))
                if (
                    any(getattr(key.shape, "role", None) is NameKind.CXL for key in _needed(item.section))
                    or len(entries) > 2
                ):
                    return _below("- " + "\n  ".join(entries))
                return _below(f"- {{{', '.join(entries)}}}")
            case ListOf():
                return f" [{self._scalar(_usual(usual.item), '')}]"
        return f" {self._scalar(usual, name)}"

    def _scalar(self, shape: Shape, name: str) -> str:
        match shape:
            case Choice(values):
                return f"${{{next(self._stops)}|{','.join(values)}|}}"
            case String(NameKind.NODE_NAME):
                return self._name
            case String(NameKind.INPUT):
                return self._stop(_reference(self._node_above()))
            case String(NameKind.CXL):
                return f'"{self._cxl(name)}"'
            case String(NameKind.COLUMN):
                return self._stop(written(self._column))
            case String(NameKind.FILE | NameKind.OUTPUT_FILE as role) if name == "path":
                return self._stop(self._unused(_FILES[role]))
            case String(NameKind.PORT):
                return self._stop("rest")
            case String(None | NameKind.NEW_COLUMN | NameKind.VARIABLE):
                return self._stop(name)
        return self._stop()

    def _stop(self, default: str = "") -> str:
        return f"${{{next(self._stops)}:{literal(default)}}}" if default else f"${next(self._stops)}"

    @property
    def _column(self) -> str:
        return next(iter(self._columns), "column")

    def _cxl(self, key: str) -> str:
        text = _AGGREGATE_CXL if (key, self._kind) == ("cxl", "aggregate") else _CXL.get(key, _CONDITION)
        return self._stop(text.replace("COLUMN", self._column))

    def _unused(self, file: str) -> str:
        """A name like `file` that the pipeline does not mention: no two sinks may write one file."""
        stem, ending = file.split(".")
        names = (f"{one}.{ending}" for one in numbered(stem))
        return next(name for name in names if name not in self._analysis.source.text)

    def _node_above(self) -> Node[Any] | None:
        analysis, own = self._analysis, self._own
        for node in analysis.nodes[::-1]:
            is_above = analysis.span(node.model.yaml.place).start < self._offset
            is_other = self._name.startswith("${") or not (own and node.name == own.name)
            if is_above and is_other and node.name and node.ports and node.kind != "sink":
                return node
        return None


def _reference(node: Node[Any] | None) -> str:
    """What an `input` says to read a node."""
    if node is None:
        return ""
    return written(node.name if None in node.ports else f"{node.name}.{next(iter(node.ports))}")


def _needed(section: type[Section]) -> Iterator[Key]:
    """The keys to put in a snippet: the required ones, and `path`, which is optional but usual."""
    return (
        key for key in keys_of(section).values() if key.required or getattr(key.shape, "role", None) in _FILES
    )


def _usual(shape: Shape) -> Shape:
    return next(forms(shape), shape)


def _is_script(key: Key) -> bool:
    return (key.example or "").startswith(f"{key.name}: |")


def _below(lines: str) -> str:
    return "\n" + indent(lines, "  ")
