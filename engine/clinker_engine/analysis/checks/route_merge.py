"""The branches of a route, and the inputs of a merge."""

from collections.abc import Iterator

from clinker_engine.analysis.columns import CORRELATION, RESHAPE_MARKS, Columns
from clinker_engine.analysis.edges import MAIN_PORT, split
from clinker_engine.analysis.node import Input, Node, Problem
from clinker_engine.config.model.nodes import MergeNode, RouteNode
from clinker_engine.config.tree import Place
from clinker_engine.cxl.satisfiability import cases_of
from clinker_engine.diagnostics.codes import graph as codes
from clinker_engine.diagnostics.codes.columns import MERGE_MISMATCH, MERGE_WIDENING
from clinker_engine.diagnostics.diagnostic import Diagnostic, Related
from clinker_engine.text.wording import listed


def check_default(node: Node[RouteNode]) -> Iterator[Problem]:
    default = node.model.config.default
    if default.known and default in node.model.config.conditions:
        message = (
            f"`{default}` is a condition too, so rows that match nothing land among its rows; "
            "rename the default"
        )
        yield Diagnostic(codes.DEFAULT_IS_BRANCH, default.place, message)


def check_shadowed(node: Node[RouteNode]) -> Iterator[Problem]:
    config, tests = node.model.config, node.expressions
    is_exclusive = config.mode == "exclusive" and "mode" not in config.broken
    cases = is_exclusive and all(test.sound for test in tests) and cases_of([test.checked for test in tests])
    if not cases:
        return
    branches = list(zip(config.conditions, cases.meeting, strict=True))
    taken = 0
    for index, (name, rows) in enumerate(branches):
        if rows and not rows & ~taken:
            covering = [other for other, theirs in branches[:index] if not rows & ~theirs][:1]
            takers = covering or [other for other, theirs in branches[:index] if rows & theirs]
            message = (
                f"`{name}` stays empty: every row that it would take goes to {listed(takers, 'or')} first; "
                "move it up, or set `mode: inclusive`"
            )
            related = tuple(Related[Place](other.place, "takes the rows") for other in takers[:3])
            yield Diagnostic(codes.SHADOWED_BRANCH, name.place, message, related=related)
        taken |= rows


def check_repeated_inputs(node: Node[MergeNode]) -> Iterator[Problem]:
    seen: dict[tuple[str | None, str | None], Input] = {}
    for edge in node.inputs:
        if edge.node and (edge.port or split(edge.reference)[1] in ("", MAIN_PORT)):
            first = seen.setdefault((edge.node, edge.port), edge)
            if first is not edge:
                message = f"`{edge.reference}` is listed twice, so each of its rows comes out twice"
                related = (Related[Place](first.reference.place, "first listed here"),)
                yield Diagnostic(codes.REPEATED_INPUT, edge.reference.place, message, related=related)


def check_merged_columns(node: Node[MergeNode]) -> Iterator[Problem]:
    known = [edge for edge in node.inputs if edge.columns.complete]
    for first, edge in ((known[0], edge) for edge in known if edge.columns is not known[0].columns):
        if edge.columns.widened != first.columns.widened:
            wide, narrow = (edge, first) if edge.columns.widened else (first, edge)
            message = (
                f"`{wide.reference}` carries undeclared columns along and `{narrow.reference}` does not; "
                "give their sources the same `on_unmapped`"
            )
            yield Diagnostic(MERGE_WIDENING, edge.reference.place, message, "E315")
        elif difference := layout_difference(edge.columns, first.columns, f"`{first.reference}`"):
            advice = (
                hidden_layout_advice(edge.columns, first.columns)
                or "a merge needs the same columns throughout"
            )
            message = f"`{edge.reference}` {difference}, so the run fails; {advice}"
            related = (Related[Place](first.reference.place, "the merge takes its columns from here"),)
            yield Diagnostic(MERGE_MISMATCH, edge.reference.place, message, related=related)


def layout_difference(ours: Columns, theirs: Columns, them: str) -> str | None:
    """How `ours` differ from `theirs`, as the rest of a sentence. None if they do not."""
    if ours.layout == theirs.layout:
        return None
    extra, missing = (
        [name for name in one if name not in other] for one, other in ((ours, theirs), (theirs, ours))
    )
    if extra and missing:
        return f"has {listed(extra)} where {them} has {listed(missing)}"
    if extra:
        return f"has {listed(extra)}, which {them} lacks"
    if missing:
        return f"lacks {listed(missing)}, which {them} has"
    if list(ours) != list(theirs):
        return f"has its columns in the order {listed(ours)}, but {them} in the order {listed(theirs)}"
    hidden = ours.system_columns.keys() ^ theirs.system_columns.keys()
    if RESHAPE_MARKS[0] in hidden:
        return f"differs from {them} in the hidden columns that a reshape adds"
    if any(name.startswith(CORRELATION) for name in hidden):
        return f"differs from {them} in the hidden columns that a `correlation_key` adds"
    if hidden:
        return f"differs from {them} in the hidden columns of a source, which an aggregate or a combine drops"
    names = listed(_emitted_in_one(ours, theirs))
    return f"differs from {them} in where {names} stands: Clinker keeps emitted columns apart from a source's"


def hidden_layout_advice(ours: Columns, theirs: Columns) -> str | None:
    """What to do where the declared columns agree, and Clinker's hidden ones do not."""
    if list(ours) != list(theirs):
        return None
    hidden = ours.system_columns.keys() ^ theirs.system_columns.keys()
    if not hidden:
        names = listed(_emitted_in_one(ours, theirs))
        return f"declare {names} as nullable in the source's `schema`, so that the `emit` only fills it in"
    if RESHAPE_MARKS[0] in hidden:
        return "move the reshape below this node"
    if any(name.startswith(CORRELATION) for name in hidden):
        return "the `correlation_key` must be the same on both sides, or on neither"
    return "move the aggregate or the combine below this node"


def _emitted_in_one(ours: Columns, theirs: Columns) -> list[str]:
    """The columns that stand before a hidden one on one side, and after it on the other."""
    places = [
        place
        for name, position in ours.system_columns.items()
        if position != theirs.system_columns[name]
        for place in (position, theirs.system_columns[name])
    ]
    return list(ours)[min(places, default=0) : max(places, default=len(ours))]
