"""Incremental reading: splits a file into a chunk for each node, and caches each chunk by its text."""

import re
from collections.abc import Mapping as Environment
from typing import NamedTuple

from clinker_engine.config.decode.decoder import Decoded, decode
from clinker_engine.config.decode.shapes import ListOf, Shape, shape_of
from clinker_engine.config.model.nodes import AnyNode
from clinker_engine.config.tree import Chunk, Place, YamlNode, YamlSeq
from clinker_engine.config.yaml.composer import MAX_VALUES, Composed
from clinker_engine.config.yaml.interpolation import Values, values_used
from clinker_engine.config.yaml.reader import read_yaml
from clinker_engine.diagnostics.diagnostic import Diagnostic

_NODES = ListOf(shape_of(AnyNode))
_LIST_START = re.compile(r"^nodes: *(?:#.*)?\r?\n(?:[ \t]*(?:#.*)?\r?\n)*+( *)-\s", re.MULTILINE)
# The next top-level key, or the end of the document. Any other line stays with the node above it.
_LIST_END = re.compile(r"\n(?=---|\.\.\.|[?:]\s|[^\s#-][^\n]*:(?:\s|\Z))")


class Cut(NamedTuple):
    """A split file: the text of each node, and a frame in which one stand-in item replaces them all."""

    frame: str
    items: list[str]
    # The stand-in's offset in the frame, which is also where the nodes start in the file.
    start: int
    stand_in: str


class Part(NamedTuple):
    """A chunk, parsed and decoded."""

    yaml: Composed
    decoded: Decoded

    @property
    def chunk(self) -> Chunk:
        return self.yaml.root.chunk

    @property
    def diagnostics(self) -> list[Diagnostic[Place]]:
        return self.yaml.diagnostics + self.decoded.diagnostics


def cut(text: str) -> Cut | None:
    """Splits a file at its nodes. None unless `nodes` is a list in block style."""
    found = _LIST_START.search(text)
    if not found or text.count("\r") != text.count("\r\n"):
        return None
    start, margin = found.start(1), found[1]
    after = _LIST_END.search(text, start)
    end = after.end() if after else len(text)
    starts = [item.end() for item in re.compile(rf"\n(?={margin}-(?:\s|\Z))").finditer(text, start - 1, end)]
    items = [text[first:last] for first, last in zip(starts, [*starts[1:], end], strict=True)]
    stand_in = f"{margin}- {{}}\n"
    return Cut(text[:start] + stand_in + text[end:], items, start, stand_in)


class ChunkCache:
    """The decoded chunks of one file's last version. Older ones are dropped, which bounds memory."""

    def __init__(self) -> None:
        self._old: dict[tuple[object, ...], Part] = {}
        self._new: dict[tuple[object, ...], Part] = {}

    def next_version(self) -> None:
        self._old, self._new = self._new, {}

    def read(
        self,
        text: str,
        environment: Environment[str, str] | None,
        shape: Shape | None,
        room: int = MAX_VALUES,
        excused: frozenset[str] = frozenset(),
    ) -> Part:
        """Parses and decodes a chunk: items of `nodes` if `shape` is None. Raises `OverLimit`."""
        values = None if environment is None else values_used(text, environment)
        key: tuple[object, ...] = (text, values, shape)
        # Nodes with equal text need separate chunks, since a place is located by its chunk.
        while key in self._new:
            key = (*key[:3], len(self._new))
        part = self._old.get(key)
        if part is None or part.yaml.size > room:
            part = _read(text, values, shape, room, excused)
        self._new[key] = part
        return part


def _read(text: str, values: Values | None, shape: Shape | None, room: int, excused: frozenset[str]) -> Part:
    def count_errors(root: YamlNode) -> int:
        return len(decode(shape or _NODES, root, excused).diagnostics)

    yaml = read_yaml(text, values, room, 0 if shape else 1, count_errors)
    if not shape and not isinstance(yaml.root, YamlSeq):
        yaml = yaml._replace(root=YamlSeq(yaml.root.chunk, 0, 0, False))
    return Part(yaml, decode(shape or _NODES, yaml.root, excused))
