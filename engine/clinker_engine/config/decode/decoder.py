"""Decodes a YAML tree into the config model, guided by its shapes. It reports errors and never raises."""

from collections.abc import Callable
from typing import Any, NamedTuple

from clinker_engine.config.decode import value_errors
from clinker_engine.config.decode.key_errors import Level, Review, old_format
from clinker_engine.config.decode.shapes import (
    Anything,
    Boolean,
    Choice,
    Either,
    Formatted,
    Integer,
    Key,
    Keyed,
    ListOf,
    MapOf,
    Number,
    Shape,
    String,
    Variants,
    keys_of,
)
from clinker_engine.config.model.base import Section, Text, Typing
from clinker_engine.config.tree import Place, Scalar, YamlEntry, YamlMap, YamlNode, YamlSeq
from clinker_engine.config.yaml import values
from clinker_engine.diagnostics.diagnostic import Diagnostic


class Decoded(NamedTuple):
    model: Any
    diagnostics: list[Diagnostic[Place]]
    # Whether nothing in it is missing, broken or unset.
    sound: bool


def decode(shape: Shape, value: YamlNode, excused: frozenset[str] = frozenset()) -> Decoded:
    """Decodes `value` as `shape`. The top-level keys in `excused` may be missing without an error."""
    decoder = _Decoder(excused)
    model = decoder.decode(shape, value, None, False)
    if isinstance(model, Section) and (whole := old_format(model, decoder.diagnostics)):
        return Decoded(model.replace(broken=model.broken | {"nodes"}), [whole], False)
    return Decoded(model, decoder.diagnostics, not decoder.errors)


def placeholder(shape: Shape, near: YamlNode) -> Any:
    """A value to use in place of a required one that is missing or broken."""
    if isinstance(shape, String):
        blank = Scalar(near.chunk, near.start, near.start, "", "", False)
        blank.known = False
        return Text.of(near if isinstance(near, Scalar) and not near.known else blank, shape.role)
    if isinstance(shape, Keyed):
        required = {
            key.name: placeholder(key.shape, near) for key in keys_of(shape.section).values() if key.required
        }
        empty = YamlMap(near.chunk, near.start, near.start, flow=True)
        return shape.section(yaml=empty, broken=frozenset(keys_of(shape.section)), **required)
    if isinstance(shape, Either):
        return placeholder(shape.shapes[0], near)
    if isinstance(shape, Variants):
        return placeholder(Keyed(shape.otherwise), near) if shape.otherwise else None
    if isinstance(shape, Choice):
        return shape.values[0]
    return () if isinstance(shape, ListOf) else {} if isinstance(shape, MapOf) else 0


_BROKEN: Any = object()


class _Decoder:
    """Has a method for each shape, which takes the shape, the value, its key and `infer_type`.

    With `infer_type`, a scalar's own text decides its type, so that a bare `1` is not a string.
    """

    def __init__(self, excused: frozenset[str]) -> None:
        self.excused = excused
        self.diagnostics: list[Diagnostic[Place]] = []
        # Counts the reported mistakes and the values that are not known.
        self.errors = 0
        # The sections that enclose the value, outermost first.
        self.levels: list[Level] = []

    def decode(self, shape: Shape, value: YamlNode, key: Scalar | None, infer_type: bool) -> Any:
        found = _METHODS[type(shape)](self, shape, value, key, infer_type)
        return placeholder(shape, value) if found is _BROKEN else found

    def _error(self, value: YamlNode, diagnostic: Callable[[], Diagnostic[Place]]) -> Any:
        self.errors += 1
        if not isinstance(value, Scalar) or value.known:
            self.diagnostics.append(diagnostic())
        return _BROKEN

    def _wrong(self, shape: Shape, value: YamlNode, key: Scalar | None) -> Any:
        return self._error(value, lambda: value_errors.wrong_type(shape, value, key))

    def _string(self, shape: String, value: YamlNode, key: Scalar | None, infer_type: bool) -> Any:
        if not isinstance(value, Scalar) or value.is_null:
            return self._wrong(shape, value, key)
        if not value.known:
            self.errors += 1
        elif value.is_typed:
            self._error(value, lambda: value_errors.needs_no_tag(value))
        elif infer_type and not isinstance(value.value, str):
            self._error(value, lambda: value_errors.needs_quotes(value))
        return Text.of(value, shape.role)

    def _literal(
        self, shape: Boolean | Integer | Number, value: YamlNode, key: Scalar | None, infer_type: bool
    ) -> Any:
        if not isinstance(value, Scalar) or (found := _PARSERS[type(shape)](value.text)) is None:
            return self._wrong(shape, value, key)
        if infer_type and value.is_typed:
            return self._error(value, lambda: value_errors.needs_no_tag(value))
        if infer_type and isinstance(value.value, str):
            return self._error(value, lambda: value_errors.needs_no_quotes(shape, value))
        if isinstance(shape, Integer) and not shape.range.least <= found <= shape.range.most:
            return self._error(value, lambda: value_errors.out_of_range(shape, value, key))
        return found

    def _choice(self, shape: Choice, value: YamlNode, key: Scalar | None, infer_type: bool) -> Any:
        if isinstance(value, Scalar) and value.text in shape.values:
            return value.text
        if not isinstance(value, Scalar) or value.is_null:
            return self._wrong(shape, value, key)
        return self._error(value, lambda: value_errors.not_a_choice(shape.values, value, key))

    def _formatted(self, shape: Formatted, value: YamlNode, key: Scalar | None, infer_type: bool) -> Any:
        if isinstance(value, Scalar):
            text = str(value.value) if shape.notation.numeric else value.text
            if (found := shape.notation.parse(text)) is not None:
                return found
        return self._wrong(shape, value, key)

    def _anything(self, shape: Anything, value: YamlNode, key: Scalar | None, infer_type: bool) -> Any:
        if isinstance(value, Scalar) and (value.is_typed or not value.known):
            self._error(value, lambda: value_errors.needs_no_tag(value))
        return value

    def _list(self, shape: ListOf, value: YamlNode, key: Scalar | None, infer_type: bool) -> Any:
        if isinstance(value, YamlSeq):
            items = value.items
        elif _is_null(value) and not infer_type:
            items = []
        elif shape.one_or_more and isinstance(value, Scalar):
            items, infer_type = [value], True
        else:
            return self._wrong(shape, value, key)
        if (shape.one_or_more and not items) or shape.length not in (None, len(items)):
            return self._wrong(shape, value, key)
        return tuple([self.decode(shape.item, item, None, infer_type) for item in items])

    def _map(self, shape: MapOf, value: YamlNode, key: Scalar | None, infer_type: bool) -> Any:
        if not isinstance(value, YamlMap):
            return {} if _is_null(value) and not infer_type else self._wrong(shape, value, key)
        self.errors += not value.complete
        return {
            self.decode(shape.key, name, None, infer_type): self.decode(shape.value, inner, name, infer_type)
            for name, inner, _ in value.entries.values()
            if name.known or not _is_null(inner)
        }

    def _either(self, shape: Either, value: YamlNode, key: Scalar | None, infer_type: bool) -> Any:
        for one in shape.shapes:
            if _WRITTEN_AS.get(type(one), Scalar) is type(value):
                # To choose among the shapes, Clinker infers a scalar's type from its text.
                infer_type = infer_type or isinstance(value, Scalar)
                return _METHODS[type(one)](self, one, value, key, infer_type)
        return self._wrong(shape, value, key)

    def _variant(self, shape: Variants, value: YamlNode, key: Scalar | None, infer_type: bool) -> Any:
        if shape.sibling:
            section = shape.chosen(self.levels[-1].mapping)
            return self._section(Keyed(section), value, key, infer_type) if section else _BROKEN
        if isinstance(value, Scalar) and (brief := shape.sections.get(value.text)) and brief.shorthand:
            return self._section(Keyed(brief), value, key, infer_type)
        if not isinstance(value, YamlMap):
            return self._wrong(shape, value, key)
        if section := shape.chosen(value):
            return self._section(Keyed(section), value, key, infer_type, shape.key)
        if (tag := value.get(shape.key)) is None:
            self.errors += 1
            if value.complete:
                self.diagnostics.append(value_errors.untagged(shape, value, key))
        else:
            self._choice(Choice(tuple(shape.sections)), tag, value.entries[shape.key].key, infer_type)
        if shape.otherwise is None:
            return _BROKEN
        quiet = _Decoder(frozenset())._section(Keyed(shape.otherwise), value, key, False)
        return quiet.replace(broken=quiet.broken | {shape.key})

    def _section(
        self, shape: Keyed, value: YamlNode, key: Scalar | None, infer_type: bool, tag: str | None = None
    ) -> Any:
        """Decodes a section. Clinker infers the types of the keys that are written before its `tag` key."""
        section = shape.section
        mapping = _as_mapping(section, value, infer_type)
        if mapping is None:
            return self._wrong(shape, value, key)
        infer_type = infer_type or (isinstance(value, Scalar) and not value.is_null)
        level = Level(section, mapping, key)
        parent = self.levels[-1] if self.levels and key else None
        review = Review(level, parent, frozenset() if self.levels else self.excused)
        self.diagnostics += review.diagnostics
        self.errors += len(review.broken)
        keys, fields = keys_of(section), dict[str, Any]()
        self.levels.append(level)
        for name, entry in review.entries.items():
            declared, errors = keys[name], self.errors
            if name == tag:
                tag = None
            if declared.nullable and _is_null(entry.value) and not section.exclusive:
                continue
            is_inferred = tag is not None or (declared.typing or section.typing) is Typing.BY_SCALAR
            if (found := self._field(declared, entry, infer_type or is_inferred)) is not _BROKEN:
                fields[name] = found
            if self.errors > errors:
                review.broken.add(name)
        self.levels.pop()
        return section(
            yaml=mapping, broken=frozenset(review.broken), **_placeholders(level, fields), **fields
        )

    def _field(self, declared: Key, entry: YamlEntry, infer_type: bool) -> Any:
        key, value, _ = entry
        reported = len(self.diagnostics)
        found = _METHODS[type(declared.shape)](self, declared.shape, value, key, infer_type)
        if not key.known or key.text != declared.name:
            # A misspelt or half-typed key is reported already; errors in its value would be noise.
            del self.diagnostics[reported:]
        elif code := declared.clinker_code:
            self.diagnostics[reported:] = [
                one.replace(clinker_code=code) for one in self.diagnostics[reported:]
            ]
        return placeholder(declared.shape, value) if found is _BROKEN and declared.required else found


def _placeholders(level: Level, fields: dict[str, Any]) -> dict[str, Any]:
    """Placeholders for missing required keys, and default options for the format that was chosen."""
    found = {}
    for name, key in keys_of(level.section).items():
        if key.required and name not in fields:
            found[name] = placeholder(key.shape, level.mapping)
        elif type(key.shape) is Variants and key.shape.sibling and name not in fields:
            options = key.shape.chosen(level.mapping)
            found[name] = options() if options else None
    return found


def _is_null(value: YamlNode) -> bool:
    return isinstance(value, Scalar) and value.is_null


def _as_mapping(section: type[Section], value: YamlNode, infer_type: bool) -> YamlMap | None:
    """A section's keys, whichever way Clinker lets it be written."""
    if isinstance(value, YamlMap):
        return value
    mapping = YamlMap(value.chunk, value.start, value.end, flow=True)
    if isinstance(value, YamlSeq):
        return mapping if infer_type and not value.items and not section.shorthand else None
    if value.is_null:
        return None if infer_type or section.shorthand else mapping
    if section.shorthand is None:
        return None
    key = Scalar(value.chunk, value.start, value.start, section.shorthand, "", True)
    mapping.entries[key.text] = YamlEntry(key, value, value.end)
    return mapping


_PARSERS: dict[type[Shape], Callable[[str], float | None]] = {
    Boolean: values.boolean,
    Integer: values.integer,
    Number: values.number,
}
_WRITTEN_AS: dict[type[Shape], type] = {ListOf: YamlSeq, MapOf: YamlMap, Keyed: YamlMap}
_METHODS: dict[type[Shape], Callable[[_Decoder, Any, YamlNode, Scalar | None, bool], Any]] = {
    String: _Decoder._string,
    Boolean: _Decoder._literal,
    Integer: _Decoder._literal,
    Number: _Decoder._literal,
    Choice: _Decoder._choice,
    Formatted: _Decoder._formatted,
    Anything: _Decoder._anything,
    ListOf: _Decoder._list,
    MapOf: _Decoder._map,
    Either: _Decoder._either,
    Variants: _Decoder._variant,
    Keyed: _Decoder._section,
}
