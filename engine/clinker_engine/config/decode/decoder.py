"""Decodes a YAML tree into the config model, guided by its shapes. It reports errors and never raises."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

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
from clinker_engine.diagnostics.codes.yaml import RETIRED_KEY
from clinker_engine.diagnostics.diagnostic import Diagnostic, Related
from clinker_engine.lazy import LazyModule

if TYPE_CHECKING:
    from clinker_engine.config.decode import key_errors, value_errors
else:
    key_errors = LazyModule("clinker_engine.config.decode.key_errors")
    value_errors = LazyModule("clinker_engine.config.decode.value_errors")


class Decoded(NamedTuple):
    model: Any
    diagnostics: list[Diagnostic[Place]]
    # Whether nothing in it is missing, broken or unset.
    sound: bool


def decode(shape: Shape, value: YamlNode, excused: frozenset[str] = frozenset()) -> Decoded:
    """Decodes `value` as `shape`. The top-level keys in `excused` may be missing without an error."""
    decoder = _Decoder(excused)
    model = decoder.decode(shape, value, None, False)
    if isinstance(model, Section) and (whole := _old_format(model, decoder.diagnostics)):
        return Decoded(model.replace(broken=model.broken | {"nodes"}), [whole], False)
    return Decoded(model, decoder.diagnostics, not decoder.errors)


def _old_format(file: Section, found: list[Diagnostic[Place]]) -> Diagnostic[Place] | None:
    """One diagnostic in place of all that was found, if the file is from before Clinker had `nodes`."""
    entries = file.yaml.entries
    if "nodes" not in keys_of(type(file)) or "nodes" in entries or "transformations" not in entries:
        return None
    at = entries["transformations"].key.place
    message = (
        "this file is in an old format that Clinker no longer reads; list its steps under `nodes`, each with "
        "a `type`, a `name`, an `input` and a `config`"
    )
    related = tuple(Related[Place](one.at, one.message) for one in found if one.at != at)
    return Diagnostic(RETIRED_KEY, at, message, related=related)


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
# A section, its mapping, and the key that holds that.
_Level = tuple[type[Section], YamlMap, Scalar | None]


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
        self.levels: list[_Level] = []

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
        elif value.tag and value.is_typed:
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
            section = shape.chosen(self.levels[-1][1])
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
        keys, required, options = _layout(section)  # type: ignore[arg-type]
        entries = mapping.entries
        broken: set[str] = set()
        if is_odd := section.exclusive or not keys.keys() >= entries.keys() >= required:
            entries, broken = self._review((section, mapping, key))
        fields: dict[str, Any] = {"yaml": mapping}
        self.levels.append((section, mapping, key))
        errors, reported, by_scalar = self.errors, len(self.diagnostics), Typing.BY_SCALAR
        for name, entry in entries.items():
            declared, written, inner = keys[name], entry.key, entry.value
            if name == tag:
                tag = None
            if declared.nullable and _is_null(inner) and not section.exclusive:
                continue
            infers = infer_type or tag is not None or (declared.typing or section.typing) is by_scalar
            found = _METHODS[type(declared.shape)](self, declared.shape, inner, written, infers)
            if found is not _BROKEN:
                fields[name] = found
            elif declared.required:
                fields[name] = placeholder(declared.shape, inner)
            if self.errors > errors:
                broken.add(name)
                errors = self.errors
            if len(self.diagnostics) > reported:
                self.diagnostics[reported:] = _of_key(self.diagnostics[reported:], declared, written)
                reported = len(self.diagnostics)
        self.levels.pop()
        if is_odd or options:
            fields = _placeholders(keys.values() if is_odd else options, mapping, fields) | fields
        if broken:
            fields["broken"] = frozenset(broken)
        return section(**fields)

    def _review(self, level: _Level) -> tuple[dict[str, YamlEntry], set[str]]:
        """Reports unknown and missing keys. Returns the entries to decode, and the keys that are broken."""
        parent = key_errors.Level(*self.levels[-1]) if self.levels and level[2] else None
        review = key_errors.Review(
            key_errors.Level(*level), parent, frozenset() if self.levels else self.excused
        )
        self.diagnostics += review.diagnostics
        self.errors += len(review.broken)
        return review.entries, review.broken


@cache
def _layout(section: type[Section]) -> tuple[dict[str, Key], set[str], list[Key]]:
    """A section's keys, those that it requires, and those whose shape another one chooses."""
    keys = keys_of(section)
    required = {name for name, key in keys.items() if key.required}
    return keys, required, [key for key in keys.values() if type(key.shape) is Variants and key.shape.sibling]


def _of_key(found: list[Diagnostic[Place]], declared: Key, written: Scalar) -> list[Diagnostic[Place]]:
    """What to report of the mistakes in a key's value."""
    if not written.known or written.text != declared.name:
        # A misspelt or half-typed key is reported already; errors in its value would be noise.
        return []
    code = declared.clinker_code
    return [one.replace(clinker_code=code) for one in found] if code else found


def _placeholders(keys: Iterable[Key], mapping: YamlMap, fields: dict[str, Any]) -> dict[str, Any]:
    """Placeholders for missing required keys, and default options for the format that was chosen."""
    found = {}
    for key in keys:
        if key.required and key.name not in fields:
            found[key.name] = placeholder(key.shape, mapping)
        elif type(key.shape) is Variants and key.shape.sibling and key.name not in fields:
            options = key.shape.chosen(mapping)
            found[key.name] = options() if options else None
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
