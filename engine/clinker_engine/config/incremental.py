"""Incremental reading: splits a file into a chunk for each node, and caches each chunk by its text."""

import re
from bisect import bisect_left
from collections.abc import Mapping as Environment
from itertools import accumulate, compress, count, pairwise, repeat
from operator import not_
from typing import Any, NamedTuple

from clinker_engine.config.decode.decoder import Decoded, decode
from clinker_engine.config.decode.shapes import ListOf, Shape, shape_of
from clinker_engine.config.model.nodes import AnyNode, NodeConfig
from clinker_engine.config.tree import Chunk, Place, YamlMap, YamlNode, YamlSeq
from clinker_engine.config.yaml.composer import MAX_VALUES, Composed, OverLimit, Unparsable
from clinker_engine.config.yaml.interpolation import Values, values_used
from clinker_engine.config.yaml.reader import read_yaml
from clinker_engine.diagnostics.diagnostic import Diagnostic

_HEADER = frozenset({"pipeline"})
_NODES = ListOf(shape_of(AnyNode))
_LIST_START = re.compile(r"^nodes: *(?:#.*)?\r?\n(?:[ \t]*(?:#.*)?\r?\n)*+( *)-\s", re.MULTILINE)
# The next top-level key, or the end of the document. Any other line stays with the node above it.
_LIST_END = re.compile(r"\n(?=---|\.\.\.|[?:]\s|[^\s#-][^\n]*:(?:\s|\Z))")


class Cut(NamedTuple):
    """A split file: the text of each node, and a frame in which one stand-in item replaces them all."""

    text: str
    frame: str
    items: list[str]
    # Where each item starts in the file, and where the last one ends. The stand-in is at the first offset.
    offsets: list[int]
    margin: str

    @property
    def stand_in(self) -> str:
        return _stand_in(self.margin)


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


class ItemPart(NamedTuple):
    """A node's chunk, parsed and decoded. It is flat, so that `zip` can turn many into columns."""

    chunk: Chunk
    items: list[YamlNode]
    nodes: tuple[NodeConfig, ...]
    diagnostics: list[Diagnostic[Place]]
    # How many values it adds to the list.
    size: int
    sound: bool


def cut(text: str, last: Cut | None = None) -> Cut | None:
    """Splits a file at its nodes. None unless `nodes` is a list in block style.

    `last` is that of an earlier version, whose untouched nodes are then not searched again.
    """
    if "\r" in text and text.count("\r") != text.count("\r\n"):
        return None
    if last and (edited := _cut_around_edit(text, last)):
        return edited
    if not (found := _LIST_START.search(text)):
        return None
    start, margin = found.start(1), found[1]
    after = _LIST_END.search(text, start)
    end = after.end() if after else len(text)
    frame = text[:start] + _stand_in(margin) + text[end:]
    return _cut_of(text, frame, _items(text, start, end, margin), start, margin)


def _cut_around_edit(text: str, last: Cut) -> Cut | None:
    """None unless what has changed lies between two nodes that have not."""
    old, offsets, growth = last.text, last.offsets, len(text) - len(last.text)
    # The text is the same up to the offset numbered `before`, and from that numbered `after` on.
    before = bisect_left(offsets, True, key=lambda at: not text.startswith(old[:at])) - 1
    if before < 1:
        return None
    earliest = offsets[before] - growth
    after = bisect_left(offsets, True, before, key=lambda at: at >= earliest and text.endswith(old[at:]))
    if after >= len(last.items):
        return None
    # Whether a node starts at either offset depends on the edit, so the two neighbours are cut again too.
    start, end = offsets[before - 1], offsets[after + 1] + growth
    if _LIST_END.search(text, start, end):
        return None
    items = [*last.items[: before - 1], *_items(text, start, end, last.margin), *last.items[after + 1 :]]
    return _cut_of(text, last.frame, items, offsets[0], last.margin)


def _items(text: str, start: int, end: int, margin: str) -> list[str]:
    starts = [item.end() for item in re.compile(rf"\n(?={margin}-(?:\s|\Z))").finditer(text, start - 1, end)]
    return [text[first:last] for first, last in pairwise([*starts, end])]


def _cut_of(text: str, frame: str, items: list[str], start: int, margin: str) -> Cut:
    return Cut(text, frame, items, list(accumulate(map(len, items), initial=start)), margin)


def _stand_in(margin: str) -> str:
    return f"{margin}- {{}}\n"


class ChunkCache:
    """The decoded chunks of one file's last version. Older ones are dropped, which bounds memory."""

    def __init__(self) -> None:
        self._cut: Cut | None = None
        self._old: dict[tuple[object, ...], Part] = {}
        self._new: dict[tuple[object, ...], Part] = {}
        # The nodes by their text, and the environment that they were read in.
        self._items: dict[str, ItemPart] = {}
        self._environment: Environment[str, str] | None = None

    def next_version(self) -> None:
        self._old, self._new = self._new, {}

    def cut(self, text: str) -> Cut | None:
        self._cut = found = cut(text, self._cut)
        return found

    def read(
        self, text: str, environment: Environment[str, str] | None, shape: Shape, *, is_frame: bool = False
    ) -> Part:
        """Parses and decodes a frame or a whole file. Raises `OverLimit`."""
        values = _values(text, environment)
        key = text, values, shape, is_frame
        self._new[key] = part = self._old.get(key) or _read(
            text, values, shape, MAX_VALUES, _HEADER, is_frame
        )
        return part

    def read_items(
        self, texts: list[str], environment: Environment[str, str] | None, room: int
    ) -> list[ItemPart] | None:
        """Parses and decodes the nodes that are new. None if one has an anchor or an alias.

        Raises `OverLimit` if those alone hold more than `room` values.
        """
        if environment != self._environment:
            self._items = {text: part for text, part in self._items.items() if "$" not in text}
            self._environment = environment
        # `pop`, as nodes with equal text need separate chunks: a place is located by its chunk.
        parts: list[Any] = list(map(self._items.pop, texts, repeat(None)))
        try:
            for index in list(compress(count(), map(not_, parts))):
                part = _read(texts[index], _values(texts[index], environment), None, room + 1, frozenset())
                yaml, decoded = part
                if yaml.linked:
                    return None
                assert isinstance(yaml.root, YamlSeq)
                parts[index] = ItemPart(
                    part.chunk, yaml.root.items, decoded.model, part.diagnostics, yaml.size - 1, decoded.sound
                )
                room -= yaml.size - 1
        finally:
            self._items = dict(compress(zip(texts, parts, strict=True), parts))
        return parts


def read_if_sound(text: str, environment: Environment[str, str] | None, shape: Shape) -> Part | None:
    """A whole file in one chunk. None if it has a mistake, since chunks keep its repair to one node."""
    try:
        yaml = read_yaml(text, _values(text, environment), repair=False)
    except (Unparsable, OverLimit):
        return None
    part = Part(yaml, decode(shape, yaml.root, _HEADER))
    return None if part.diagnostics else part


def _values(text: str, environment: Environment[str, str] | None) -> Values | None:
    return None if environment is None else values_used(text, environment)


def _read(
    text: str,
    values: Values | None,
    shape: Shape | None,
    room: int,
    excused: frozenset[str],
    is_frame: bool = False,
) -> Part:
    def count_errors(root: YamlNode) -> int:
        return len(decode(shape or _NODES, root, excused).diagnostics)

    yaml = read_yaml(text, values, room, 0 if shape else 1, count_errors)
    if not shape and not isinstance(yaml.root, YamlSeq):
        yaml = yaml._replace(root=YamlSeq(yaml.root.chunk, 0, 0, False))
    root = with_nodes(yaml.root, []) if is_frame and isinstance(yaml.root, YamlMap) else yaml.root
    return Part(yaml, decode(shape or _NODES, root, excused))


def with_nodes(frame: YamlMap, items: list[YamlNode]) -> YamlMap:
    """A frame's tree with `items` in place of the stand-in, which is no valid node."""
    if not isinstance(old := frame.get("nodes"), YamlSeq):
        return frame
    listed = YamlSeq(old.chunk, old.start, old.end, old.flow)
    listed.items = items
    tree = YamlMap(frame.chunk, frame.start, frame.end, frame.flow)
    tree.entries = frame.entries | {"nodes": frame.entries["nodes"]._replace(value=listed)}
    tree.complete = frame.complete
    return tree
