"""YAML trees that mix a pipeline's text with a layer's. Each part keeps its own place."""

from collections.abc import Iterable, Mapping
from copy import copy

from clinker_engine.config.tree import Place, Scalar, YamlEntry, YamlMap, YamlNode, YamlSeq


class Implied(Scalar):
    """A name that an op implies. It is blamed on other text, which no fix may therefore overwrite."""

    def locate(self, span: object) -> Place:
        return self.place

    def edits(self, *changes: object) -> tuple[()]:
        return ()


def with_entries(mapping: YamlMap, changes: Mapping[str, YamlEntry | None]) -> YamlMap:
    """A copy of `mapping` with these entries, and without the keys that map to None."""
    changed = copy(mapping)
    changed.entries = {key: entry for key, entry in {**mapping.entries, **changes}.items() if entry}
    return changed


def with_value(mapping: YamlMap, key: str, value: YamlNode) -> YamlMap:
    old = mapping.entries.get(key)
    name = old.key if old else Scalar(value.chunk, value.start, value.end, key, "", True)
    return with_entries(mapping, {key: YamlEntry(name, value, old.end if old else value.end)})


def mapping_in(value: YamlNode | None, near: YamlNode) -> YamlMap:
    """`value` if it is a mapping, or else an empty one at `near`."""
    return value if isinstance(value, YamlMap) else YamlMap(near.chunk, near.start, near.end, flow=True)


def sequence_of(items: Iterable[YamlNode], near: YamlNode) -> YamlSeq:
    sequence = YamlSeq(near.chunk, near.start, near.end, flow=isinstance(near, Scalar) or near.flow)
    sequence.items = list(items)
    return sequence


def as_string(scalar: Scalar) -> Scalar:
    """A key, for use as a value: a column that is called `1` or `no` stays a string."""
    value = copy(scalar)
    value.tag = "str"
    return value
