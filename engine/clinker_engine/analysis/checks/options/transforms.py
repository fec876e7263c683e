"""A transform's settings beside its CXL: `declares`, `log` and `validations`."""

import re
from collections.abc import Iterator

from clinker_engine.analysis.checks.options.common import key_and_value, repeated, sound, unwanted_key, zeros
from clinker_engine.analysis.checks.options.header import misfit_default
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.config.edits import make_fixes, removal, retyped, set_key
from clinker_engine.config.model.base import Text
from clinker_engine.config.model.nodes import TransformNode
from clinker_engine.config.model.transform import LogEvent
from clinker_engine.cxl.parser.parse import parse
from clinker_engine.cxl.scope import BUILTIN_VARIABLES
from clinker_engine.diagnostics.codes import options as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.text.source import Span

_MOST_EVENTS = 32
_MOST_FIELDS = 256
_MOST_BYTES = {"name": 128, "message": 1024, "condition": 512}
# The keys of an event that only some timings take.
_TIMED_KEYS = {"every": ("per_record",), "condition": ("per_record",), "fields": ("per_record", "on_error")}
_DOTTED_NAME = r"[A-Za-z_][A-Za-z0-9_]*(\.[A-Za-z_][A-Za-z0-9_]*)*"


def check_transform(node: Node[TransformNode]) -> Iterator[Problem]:
    config = node.model.config
    yield from zeros(config, "batch_size")
    if config.validations:
        message = (
            "Clinker never runs `validations`, so failing rows are written too; use `filter`, or a route"
        )
        yield Diagnostic(codes.INERT_SETTING, config.key_at("validations"), message)
    for check in (validation.check for validation in config.validations if validation.check.known):
        yield from map(check.scalar.embed, _syntax_errors(str(check)))
    for variable in config.declares:
        yield from misfit_default(variable)
        if f"{variable.scope}.{variable.name}" in BUILTIN_VARIABLES and sound(variable, "scope"):
            message = f"`${variable.scope}.{variable.name}` is one of Clinker's own; choose another name"
            yield Diagnostic(codes.RESERVED_VARIABLE, variable.name.place, message)
    if config.log:
        yield from repeated(codes.INVALID_LOG, (event.name for event in config.log), "this `log`")
        if len(config.log) > _MOST_EVENTS or sum(len(one.fields or ()) for one in config.log) > _MOST_FIELDS:
            message = f"a transform may log at most {_MOST_EVENTS} events, with {_MOST_FIELDS} fields in all"
            yield Diagnostic(codes.INVALID_LOG, config.key_at("log"), message)
        for event in config.log:
            yield from _timing(event)
            yield from _texts(event)


def _syntax_errors(cxl: str) -> tuple[Diagnostic[Span], ...]:
    """Clinker parses a validation's CXL, and never looks up its names."""
    names = frozenset(word.text for word in parse(cxl).guesses)
    return parse(cxl, names).errors


def _timing(event: LogEvent) -> Iterator[Problem]:
    if not sound(event, "when", *_TIMED_KEYS):
        return
    for key, timings in _TIMED_KEYS.items():
        if event.has(key) and event.when not in timings:
            message = f"`{key}` goes only with `when: {'` or `'.join(timings)}`"
            yield unwanted_key(codes.INVALID_LOG, event, key, message)
    if event.when == "per_record":
        yield from zeros(event, "every")
        if event.every is None and event.yaml.complete:
            message = "`per_record` needs `every`; to log each row, write `every: 1`"
            fixes = make_fixes("Add `every: 1`", set_key(event.yaml, "every", "1", after="when"))
            yield Diagnostic(codes.INVALID_LOG, key_and_value(event, "when"), message, fixes=fixes)
    if event.fields == () and event.when in _TIMED_KEYS["fields"]:
        message = "`fields` needs at least one column; otherwise leave it out"
        yield Diagnostic(codes.INVALID_LOG, event.at("fields"), message, fixes=removal(event.yaml, "fields"))


def _texts(event: LogEvent) -> Iterator[Problem]:
    for key, most in _MOST_BYTES.items():
        if len((getattr(event, key) or "").encode(errors="replace")) > most:
            yield Diagnostic(codes.INVALID_LOG, event.at(key), f"`{key}` may be at most {most:,} bytes long")
    if re.search("[{}]", event.message):
        message = "a message is fixed text, without braces; list the columns to log in `fields`"
        yield Diagnostic(codes.INVALID_LOG, event.message.place, message)
    yield from repeated(codes.INVALID_LOG, event.fields or (), "`fields`")
    for name in (event.name, *(event.fields or ())):
        if name.known and not re.fullmatch(_DOTTED_NAME, name):
            yield _invalid_name(name, can_rename=name is event.name)


def _invalid_name(name: Text, *, can_rename: bool) -> Problem:
    meant = re.sub(r"[^A-Za-z0-9_.]+", "_", name)
    fixes = retyped(name.scalar, meant) if can_rename and re.fullmatch(_DOTTED_NAME, meant) else ()
    message = "in a log, a name is ASCII letters, digits and `_`, in parts joined by dots"
    return Diagnostic(codes.INVALID_LOG, name.place, message, fixes=fixes)
