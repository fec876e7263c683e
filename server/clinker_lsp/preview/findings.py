"""What the run shows to be wrong, or odd."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from clinker_engine.diagnostics.code import Code
from clinker_engine.diagnostics.codes import preview as codes
from clinker_engine.diagnostics.codes.data import CELL_MISFIT
from clinker_engine.diagnostics.diagnostic import AffectedRow, Diagnostic, Elsewhere
from clinker_engine.run.trace.model import RunEvent, TracedNode
from clinker_engine.text.source import Span
from clinker_engine.text.wording import counted
from clinker_lsp.preview.display import assignments
from clinker_lsp.preview.model import Preview
from clinker_lsp.preview.testing.coverage import coverage_of, not_taken

_CODES = {"cell": codes.BAD_CELL, "evaluation": codes.FAILED_ROW, "conflict": codes.CONFLICT_IN_GROUP}
_LINES_NAMED = 10


def findings(preview: Preview) -> list[Diagnostic[Span]]:
    """One for each place in the pipeline, however many rows fail there."""
    by_place: dict[tuple[Code, Span], list[RunEvent]] = defaultdict(list)
    for finding in preview.trace.findings:
        failure = finding.failure
        span = failure.span or (preview.name_span(failure.node) if failure.node else Span(0, 0))
        by_place[_CODES.get(finding.kind, codes.RUN_PROBLEM), span].append(finding)
    found = [_gathered(code, span, alike, preview) for (code, span), alike in by_place.items()]
    found += [Diagnostic(cause.code, cause.at, cause.message) for cause in preview.trace.causes]
    for node in preview.trace.nodes.values():
        found += (oddity.replace(nodes=(node.name,)) for oddity in _oddities(node, preview))
    found += _arms_never_taken(preview)
    kept = [finding for finding in found if not preview.analysis.ignores(finding.code, finding.at)]
    return sorted(kept, key=lambda finding: finding.at)


def new_findings(preview: Preview) -> list[Diagnostic[Span]]:
    """The findings that say more than the analysis has, which reads the head of each file too."""
    static = preview.analysis.diagnostics
    said = {(one.code, one.message) for one in static}
    places = (related.at for one in static for related in one.related)
    lines = {
        (at.source.path, at.source.position(at.span.start).line + 1)
        for at in places
        if isinstance(at, Elsewhere)
    }

    def is_known(finding: Diagnostic[Span]) -> bool:
        is_data = finding.code in (codes.BAD_CELL, codes.RUN_PROBLEM) and bool(finding.rows)
        on_known_lines = is_data and all((one.path, one.line) in lines for one in finding.rows)
        return on_known_lines or (finding.code, finding.message) in said

    # The analysis names only the first of the bad cells that it has found in a file, and counts the rest.
    misfits = (related.at for one in static if one.code is CELL_MISFIT for related in one.related)
    files = {at.source.path for at in misfits if isinstance(at, Elsewhere)}
    trace = preview.trace
    rest = tuple(event for event in trace.findings if not (event.in_head and event.failure.file in files))
    return [
        finding
        for finding in findings(preview.replace(trace=trace.replace(findings=rest)))
        if not is_known(finding)
    ]


def _gathered(code: Code, span: Span, alike: Sequence[RunEvent], preview: Preview) -> Diagnostic[Span]:
    first, *others = rows = [_affected_row(finding) for finding in alike]
    message = first.message
    if first.line:
        message = f"line {first.line} of `{preview.relative(first.path)}`: {message}"
    if more := len(others) + sum(finding.more for finding in alike):
        lines = [str(other.line) for other in others[:_LINES_NAMED] if other.line]
        where = f" (line{'s' * (more > 1)} {', '.join(lines)}{', …' * (more > _LINES_NAMED)})"
        message += f"; so {'do' if more > 1 else 'does'} {counted(more, 'more row')}" + where * bool(lines)
    if any(finding.stops_run for finding in alike):
        message += "; this ends the run, and nothing is written"
    nodes = tuple(dict.fromkeys(finding.failure.node for finding in alike if finding.failure.node))
    return Diagnostic(code, span, message, rows=tuple(rows), nodes=nodes)


def _affected_row(finding: RunEvent) -> AffectedRow:
    failure = finding.failure
    row = f" (the row has {assignments(finding.cells)})" if finding.cells and finding.kind != "cell" else ""
    return AffectedRow(failure.file, failure.line, failure.message + row, failure.cell)


def _arms_never_taken(preview: Preview) -> Iterator[Diagnostic[Span]]:
    """Not those in compositions and modules, which other pipelines may take."""
    nodes = preview.trace.nodes.values()
    unsure = {branch for node in nodes if node.sampled or not node.rows_in for branch in node.branches}
    arms = [
        branch.span
        for branch in not_taken(coverage_of([preview.trace]))
        if branch.kind in ("then", "else", "arm")
        and branch.path == preview.analysis.source.path
        and branch not in unsure
    ]
    for arm in arms:
        if not any(outer != arm and outer.start <= arm.start and arm.end <= outer.end for outer in arms):
            yield Diagnostic(codes.NEVER_TAKEN, arm, "no row takes this arm in the preview")


def _oddities(node: TracedNode, preview: Preview) -> Iterator[Diagnostic[Span]]:
    """Only where all rows were seen: the rest of a file may hold what a sample lacks."""
    if node.problem or node.sampled:
        return
    has_rows = any(port.count for port in node.ports)
    has_failures = "dead-lettered" in node.losses or "failed" in node.losses
    if not (has_rows or has_failures) and (node.rows_in or not node.inputs):
        yield Diagnostic(
            codes.NO_ROWS, preview.name_span(node.name), f"no row leaves `{node.name}` in the preview"
        )
    for rule in node.rules:
        if rule.tested and not rule.fired and rule.kind in ("reshape", "cull", "route"):
            yield Diagnostic(codes.NEVER_FIRES, rule.span, f"`{rule.name}` never fires in the preview")
    definitions = preview.analysis.by_name[node.name].definitions
    for column in node.only_nulls if has_rows else ():
        message = f"`{column}` is null in every row in the preview"
        yield Diagnostic(codes.ONLY_NULLS, preview.span(definitions[column]), message)
