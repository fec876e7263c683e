"""Snippets that insert a key or a node together with its required keys."""

from collections.abc import Iterator
from itertools import count
from textwrap import indent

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
from clinker_engine.text.wording import numbered
from clinker_lsp.ide.completion.expected import forms
from clinker_lsp.ide.completion.suggestion import literal
from clinker_lsp.ide.cursor import Cursor
from clinker_lsp.ide.names.fragments import node_at

_FILES = {NameKind.FILE: "input.csv", NameKind.OUTPUT_FILE: "output.csv"}


class Template:
    """Builds one snippet, numbering its tab stops."""

    def __init__(self, cursor: Cursor) -> None:
        self._analysis, self._offset = cursor.typed, cursor.typed_offset
        self._stops = count(2)
        # The first tab stop, which the node's name and its copy in `config` share.
        self._name = ""

    def of_node(self, tag: str, section: type[Section]) -> str:
        self._name = f"${{1:{next(name for name in numbered(tag) if name not in self._analysis.by_name)}}}"
        rest = (key for key in _needed(section) if key.name != "type")
        return "\n".join([f"type: {tag}", *map(self._entry, rest)])

    def of_key(self, key: Key) -> str:
        """The snippet for a key. A scalar value is left out, for the next completion to offer."""
        if isinstance(_usual(key.shape), Keyed | ListOf | MapOf) or _is_script(key):
            node = node_at(self._analysis, self._offset)
            self._name = literal(written(node.name)) if node and node.name else "$1"
            return self._entry(key)
        return f"{key.name}:\n  " if isinstance(key.shape, Variants) else f"{key.name}: "

    def _entry(self, key: Key) -> str:
        return f"{key.name}:" + (
            f" |\n  {self._stop()}" if _is_script(key) else self._value(key.shape, key.name)
        )

    def _value(self, shape: Shape, name: str) -> str:
        """What follows the colon."""
        match usual := _usual(shape):
            case Keyed(section):
                return _below("\n".join(map(self._entry, _needed(section))) or self._stop())
            case MapOf():
                key = self._stop("" if usual.key.role is NameKind.COLUMN else "name")
                return _below(f"{key}:{self._value(usual.value, '')}")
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
                return self._stop(self._node_above())
            case String(NameKind.CXL):
                return f'"{self._stop()}"'
            case String(NameKind.FILE | NameKind.OUTPUT_FILE as role) if name == "path":
                return self._stop(_FILES[role])
            case String(NameKind.PORT):
                return self._stop("rest")
            case String(None | NameKind.NEW_COLUMN | NameKind.VARIABLE):
                return self._stop(name)
        return self._stop()

    def _stop(self, default: str = "") -> str:
        return f"${{{next(self._stops)}:{literal(default)}}}" if default else f"${next(self._stops)}"

    def _node_above(self) -> str:
        analysis, own = self._analysis, node_at(self._analysis, self._offset)
        for node in reversed(analysis.nodes):
            is_above = analysis.span(node.model.yaml.place).start < self._offset
            is_other = self._name.startswith("${") or node is not own
            if is_above and is_other and node.name and node.ports and node.kind != "sink":
                return written(node.name if None in node.ports else f"{node.name}.{next(iter(node.ports))}")
        return ""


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
