"""What the model expects at a place in a file."""

from bisect import bisect_right
from collections.abc import Iterator

from clinker_engine.config.decode.shapes import (
    Choice,
    Either,
    Key,
    Keyed,
    ListOf,
    MapOf,
    Shape,
    Variants,
    keys_of,
)
from clinker_engine.config.document import Document, file_shape
from clinker_engine.config.tree import Scalar, YamlMap, YamlNode, YamlSeq
from clinker_engine.record import Record


class ExpectedValue(Record):
    """The scalar at the cursor, and what the model allows in its position."""

    scalar: Scalar
    parent: YamlMap | YamlSeq | None
    # The shapes allowed for it or, if it is a key, for its mapping.
    shapes: tuple[Shape, ...]
    is_key: bool
    # The key that it is, or is the value of.
    key: Key | None

    @property
    def is_first_word(self) -> bool:
        """Whether it is a block mapping's only key, so the user may mean a scalar or a list instead."""
        mapping = self.parent
        return self.is_key and isinstance(mapping, YamlMap) and not mapping.flow and len(mapping.entries) == 1

    @property
    def neighbours(self) -> set[str]:
        """The other keys of its mapping, or the other scalars of its list."""
        if isinstance(self.parent, YamlSeq):
            others: list[YamlNode] = self.parent.items
        else:
            others = (
                [entry.key for entry in self.parent.entries.values()] if self.parent and self.is_key else []
            )
        return {other.text for other in others if isinstance(other, Scalar) and other is not self.scalar}


def expected_at(document: Document, offset: int) -> ExpectedValue | None:
    value, shape = document.tree, file_shape(document.kind)
    if document.kind == "workspace":
        return next(
            (one for one in _in_toml(value, shape) if document.span(one.scalar.place).touches(offset)), None
        )
    parent: YamlMap | YamlSeq | None = None
    key: Key | None = None
    while True:
        shapes = tuple(forms(shape, parent))
        if isinstance(value, Scalar):
            touched = document.span(value.place).touches(offset)
            return ExpectedValue(value, parent, shapes, False, key) if touched else None
        parent = value
        if isinstance(value, YamlSeq):
            index = bisect_right(value.items, offset, key=lambda item: document.span(item.place).start)
            listed = next((form for form in shapes if isinstance(form, ListOf)), None)
            if not (index and listed):
                return None
            value, shape = value.items[index - 1], listed.item
            continue
        before = [
            (start, entry)
            for entry in value.entries.values()
            if (start := document.span(entry.key.place).start) <= offset
        ]
        if not before:
            return None
        _, entry = max(before, key=lambda pair: pair[0])
        key = keys_in(shapes, value).get(entry.key.text)
        if document.span(entry.key.place).touches(offset):
            return ExpectedValue(entry.key, value, shapes, True, key)
        free = next((form for form in shapes if isinstance(form, MapOf)), None)
        inner = key.shape if key else free.value if free else None
        if inner is None:
            return None
        value, shape = entry.value, inner


def _in_toml(
    value: YamlNode, shape: Shape, parent: YamlMap | YamlSeq | None = None, key: Key | None = None
) -> Iterator[ExpectedValue]:
    """Every scalar. A table of TOML may be spread over the file, so positions cannot guide a search."""
    if isinstance(value, Scalar):
        yield ExpectedValue(value, parent, (shape,), False, key)
    elif isinstance(value, YamlSeq):
        if isinstance(shape, ListOf):
            yield from (one for item in value.items for one in _in_toml(item, shape.item, value, key))
    else:
        for name, entry in value.entries.items():
            declared = keys_in((shape,), value).get(name)
            yield ExpectedValue(entry.key, value, (shape,), True, declared)
            if inner := shape.value if isinstance(shape, MapOf) else declared and declared.shape:
                yield from _in_toml(entry.value, inner, value, declared)


def forms(shape: Shape, parent: YamlNode | None = None) -> Iterator[Shape]:
    """Each way to write a value of this shape, shorthands included, the usual one first."""
    match shape:
        case Either():
            for one in shape.shapes:
                yield from forms(one, parent)
        case Variants(sibling=True):
            if section := shape.chosen(parent):
                yield Keyed(section)
        case Keyed(section) if section.shorthand:
            yield from (keys_of(section)[section.shorthand].shape, shape)
        case ListOf(one_or_more=True):
            yield from (shape, shape.item)
        case _:
            yield shape


def keys_in(shapes: tuple[Shape, ...], mapping: YamlMap) -> dict[str, Key]:
    """The keys that a mapping may have. Until its variant is chosen, those that all variants share."""
    for shape in shapes:
        if isinstance(shape, Keyed):
            return keys_of(shape.section)
        if isinstance(shape, Variants):
            section = shape.chosen(mapping)
            every = [keys_of(one) for one in shape.sections.values()]
            shared = {name: key for name, key in every[0].items() if all(name in keys for keys in every)}
            tag = shared[shape.key].replace(shape=Choice(tuple(shape.sections)))
            return (keys_of(section) if section else shared) | {shape.key: tag}
    return {}
