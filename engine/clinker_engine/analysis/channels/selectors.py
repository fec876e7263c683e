"""Whether a group's `match` holds for a channel's labels."""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import NoReturn

from clinker_engine.analysis.node import Problem
from clinker_engine.config.model.base import Text
from clinker_engine.config.model.layers import Manifest
from clinker_engine.config.tree import Scalar
from clinker_engine.cxl import syntax
from clinker_engine.cxl.checker.check import check
from clinker_engine.cxl.compiler.bindings import Bindings, Cell, Row
from clinker_engine.cxl.compiler.programs import compile_transform
from clinker_engine.cxl.parser.parse import parse
from clinker_engine.cxl.scope import RowType, Scope
from clinker_engine.diagnostics.codes.channels import INVALID_SELECTOR, UNUSED_LAYER
from clinker_engine.diagnostics.diagnostic import Diagnostic, replacement
from clinker_engine.text.source import Span
from clinker_engine.text.wording import nearest
from clinker_engine.values.errors import EvalError
from clinker_engine.values.types import Type
from clinker_engine.values.values import Value, kind_of

Labels = Mapping[str, Value]

# Clinker reads a selector as this statement.
_PREFIX = "filter "
_NOT_LABELS = (
    syntax.Variable,
    syntax.Now,
    syntax.WindowCall,
    syntax.AggregateCall,
    syntax.Wildcard,
    syntax.Dotted,
)


def labels_of(manifest: Manifest) -> Labels:
    """A selector sees no label that is null, a list or a mapping."""
    scalars = ((name, value) for name, value in manifest.labels.items() if isinstance(value, Scalar))
    return {str(name): scalar.value for name, scalar in scalars if not scalar.is_null}


def matches(selector: Text, labels: Labels) -> tuple[bool, list[Problem]]:
    types = tuple((name, Type(kind_of(value))) for name, value in labels.items())
    test, faults = _compiled(str(selector), types)
    try:
        return bool(test and test(tuple(labels.values()))), [_embedded(selector, fault) for fault in faults]
    except EvalError as error:
        return False, [Diagnostic(INVALID_SELECTOR, selector.place, f"this fails: {error.message}")]


def text_faults(selector: Text) -> list[Problem]:
    """What is wrong with a selector, whatever the labels."""
    return [_embedded(selector, fault) for fault in _text_faults(parse(_PREFIX + selector))]


def matches_no_one(selector: Text, everyone: list[Labels]) -> Problem:
    message = "this holds for no channel, so the group is applied only by `--group`"
    values = {value for labels in everyone for value in labels.values() if isinstance(value, str)}
    for node in parse(_PREFIX + selector).nodes:
        text = syntax.constant(node) if isinstance(node, syntax.Literal) else None
        if isinstance(text, str) and text not in values and (near := nearest(text, sorted(values))):
            fixes = (replacement(node.span, f'"{near}"'),) if near.isidentifier() else ()
            found = Diagnostic(UNUSED_LAYER, node.span, f"{message}; did you mean `{near}`?", fixes=fixes)
            return _embedded(selector, found)
    return Diagnostic(UNUSED_LAYER, selector.place, message)


def _embedded(selector: Text, fault: Diagnostic[Span]) -> Problem:
    shift = len(_PREFIX)
    inside = [fix for fix in fault.fixes if all(edit.at.start >= shift for edit in fix.edits)]
    moved = fault.replace(fixes=inside).moved(
        lambda at: Span(max(at.start - shift, 0), max(at.end - shift, 0))
    )
    return selector.scalar.embed(moved)


def _text_faults(program: syntax.Program) -> list[Diagnostic[Span]]:
    if program.errors:
        return [error.replace(clinker_code=None) for error in program.errors]
    if len(program.statements) > 1:
        return [Diagnostic(INVALID_SELECTOR, program.statements[1].span, "a selector is one condition")]
    return [
        Diagnostic(INVALID_SELECTOR, node.span, "a selector may read only a channel's labels")
        for node in syntax.walk(program, _NOT_LABELS)
        if isinstance(node, _NOT_LABELS)
    ]


@lru_cache(maxsize=256)
def _compiled(
    text: str, types: tuple[tuple[str, Type], ...]
) -> tuple[Callable[[Row], object] | None, list[Diagnostic[Span]]]:
    checked = check(_PREFIX + text, Scope(row=RowType(dict(types))))
    refused = [found.replace(clinker_code=None) for found in checked.diagnostics if found.code.rejected]
    if faults := _text_faults(checked.program) or list(_as_labels(refused, checked.program, dict(types))):
        return None, faults

    def fail(_: Row, error: EvalError) -> NoReturn:
        raise error

    layout = Bindings({name: Cell(index) for index, (name, _) in enumerate(types)})
    run, _ = compile_transform(checked, layout, [])
    return lambda row: run([row], fail), []


def _as_labels(
    faults: list[Diagnostic[Span]], program: syntax.Program, labels: Mapping[str, Type]
) -> Iterator[Diagnostic[Span]]:
    """The checker's faults, but in terms of labels where it speaks of a missing column."""
    names = {node.span for node in program.nodes if isinstance(node, syntax.Name)}
    for fault in faults:
        name = fault.at.of(program.text)
        if fault.at not in names or name in labels:
            yield fault
        elif near := nearest(name, labels):
            message = f"there is no label `{name}`; did you mean `{near}`?"
            yield Diagnostic(INVALID_SELECTOR, fault.at, message, fixes=(replacement(fault.at, near),))
        else:
            message = f"there is no label `{name}`; each channel needs every label that a selector names"
            yield Diagnostic(INVALID_SELECTOR, fault.at, message)
