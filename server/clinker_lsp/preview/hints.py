"""The counts and values that stand at the ends of lines."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from clinker_engine.analysis.graph import Analysis
from clinker_engine.run.trace.model import Trace, TracedEmit, TracedNode, TracedRule
from clinker_engine.text.source import SourceText, Span
from clinker_engine.text.wording import counted, shortened, visible
from clinker_lsp.preview.display import brief
from clinker_lsp.preview.model import Preview
from clinker_lsp.preview.statistics import lookup_phrases

_VALUES_SHOWN = 3
_LONGEST_PROBLEM = 90
_PHRASES = {"filtered": "filtered out", "duplicate": "repeated", "group conflict": "lost to a conflict"}

HintKind = Literal["rows", "rules", "values"]
Label = tuple[Span, str, HintKind]


class Hint(NamedTuple):
    offset: int
    label: str
    # The setting that switches it off.
    kind: HintKind


def hints(preview: Preview) -> list[Hint]:
    if not preview.trace.nodes:
        return problem_hints(preview.analysis, preview.trace.problem)
    found = (label for node in preview.trace.nodes.values() for label in labels(node, preview))
    return placed(preview.analysis, found)


def problem_hints(analysis: Analysis, problem: str | None) -> list[Hint]:
    """Why nothing ran, said once, on the first node."""
    if not (problem and analysis.document and analysis.nodes):
        return []
    span = analysis.document.span(analysis.nodes[0].model.name.place)
    return placed(analysis, [(span, f"no preview: {problem}", "rows")])


def placed(analysis: Analysis, found: Iterable[Label], layer: SourceText | None = None) -> list[Hint]:
    """Each label at the end of its line: in the pipeline's file, or else in `layer`."""
    source, wanted = layer or analysis.source, analysis.settings.options.preview.hints
    return [
        Hint(source.line_span(source.position(span.end).line).end, visible(label), kind)
        for span, label, kind in found
        if getattr(wanted, kind)
    ]


def summary(node: TracedNode, trace: Trace) -> str:
    """Rows in and out, and what happened to the rest."""
    if node.problem:
        return f"no preview: {shortened(node.problem, _LONGEST_PROBLEM)}"
    count = sum(port.count for port in node.ports)
    if node.kind in ("cull", "route") or len(node.ports) > 1:
        parts = [f"{port.count:,} " + (f"→ {port.name}" if port.name else "kept") for port in node.ports]
    elif node.kind in ("source", "sink") and node.rows_in == count:
        parts = [counted(count, "row")]
    else:
        parts = [f"{node.rows_in:,} → {counted(count, 'row')}"]
    # An approximate node may lose rows that the whole run keeps.
    others = [*node.totals.items(), *(() if node.approximate else node.losses.items())]
    parts += [
        f"{number:,} {_PHRASES.get(what, what)}"
        for what, number in others
        if number and not (node.lookups and what == "unmatched")
    ]
    for lookup in () if node.approximate else node.lookups:
        parts += lookup_phrases(lookup, named=len(node.lookups) > 1)
    if node.kind == "sink" and trace.stop:
        parts.append("but an error stops the run")
    return ", ".join(parts) + caveat(node)


def caveat(node: TracedNode) -> str:
    """What follows each count of a node, unless it is the whole run's."""
    return " (sample, approximate)" if node.approximate else " (sample)" if node.sampled else ""


def firings(rule: TracedRule) -> str:
    verb = {"reshape": "fired on", "cull": "removed", "route": "took"}.get(rule.kind, "kept")
    return f"{verb} {rule.fired:,} of {counted(rule.tested, 'group' if rule.kind == 'cull' else 'row')}"


def first_values(emit: TracedEmit, node: TracedNode) -> str:
    more = any(port.count > _VALUES_SHOWN for port in node.ports)
    return "= " + ", ".join([*map(brief, emit.values[:_VALUES_SHOWN]), *["…"] * more])


def labels(node: TracedNode, preview: Preview) -> Iterator[Label]:
    """The counts of a node, and then what stands inside it."""
    fixture = f", from the fixture {preview.relative(node.fixture)}" if node.fixture else ""
    yield preview.name_span(node.name), summary(node, preview.trace) + fixture, "rows"
    for rule in node.rules:
        yield rule.span, firings(rule) + caveat(node), "rules"
    for emit in node.emits:
        if emit.values:
            yield emit.span, first_values(emit, node), "values"
