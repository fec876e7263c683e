"""The JSON Schemas under `schemas/`, from the config model and the settings.

A schema may not refuse what Clinker takes. A validator reads YAML 1.2 and substitutes nothing, so to it `yes`
and `${LIMIT}` are strings and a name such as `810` is a number: each scalar's schema allows for that.
"""

import inspect
import json
from collections.abc import Mapping
from types import UnionType
from typing import Any, Literal, get_args, get_origin

from clinker_engine.config.decode import shapes
from clinker_engine.config.decode.shapes import Key, Shape, keys_of
from clinker_engine.config.document import file_shape
from clinker_engine.config.model.base import Section
from clinker_engine.config.model.composition import Composition
from clinker_engine.config.model.layers import Group, Manifest, Overlay
from clinker_engine.config.model.pipeline import Pipeline
from clinker_engine.config.model.workspace import WorkspaceConfig
from clinker_engine.config.yaml.values import BOOLEANS
from clinker_engine.record import Record
from clinker_engine.workspace.settings import SettingsFile

Schema = dict[str, Any]

DRAFT = "http://json-schema.org/draft-07/schema#"
SUBSTITUTED = {"type": "string", "pattern": r"\$\{", "doNotSuggest": True}
NULL = {"type": "null", "doNotSuggest": True}


def render() -> dict[str, str]:
    schemas = {
        "pipeline": _Definitions().document(Pipeline, "Clinker pipeline"),
        "composition": _Definitions().document(Composition, "Clinker composition"),
        "columns": _Definitions().document(file_shape("schema"), "Clinker schema file"),
        "manifest": _Definitions().document(Manifest, "Clinker channel manifest"),
        "overlay": _Definitions().document(Overlay, "Clinker overlay"),
        "group": _Definitions().document(Group, "Clinker group"),
        "workspace": _TomlDefinitions().document(WorkspaceConfig, "clinker.toml"),
        "settings": {"title": "clinker-lsp.toml", **_setting(SettingsFile)},
    }
    return {f"schemas/{name}.schema.json": _file(name, schema) for name, schema in schemas.items()}


def _file(name: str, schema: Schema) -> str:
    # A URN, since the schemas are served from no address.
    head = {"$schema": DRAFT, "$id": f"urn:clinker-lsp:schema:{name}"}
    return json.dumps(head | schema, indent=2, ensure_ascii=False) + "\n"


class _Definitions:
    """Each section is defined once, under its class's name."""

    def __init__(self) -> None:
        self.sections: dict[str, Schema] = {}
        self.scalars = _SCALARS

    def document(self, root: type[Section] | Shape, title: str) -> Schema:
        body = self._section(root) if isinstance(root, type) else self._value(root)
        definitions = self.scalars | dict(sorted(self.sections.items()))
        return {"title": title, **body, "definitions": definitions}

    def _reference(self, section: type[Section]) -> Schema:
        if section.__name__ not in self.sections:
            # A section may hold itself.
            self.sections[section.__name__] = {}
            self.sections[section.__name__] = self._section(section)
        return _defined(section.__name__)

    def _section(self, section: type[Section]) -> Schema:
        keys = keys_of(section)
        properties = {name: self._key(key) for name, key in keys.items()}
        empty = _any_of({"type": "object", "maxProperties": 0}, NULL)
        for name, allowed in (
            dict.fromkeys(section.null_keys, NULL) | dict.fromkeys(section.empty_keys, empty)
        ).items():
            properties.setdefault(name, allowed | {"doNotSuggest": True})
        for name, retired in section.retired.items():
            allowed = NULL if retired.null_passes else {"not": {}, "doNotSuggest": True}
            properties[name] = allowed | {"errorMessage": f"Clinker refuses `{name}`: {retired.advice}"}
        schema: Schema = {"description": inspect.getdoc(section), "type": "object", "properties": properties}
        if required := [name for name, key in keys.items() if key.required]:
            schema["required"] = required
        if not section.open:
            schema["additionalProperties"] = False
        if section.exclusive:
            schema |= {"minProperties": 1, "maxProperties": 1}
        for name, key in keys.items():
            if isinstance(shape := key.shape, shapes.Variants) and shape.sibling:
                schema["allOf"] = [
                    _when(shape.key, tag, {"properties": {name: _any_of(self._reference(variant), NULL)}})
                    for tag, variant in shape.sections.items()
                ]
        return schema

    def _key(self, key: Key) -> Schema:
        schema = self._value(key.shape)
        if schema and (key.nullable or _may_be_blank(key.shape)):
            schema = _any_of(schema, NULL)
        # Draft 7 ignores whatever stands beside a `$ref`.
        schema = {"description": key.doc, **({"allOf": [schema]} if "$ref" in schema else schema)}
        if isinstance(key.default, str | int | float):
            schema["default"] = key.default
        return schema

    def _value(self, shape: Shape) -> Schema:
        match shape:
            case shapes.String() | shapes.Boolean() | shapes.Integer() | shapes.Number():
                return _defined(type(shape).__name__.lower())
            case shapes.Choice(values=values):
                return _any_of({"enum": list(values)}, SUBSTITUTED, *[NULL] * ("null" in values))
            case shapes.Formatted(notation=notation):
                written = {
                    "type": ["string", "integer"] if notation.numeric else "string",
                    "pattern": notation.pattern,
                    "patternErrorMessage": f"Must be {notation.description}.",
                }
                return _any_of(written, SUBSTITUTED)
            case shapes.ListOf(item=item, one_or_more=one_or_more, length=length):
                listed = {"type": "array", "items": self._value(item)}
                if one_or_more:
                    return _any_of(listed | {"minItems": 1}, self._value(item))
                return listed | ({"minItems": length, "maxItems": length} if length else {})
            case shapes.MapOf(value=value):
                inner = self._value(value)
                blank = inner and _may_be_blank(value)
                return {"type": "object", "additionalProperties": _any_of(inner, NULL) if blank else inner}
            case shapes.Keyed(section=section):
                return _any_of(self._reference(section), *self._shorthand(section))
            case shapes.Either(shapes=alternatives):
                return _any_of(*map(self._value, alternatives))
            case shapes.Variants(sibling=False):
                return self._tagged(shape)
        return {}

    def _shorthand(self, section: type[Section]) -> list[Schema]:
        return [self._value(keys_of(section)[section.shorthand].shape)] if section.shorthand else []

    def _tagged(self, shape: shapes.Variants) -> Schema:
        """With `if` rather than `oneOf`, so that a validator reports on the chosen section alone."""
        tag = self._value(shapes.Choice(tuple(shape.sections)))
        mapping = {
            "type": "object",
            "required": [shape.key],
            "properties": {shape.key: tag},
            "allOf": [_when(shape.key, name, self._reference(one)) for name, one in shape.sections.items()],
        }
        return _any_of(mapping, *(bare for one in shape.sections.values() for bare in self._shorthand(one)))


class _TomlDefinitions(_Definitions):
    """TOML has no `${VAR}`, and each value has one spelling."""

    def __init__(self) -> None:
        super().__init__()
        self.scalars = {name: _SCALARS[name]["anyOf"][0] for name in _SCALARS}

    def _value(self, shape: Shape) -> Schema:
        schema = super()._value(shape)
        return _any_of(*(one for one in schema.get("anyOf", [schema]) if one is not SUBSTITUTED))


def _may_be_blank(shape: Shape) -> bool:
    """A blank is an empty list or mapping."""
    if isinstance(shape, shapes.Keyed):
        return not any(key.required for key in keys_of(shape.section).values())
    return isinstance(shape, shapes.MapOf) or (isinstance(shape, shapes.ListOf) and not shape.one_or_more)


def _defined(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}


def _when(key: str, value: str, then: Schema) -> Schema:
    return {"if": {"required": [key], "properties": {key: {"const": value}}}, "then": then}


def _any_of(*schemas: Schema) -> Schema:
    flat = [one for schema in schemas for one in (schema["anyOf"] if list(schema) == ["anyOf"] else [schema])]
    distinct = [one for index, one in enumerate(flat) if one not in flat[:index]]
    return distinct[0] if len(distinct) == 1 else {"anyOf": distinct}


def _spelt(pattern: str) -> Schema:
    return {"type": "string", "pattern": rf"^\s*({pattern})\s*$|\$\{{", "doNotSuggest": True}


def _in_any_case(word: str) -> str:
    return "".join(f"[{letter}{letter.upper()}]" for letter in word)


_SCALARS = {
    "string": _any_of({"type": "string"}, {"type": ["number", "boolean"], "doNotSuggest": True}),
    "boolean": _any_of({"type": "boolean"}, _spelt("|".join(map(_in_any_case, BOOLEANS)))),
    "integer": _any_of({"type": "integer", "minimum": 0}, _spelt(r"\+?([0-9_]+|0[xXoObB][0-9a-fA-F_]+)")),
    "number": _any_of({"type": "number"}, _spelt("[-+]?[0-9.][-+0-9.eE]*")),
}


def _setting(kind: Any) -> Schema:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin is UnionType:
        return _any_of(*map(_setting, arguments))
    if origin is tuple:
        return {"type": "array", "items": _setting(arguments[0])}
    if origin is Mapping:
        return {"type": "object", "additionalProperties": _setting(arguments[1])}
    if not issubclass(kind, Record):
        return {"type": "integer", "minimum": 1} if kind is int else {"type": _TYPE_NAMES[kind]}
    properties = {}
    for name, annotated in kind.__annotations__.items():
        inner, doc = get_args(annotated)
        properties[name] = {"description": doc, **_setting(inner)}
        if isinstance(default := getattr(kind, name), str | int):
            properties[name]["default"] = default
    return {"type": "object", "properties": properties, "additionalProperties": False}


_TYPE_NAMES = {str: "string", bool: "boolean"}
