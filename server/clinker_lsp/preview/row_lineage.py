"""The path of one row: the source lines that it came from, what touched it, and where it ended."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from clinker_engine.run.preview import trace_line, trace_row
from clinker_engine.run.trace.model import (
    Dropped,
    RowId,
    SourceLine,
    Trace,
    TracedNode,
    TracedPort,
    TracedRow,
)
from clinker_engine.text.wording import counted, listed
from clinker_lsp.preview.display import assignments, brief
from clinker_lsp.preview.model import Preview
from clinker_lsp.preview.report import Json

_FATES = {
    "filtered": "filtered out",
    "duplicate": "dropped as a repeat",
    "unmatched": "dropped, as nothing matches it",
    "group conflict": "lost with its group",
    "held back": "not followed further, as too many other rows decide what becomes of it here",
}


def row_lineage(preview: Preview, row: RowId) -> Json | None:
    """`row` is numbered as in the preview, whether that is a sample or a pass."""
    if not (found := trace_row(preview.analysis, preview.trace, row)):
        return None
    trace, traced_row = found
    numbers = _Numbers(preview.trace, trace, {traced_row: row.row + 1})
    return _lineage(preview.replace(trace=trace), {traced_row}, set(), numbers)


def line_lineage(preview: Preview, source: str, line: int, path: str | None = None) -> Json | None:
    """Where a source reads several files, `path` chooses one; without it, that line of each is followed."""

    def wanted(where: RowId | SourceLine | None) -> bool:
        return (
            isinstance(where, SourceLine)
            and where.line == line
            and path in (None, preview.relative(where.path))
        )

    if source not in preview.trace.nodes:
        return None
    trace = trace_line(preview.analysis, preview.trace, source, line)
    node, numbers = trace.nodes[source], _Numbers(preview.trace, trace, {})
    rows = {found for port in node.ports for found, row in _rows(node, port) if wanted(row.source)}
    lost = {dropped.row for dropped in node.dropped if wanted(dropped.row)}
    return _lineage(preview.replace(trace=trace), rows, lost, numbers) if rows or lost else None


class _Numbers(NamedTuple):
    """Finds the number under which the user has seen a row of a slice."""

    shown: Trace
    traced: Trace
    known: Mapping[RowId, int]

    def of(self, found: RowId) -> int | None:
        if found in self.known:
            return self.known[found]
        if self.traced.slice is self.shown.slice or not self.traced.nodes[found.node].sampled:
            return found.row + 1
        row, port = self.traced.row(found), self.shown.nodes[found.node].port(found.port)
        rows = enumerate(port.rows if port else (), 1)
        return next(
            (number for number, one in rows if (one.origin, one.cells) == (row.origin, row.cells)), None
        )


def _lineage(preview: Preview, chosen: set[RowId], lost: set[RowId | SourceLine], numbers: _Numbers) -> Json:
    trace = preview.trace
    ancestors = _ancestors(trace, chosen)
    followed = chosen | lost
    lines = {where for where in lost if isinstance(where, SourceLine)}
    steps = []
    for node in trace.nodes.values():
        for port in node.ports:
            followed |= {found for found, row in _rows(node, port) if not followed.isdisjoint(row.parents)}
            rows = {found: row for found, row in _rows(node, port) if found in ancestors or found in followed}
            lines.update(row.source for row in rows.values() if row.source)
            if rows:
                text = _told(rows, node, port, preview, numbers) + " (approximate)" * node.approximate
                steps.append({"node": node.name, "port": port.name, "text": text})
        fates = (_fate(dropped) for dropped in node.dropped if dropped.row in followed)
        steps += [{"node": node.name, "port": None, "text": fate} for fate in dict.fromkeys(fates)]
    sources = sorted((where.node, preview.relative(where.path) or "", where.line) for where in lines)
    return {
        "sources": [{"node": node, "path": path, "line": line} for node, path, line in sources],
        "steps": steps,
    }


def _rows(node: TracedNode, port: TracedPort) -> Iterator[tuple[RowId, TracedRow]]:
    return ((RowId(node.name, port.name, number), row) for number, row in enumerate(port.rows))


def _ancestors(trace: Trace, rows: set[RowId]) -> set[RowId]:
    found, waiting = set(rows), list(rows)
    while waiting:
        parents = set(trace.row(waiting.pop()).parents) - found
        found |= parents
        waiting += parents
    return found


def _told(
    rows: Mapping[RowId, TracedRow], node: TracedNode, port: TracedPort, preview: Preview, numbers: _Numbers
) -> str:
    if len(rows) <= 3 and node.kind == "sink":
        return "; ".join(
            f"written as row {number}" if number else "written" for number in map(numbers.of, rows)
        )
    if len(rows) <= 3:
        return "; ".join(_event(row, node, port, preview) for row in rows.values())
    rules = dict.fromkeys(rule for row in rows.values() for rule in row.rules)
    return counted(len(rows), "row") + (f", touched by {listed(rules)}" if rules else "")


def _event(row: TracedRow, node: TracedNode, port: TracedPort, preview: Preview) -> str:
    by = f" by {listed(row.rules)}" if row.rules else ""
    if row.source:
        return f"read from line {row.source.line} of {preview.relative(row.source.path)}"
    if row.synthesized:
        return f"synthesized{by}"
    if node.kind == "cull":
        return f"removed with its group{by}" if port.name else "kept with its group"
    if node.kind == "route":
        return f"routed to `{port.name}`"
    if node.kind == "aggregate":
        return f"one row for a group of {len(row.parents):,}: {_changes(row, port, preview.trace)}"
    if node.kind == "combine":
        return (
            f"joined with {counted(len(row.parents) - 1, 'row')}"
            if row.parents[1:]
            else "kept without a match"
        )
    if row.changed:
        return f"changed{by}: {_changes(row, port, preview.trace)}"
    return f"matched{by}" if by else "passed on"


def _changes(row: TracedRow, port: TracedPort, trace: Trace) -> str:
    now = [(port.columns[index].name, row.cells[index]) for index in row.changed or range(len(row.cells))]
    if len(row.parents) != 1 or not (above := trace.nodes[row.parents[0].node].port(row.parents[0].port)):
        return assignments(now)
    before = dict(
        zip((column.name for column in above.columns), trace.row(row.parents[0]).cells, strict=True)
    )
    return ", ".join(
        f"{name} {brief(before[name])} → {brief(value)}"
        if name in before and before[name] != value
        else assignments([(name, value)])
        for name, value in now
    )


def _fate(dropped: Dropped) -> str:
    return _FATES.get(dropped.reason, dropped.reason) + (f": {dropped.detail}" if dropped.detail else "")
