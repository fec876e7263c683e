"""The model as data: the keys of each section, and the shape of each key's value.

The decoder, the JSON Schemas and the editor all walk these.
"""

import sys
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

from clinker_engine.config.model.annotated import Annotated
from clinker_engine.config.model.base import (
    NOT_NULL,
    Between,
    ChosenBy,
    NameKind,
    Notation,
    OneOrMore,
    Rejected,
    Section,
    Tagged,
    Text,
    Typing,
)
from clinker_engine.config.tree import Scalar, YamlMap, YamlNode
from clinker_engine.record import Record

Marker = TypeVar("Marker")


class Shape(Record):
    """What a value must look like."""


class String(Shape):
    role: NameKind | None = None


class Boolean(Shape):
    pass


class Integer(Shape):
    range: Between


class Number(Shape):
    pass


class Choice(Shape):
    values: tuple[str, ...]


class Formatted(Shape):
    notation: Notation


class Anything(Shape):
    """Any YAML, kept undecoded."""


class ListOf(Shape):
    item: Shape
    one_or_more: bool = False
    length: int | None = None


class MapOf(Shape):
    """A mapping with free keys."""

    key: String
    value: Shape


class Keyed(Shape):
    """A mapping with fixed keys: `keys_of(section)`."""

    section: type[Section]


class Either(Shape):
    """A union of shapes: at most one each for a scalar, a list and a mapping."""

    shapes: tuple[Shape, ...]


class Variants(Shape):
    """One of several sections, by the value of `key`: in the mapping itself, or if `sibling`, beside it."""

    key: str
    sections: dict[str, type[Section]]
    sibling: bool = False
    otherwise: type[Section] | None = None

    def chosen(self, holder: YamlNode | None) -> type[Section] | None:
        """The section that `key` names, in the mapping that holds that key."""
        tag = holder.get(self.key) if isinstance(holder, YamlMap) else None
        return self.sections.get(tag.text) if isinstance(tag, Scalar) else None


class Key(Record):
    name: str
    shape: Shape
    required: bool
    default: object
    doc: str
    example: str | None
    # Whether a null is the same as leaving the key out.
    nullable: bool
    typing: Typing | None
    clinker_code: str | None


_KEYS: dict[type[Section], dict[str, Key]] = {}


def keys_of(section: type[Section]) -> dict[str, Key]:
    """A section's keys, in their usual order. Computed on first use, since few files need every section."""
    if section not in _KEYS:
        _KEYS[section] = _declared_keys(section)
    return _KEYS[section]


def _declared_keys(section: type[Section]) -> dict[str, Key]:
    hints: dict[str, Any] = {}
    for base in reversed(section.__mro__):
        hints |= getattr(base, "__annotations__", {})
    keys = [_key(section, name, hint) for name, hint in hints.items() if get_origin(hint) is Annotated]
    return {key.name: key for key in sorted(keys, key=lambda key: key.name == "_notes")}


def _key(section: type[Section], name: str, hint: Any) -> Key:
    markers = get_args(hint)[1:]
    doc, *example = (marker for marker in markers if isinstance(marker, str))
    required = not hasattr(section, name)
    rejected = _marker(Rejected, markers)
    return Key(
        name=name,
        shape=shape_of(hint, section.__module__),
        required=required,
        default=getattr(section, name, None),
        doc=doc,
        example=example[0] if example else None,
        nullable=not required and NOT_NULL not in markers,
        typing=_marker(Typing, markers),
        clinker_code=rejected.clinker_code if rejected else None,
    )


def shape_of(hint: Any, module: str = __name__, markers: tuple[object, ...] = ()) -> Shape:
    """The shape of a type annotation of the model. Forward references are looked up in `module`."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return shape_of(arguments[0], module, markers + arguments[1:])
    if isinstance(hint, str):
        names = vars(sys.modules[module])
        return Either(tuple(shape_of(names[name], module) for name in hint.split(" | ")))
    if origin in (Union, UnionType):
        return _union([one for one in arguments if one is not NoneType], module, markers)
    if (notation := _marker(Notation, markers)) is not None:
        return Formatted(notation)
    if origin is Literal:
        return Choice(arguments)
    if origin is tuple:
        length = None if arguments[-1] is ... else len(arguments)
        return ListOf(shape_of(arguments[0], module), _marker(OneOrMore, markers) is not None, length)
    if origin is dict:
        return MapOf(String(_marker(NameKind, get_args(arguments[0]))), shape_of(arguments[1], module))
    if hint in (Text, str):
        return String(_marker(NameKind, markers))
    if hint is int:
        return Integer(_marker(Between, markers) or Between(0))
    return Boolean() if hint is bool else Number() if hint is float else Keyed(hint)


def _union(members: list[Any], module: str, markers: tuple[object, ...]) -> Shape:
    if Scalar in members:
        return Anything()
    if chosen := _marker(ChosenBy, markers):
        return Variants(chosen.sibling, {member.of: member for member in members}, sibling=True)
    if tagged := _marker(Tagged, markers):
        sections = {
            tag: member
            for member in members
            if member is not tagged.otherwise
            for tag in get_args(get_args(member.__annotations__[tagged.key])[0])
        }
        return Variants(tagged.key, sections, otherwise=tagged.otherwise)
    shapes = tuple(shape_of(member, module, markers) for member in members)
    return shapes[0] if len(shapes) == 1 else Either(shapes)


def _marker(kind: type[Marker], markers: tuple[object, ...]) -> Marker | None:
    return next((marker for marker in markers if isinstance(marker, kind)), None)
