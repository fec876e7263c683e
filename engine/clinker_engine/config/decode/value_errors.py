"""Diagnostics and fixes for values that do not have the shape that their key needs."""

import re

from clinker_engine.config.decode.key_errors import meant_by
from clinker_engine.config.decode.shapes import (
    Boolean,
    Choice,
    Either,
    Formatted,
    Integer,
    Key,
    Keyed,
    ListOf,
    Number,
    Shape,
    String,
    Variants,
    keys_of,
)
from clinker_engine.config.edits import flow, retyped
from clinker_engine.config.tree import Place, Scalar, YamlMap, YamlNode, YamlSeq
from clinker_engine.config.yaml import values
from clinker_engine.config.yaml.styles import quoted, written
from clinker_engine.diagnostics.codes.yaml import INVALID_VALUE, MISSING_KEY, UNKNOWN_KEY, WRONG_TYPE
from clinker_engine.diagnostics.diagnostic import Diagnostic, Fix, replacement
from clinker_engine.text.wording import listed, shortened

_QUANTITY = r"(?i)([0-9]+) *(s|secs?|seconds?|mins?|minutes?|h|hrs?|hours?|d|days?|[kmg]i?b?)"


def described(shape: Shape) -> str:
    """A shape in words, to follow "must be" in a message."""
    match shape:
        case Choice(values=choices):
            return listed(choices, "or", most=13)
        case Formatted(notation=notation):
            return notation.description
        case ListOf(one_or_more=True):
            return "a name, or a list of at least one"
        case ListOf(length=length):
            return f"a list of {length}" if length else "a list"
        case Keyed(section=section):
            keys = keys_of(section)
            needed = listed(name for name, key in keys.items() if key.required)
            mapping = (
                f"a mapping with {needed}" if needed else f"a mapping of {listed(keys, most=5) or 'no keys'}"
            )
            return f"a name, or {mapping}" if section.shorthand else mapping
        case Variants(sibling=False, key=key):
            return f"a mapping with `{key}`"
        case Either(shapes=shapes):
            return ", or ".join(map(described, shapes))
    words = {String: "a string", Boolean: "`true` or `false`", Integer: "a whole number", Number: "a number"}
    return words.get(type(shape), "a mapping")


def wrong_type(shape: Shape, value: YamlNode, key: Scalar | None) -> Diagnostic[Place]:
    message = f"{_subject(key)} must be {described(shape)}"
    if isinstance(value, Scalar):
        message += ", but it is blank" if value.is_null and not value.text else f", not `{_brief(value)}`"
    elif not isinstance(shape, ListOf) or isinstance(value, YamlMap):
        message += ", not a list" if isinstance(value, YamlSeq) else ", not a mapping"
    corrected = _corrected(shape, value)
    fixes = (replacement(value.place, corrected),) if corrected and "${" not in value.place.text else ()
    code = INVALID_VALUE if isinstance(shape, Formatted) else WRONG_TYPE
    return Diagnostic(code, _error_place(value, key), message, fixes=fixes)


def needs_quotes(value: Scalar) -> Diagnostic[Place]:
    kind = "a boolean" if isinstance(value.value, bool) else "a number"
    message = f"here Clinker reads a bare `{value.text}` as {kind}, where it wants a string; put it in quotes"
    return Diagnostic(WRONG_TYPE, value.place, message, fixes=_respelt(value, quoted(value.place.text)))


def needs_no_tag(value: Scalar) -> Diagnostic[Place]:
    message = f"Clinker refuses the tag `!!{value.tag}` here; remove it"
    return Diagnostic(WRONG_TYPE, value.place, message)


def needs_no_quotes(shape: Shape, value: Scalar) -> Diagnostic[Place]:
    message = f"here Clinker reads `{value.place.text}` as a string, where it wants {described(shape)}"
    if not value.style:
        return Diagnostic(WRONG_TYPE, value.place, message)
    bare = _respelt(value, value.place.text[1:-1]) if value.style in "'\"" else ()
    return Diagnostic(WRONG_TYPE, value.place, f"{message}; remove the quotes", fixes=bare)


def out_of_range(shape: Integer, value: Scalar, key: Scalar | None) -> Diagnostic[Place]:
    least, most = shape.range
    limit = f"at least {least}" if value.text.lstrip().startswith("-") else f"at most {most:,}"
    return Diagnostic(INVALID_VALUE, value.place, f"{_subject(key)} must be {limit}")


def not_a_choice(choices: tuple[str, ...], value: Scalar, key: Scalar | None) -> Diagnostic[Place]:
    meant = meant_by(value.text, choices)
    message = f"{_subject(key)} cannot be `{_brief(value)}`; "
    if "null" in choices and (inner := _made_nullable(value.text, choices)):
        nullable = f"{{nullable: {inner}}}"
        return Diagnostic(
            INVALID_VALUE, value.place, f"{message}write `{nullable}`", fixes=_respelt(value, nullable)
        )
    message += f"did you mean `{meant}`?" if meant else f"write {described(Choice(choices))}"
    fixes = retyped(value, meant, safe=_normalised(meant) == _normalised(value.text)) if meant else ()
    return Diagnostic(INVALID_VALUE, value.place, message, fixes=fixes)


def _made_nullable(text: str, types: tuple[str, ...]) -> str | None:
    """The type in another language's spelling of a nullable one: `date?`, `nullable(date)`, `date | null`."""
    words = re.findall(r"\w+|\?", text.lower())
    others = [
        word for word in words if word not in ("?", "nullable", "optional", "option", "null", "none", "or")
    ]
    if len(others) != 1 or len(words) == 1 or others == ["not"]:
        return None
    return others[0] if others[0] in types else meant_by(others[0], types)


def _normalised(word: str) -> str:
    return re.sub("[-_]", "", word.lower())


def untagged(shape: Variants, mapping: YamlMap, key: Scalar | None) -> Diagnostic[Place]:
    """The diagnostic for a mapping that lacks the key, such as `type`, that selects its variant."""
    known = {name for section in shape.sections.values() for name in keys_of(section)}
    for name, (unknown, value, _) in mapping.entries.items():
        holds_tag = isinstance(value, Scalar) and value.text in shape.sections
        if name not in known and (holds_tag or meant_by(name, [shape.key])):
            message = f"there is no key `{name}` here; did you mean `{shape.key}`?"
            return Diagnostic(UNKNOWN_KEY, unknown.place, message, fixes=retyped(unknown, shape.key))
    first = next(iter(mapping.entries.values()), None)
    at = key.place if key else first.key.place if first and not mapping.flow else mapping.place
    return Diagnostic(
        MISSING_KEY, at, f"{_subject(key)} needs `{shape.key}`: {listed(shape.sections, 'or', 13)}"
    )


def _corrected(shape: Shape, value: YamlNode) -> str | None:
    """The YAML that the author clearly meant, if there is any."""
    if isinstance(value, YamlMap):
        is_one_item = isinstance(shape, ListOf) and isinstance(shape.item, Keyed) and value.flow
        return f"[{value.place.text}]" if is_one_item and value.entries else None
    if isinstance(value, YamlSeq):
        is_one_name = isinstance(shape, String) and value.flow and len(value.items) == 1
        return value.items[0].place.text if is_one_name and isinstance(value.items[0], Scalar) else None
    if value.is_null or value.style in ("|", ">"):
        is_word = value.text and value.text in values.NULLS and isinstance(shape, String)
        return quoted(value.text) if is_word else None
    match shape:
        case Boolean():
            return {"1": "true", "0": "false"}.get(value.text)
        case Integer():
            real = values.number(value.text.replace(",", ""))
            return str(int(real)) if real is not None and real.is_integer() and 0 <= real < 2**53 else None
        case Formatted(notation=notation):
            return next((one for one in _respellings(value.text) if notation.parse(one) is not None), None)
        case ListOf(item=item, length=None):
            names = [name.strip() for name in value.text.split(",")]
            items = [_corrected_name(item, name) for name in names]
            return f"[{', '.join(filter(None, items))}]" if all(items) else None
        case Keyed():
            return _corrected_name(shape, value.text)
    return None


def _respellings(text: str) -> list[str]:
    """Other spellings to try: a quantity as a duration or a size, a date as a timestamp."""
    if found := re.fullmatch(_QUANTITY, text):
        return [found[1] + found[2][0].lower(), f"{found[1]}{found[2][0].upper()}B"]
    return [f"{text}T00:00:00Z", f"{text}Z"]


def _corrected_name(shape: Shape, name: str) -> str | None:
    """Wraps a bare name as the value of a section's only required key, or of its first key."""
    if isinstance(shape, Either):
        shape = shape.shapes[0]
    if isinstance(shape, String) or (isinstance(shape, Keyed) and shape.section.shorthand):
        return written(name) if name else None
    keys = list(keys_of(shape.section).values()) if isinstance(shape, Keyed) else []
    match [key for key in keys if key.required] or keys[:1]:
        case [Key(shape=String(role=role)) as key] if role:
            return flow({key.name: name})
        case [Key(shape=Choice(values=choices)) as key] if name in choices:
            return flow({key.name: name})
    return None


def _respelt(value: Scalar, yaml: str) -> tuple[Fix[Place], ...]:
    return () if value.tag else (replacement(value.place, yaml, safe=True),)


def _error_place(value: YamlNode, key: Scalar | None) -> Place:
    if key and (value.start == value.end or (not isinstance(value, Scalar) and not value.flow)):
        return key.place
    return value.place


def _subject(key: Scalar | None) -> str:
    return f"`{key.text}`" if key else "this"


def _brief(value: Scalar) -> str:
    return shortened(value.text.strip().partition("\n")[0], 40)
