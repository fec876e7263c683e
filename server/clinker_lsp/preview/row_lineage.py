"""The path of one row: the source lines that it came from, what touched it, and where it ended."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from clinker_engine.run.explain.cells import explain
from clinker_engine.run.explain.entries import Entry
from clinker_engine.run.explain.losses import decision
from clinker_engine.run.following import Followed, ancestors, trace_line, trace_row
from clinker_engine.run.trace.model import (
    Dropped,
    RowId,
    SourceLine,
    Trace,
    TracedNode,
    TracedPort,
    TracedRow,
)
from clinker_engine.run.whole_files import WholeFiles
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
# Past this many, the rows of one port, or the reasons why they are gone, are only counted.
_TOLD_ONE_BY_ONE = 3


def row_lineage(files: WholeFiles, shown: Trace, row: RowId, column: str | None = None) -> Json | None:
    """`row` is numbered as in `shown`, or as in the whole run if that has no nodes. `column` is explained."""
    if not (found := trace_row(files, shown, row)):
        return None
    followed, place = found
    story = _Story(Preview(files.request.analysis, followed.trace), followed, shown, {place: row.row + 1})
    lineage = story.lineage({place}, set())
    if column is None:
        return lineage
    port = followed.trace.nodes[row.node].port(row.port)
    if not (port and any(one.name == column for one in port.columns)):
        return None
    entries = explain(followed.run, place, column)
    return lineage | {"explanation": [_entry(*entry, story.preview) for entry in entries]}


def line_lineage(
    files: WholeFiles, shown: Trace, source: str, line: int, path: str | None = None
) -> Json | None:
    """Where a source reads several files, `path` chooses one; without it, that line of each is followed."""

    def wanted(where: RowId | SourceLine | None) -> bool:
        return (
            isinstance(where, SourceLine)
            and where.line == line
            and path in (None, story.preview.relative(where.path))
        )

    if source not in files.request.analysis.by_name:
        return None
    followed = trace_line(files, shown, source, line)
    story = _Story(Preview(files.request.analysis, followed.trace), followed, shown, {})
    node = followed.trace.nodes[source]
    rows = {found for port in node.ports for found, row in _rows(node, port) if wanted(row.source)}
    lost = {dropped.row for dropped in node.dropped if wanted(dropped.row)}
    return story.lineage(rows, lost) if rows or lost else None


def _entry(depth: int, entry: Entry, preview: Preview) -> Json:
    path, line = preview.relative(entry.where.path), entry.where.line
    return {
        "depth": depth,
        "node": entry.node,
        "name": entry.name,
        "value": None if entry.name is None else brief(entry.value),
        "text": f"read from {path}, line {line}" if entry.is_read else entry.text,
        "path": path,
        "line": line,
        "character": entry.where.character,
        "cell": entry.where.cell,
    }


class _Story(NamedTuple):
    """Tells what a traced run did with some rows."""

    preview: Preview
    followed: Followed
    # What the user has seen, and the numbers that some rows of the traced run have there.
    shown: Trace
    numbers: Mapping[RowId, int]

    def lineage(self, chosen: set[RowId], lost: set[RowId | SourceLine]) -> Json:
        trace = self.preview.trace
        above, below = ancestors(trace, chosen), chosen | lost
        lines = {where for where in lost if isinstance(where, SourceLine)}
        steps, folded = list[Json](), 0
        for node in trace.nodes.values():
            # A step inside a composition is told of the node that calls it.
            caller, _, inner = node.name.partition(".")
            texts: list[tuple[str | None, str]] = []
            for port in node.ports:
                below |= {found for found, row in _rows(node, port) if not below.isdisjoint(row.parents)}
                rows = {found: row for found, row in _rows(node, port) if found in above or found in below}
                lines.update(row.source for row in rows.values() if row.source)
                if node.kind == "aggregate":
                    folded += sum(self._group_size(one) - len(row.parents) for one, row in rows.items())
                if rows and not (node.kind == "composition" and steps and steps[-1]["node"] == caller):
                    texts.append(
                        (port.name, self._told(rows, node, port) + " (approximate)" * node.approximate)
                    )
            texts += ((None, fate) for fate in self._fates(node, [d for d in node.dropped if d.row in below]))
            steps += (
                {"node": caller, "port": None, "text": f"in `{inner}`: {text}"}
                if inner
                else {"node": caller, "port": port, "text": text}
                for port, text in texts
            )
        sources = sorted((where.node, self.preview.relative(where.path) or "", where.line) for where in lines)
        return {
            "sources": [{"node": node, "path": path, "line": line} for node, path, line in sources],
            "folded": folded,
            "steps": steps,
        }

    def _group_size(self, row: RowId) -> int:
        groups = self.followed.run.steps[row.node].notes.groups
        assert groups
        return groups[row.row].size

    def _number(self, found: RowId) -> int | None:
        """The number under which the user has seen a row of a slice."""
        traced = self.preview.trace
        if found in self.numbers:
            return self.numbers[found]
        if traced.slice is self.shown.slice or not traced.nodes[found.node].sampled:
            return found.row + 1
        row, node = traced.row(found), self.shown.nodes.get(found.node)
        port = node.port(found.port) if node else None
        rows = enumerate(port.rows if port else (), 1)
        return next(
            (number for number, one in rows if (one.origin, one.cells) == (row.origin, row.cells)), None
        )

    def _told(self, rows: Mapping[RowId, TracedRow], node: TracedNode, port: TracedPort) -> str:
        if len(rows) > _TOLD_ONE_BY_ONE:
            rules = dict.fromkeys(rule for row in rows.values() for rule in row.rules)
            return counted(len(rows), "row") + (f", touched by {listed(rules)}" if rules else "")
        if node.kind == "sink":
            numbers = map(self._number, rows)
            return "; ".join(f"written as row {number}" if number else "written" for number in numbers)
        events = Counter(self._event(found, node, port) for found in rows)
        return "; ".join(event + f" ({count} rows)" * (count > 1) for event, count in events.items())

    def _event(self, found: RowId, node: TracedNode, port: TracedPort) -> str:
        trace = self.preview.trace
        row = trace.row(found)
        by = f" by {listed(row.rules)}" if row.rules else ""
        if row.source:
            return f"read from line {row.source.line} of {self.preview.relative(row.source.path)}"
        if row.synthesized:
            return f"synthesized{by}"
        if node.kind == "cull":
            return f"removed{by}: {_removal(row, node)}" if port.name else "kept with its group"
        if node.kind == "route":
            return f"routed to `{port.name}`"
        if node.kind == "aggregate":
            size = self._group_size(found)
            some = f", followed by its first {len(row.parents)}" * (0 < len(row.parents) < size)
            return f"one row for a group of {size:,}{some}: {_changes(row, port, trace)}"
        if node.kind == "combine":
            matches = len(row.parents) - 1
            return f"joined with {counted(matches, 'row')}" if matches else "kept without a match"
        if row.changed:
            return f"changed{by}: {_changes(row, port, trace)}"
        return f"matched{by}" if by else "passed on"

    def _fates(self, node: TracedNode, losses: list[Dropped]) -> Iterator[str]:
        """Why each row is gone, with the values that decided."""
        yield from dict.fromkeys(self._fate(node, dropped) for dropped in losses[:_TOLD_ONE_BY_ONE])
        rest = Counter(dropped.reason for dropped in losses[_TOLD_ONE_BY_ONE:])
        yield from (f"{counted(count, 'more row')}: {_FATES.get(why, why)}" for why, count in rest.items())

    def _fate(self, node: TracedNode, dropped: Dropped) -> str:
        detail = dropped.detail
        if decided := decision(self.followed.run, node.name, dropped):
            detail = decided.test + (f", with {assignments(decided.values)}" if decided.values else "")
        return _FATES.get(dropped.reason, dropped.reason) + (f": {detail}" if detail else "")


def _rows(node: TracedNode, port: TracedPort) -> Iterator[tuple[RowId, TracedRow]]:
    return ((RowId(node.name, port.name, number), row) for number, row in enumerate(port.rows))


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


def _removal(row: TracedRow, node: TracedNode) -> str:
    """The values for which a cull's rules removed a row's group."""
    groups = (group for rule in node.rules for group in rule.removed if group.number == row.group)
    return assignments(dict(value for group in groups for value in group.values).items()) or "its group"
