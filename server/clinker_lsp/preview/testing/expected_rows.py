"""The rows of a run, as a fixture test stores them."""

import json
from collections.abc import Collection, Iterable, Mapping
from types import MappingProxyType
from typing import NamedTuple

from clinker_engine.run.trace.model import Dropped, SourceLine, Trace, TracedPort
from clinker_engine.run.trace.recording import RecordedRun, Recording
from clinker_engine.workspace.fixture_tests import DEAD_LETTERS, file_for
from clinker_lsp.preview.display import as_json


class Output(NamedTuple):
    """What one file of `expected/` would hold for a run."""

    # One JSON object a row.
    lines: list[str]
    # None where Clinker's order of the rows is fixed. Otherwise the columns that they are sorted by.
    order: tuple[str, ...] | None = ()
    # Those of the values in each column, which JSON does not all tell apart.
    classes: Mapping[str, Collection[type]] = MappingProxyType({})


def outputs(run: RecordedRun, trace: Trace) -> dict[str, Output]:
    """By the name of the file."""
    sinks = (node for node in trace.nodes.values() if node.kind == "sink")
    found = {sink.name: _output(sink.ports[0], run.exits[sink.name]) for sink in sinks}
    letters = [
        _letter(node.name, dropped, trace)
        for node in trace.nodes.values()
        for dropped in node.dropped
        if dropped.reason in ("dead-lettered", "group conflict")
    ]
    if letters:
        found[DEAD_LETTERS] = Output(_lines(letters))
    return {file_for(name): output for name, output in found.items()}


def _output(port: TracedPort, sink: Recording) -> Output:
    names, rows = [column.name for column in port.columns], [row.cells for row in port.rows]
    sorted_by = tuple(str(key.field) for key in sink.step.node.model.config.sort_order or ())
    return Output(
        _lines(dict(zip(names, map(as_json, row), strict=True)) for row in rows),
        None if _has_fixed_order(sink) else sorted_by,
        {name: {type(row[at]) for row in rows} for at, name in enumerate(names)},
    )


def _has_fixed_order(last: Recording) -> bool:
    """A lookup's order counts only where a join makes a row of each match."""
    moving = {last}
    for node in reversed(last.upstream()):
        if node in moving:
            takes_all = node.step.node.kind == "combine" and node.step.node.model.config.match == "all"
            inputs = range(len(node.feeds)) if takes_all else node.operator.driving
            moving.update(node.feed(input)[0] for input in inputs)
    return all(node.operator.fixes_order for node in moving)


def _lines(rows: Iterable[Mapping[str, object]]) -> list[str]:
    return [json.dumps(row, ensure_ascii=False) for row in rows]


def _letter(node: str, dropped: Dropped, trace: Trace) -> dict[str, object]:
    """Without our message, whose wording may change."""
    if isinstance(dropped.row, SourceLine):
        return {"node": node, "line": dropped.row.line}
    return {"node": node, "row": list(map(as_json, trace.row(dropped.row).cells))}
