"""The rows of a run, as a fixture test stores them."""

import json
from collections.abc import Iterator

from clinker_engine.run.trace.model import Dropped, SourceLine, Trace, TracedPort
from clinker_engine.workspace.fixture_tests import DEAD_LETTERS, file_for
from clinker_lsp.preview.display import as_json


def results(trace: Trace) -> dict[str, list[str]]:
    """What `expected/` would hold for this run: one JSON object a row."""
    rows = {node.name: list(_objects(node.ports[0])) for node in trace.nodes.values() if node.kind == "sink"}
    letters = [
        _letter(node.name, dropped, trace)
        for node in trace.nodes.values()
        for dropped in node.dropped
        if dropped.reason in ("dead-lettered", "group conflict")
    ]
    if letters:
        rows[DEAD_LETTERS] = letters
    return {file_for(name): [json.dumps(row, ensure_ascii=False) for row in rows[name]] for name in rows}


def _objects(port: TracedPort) -> Iterator[dict[str, object]]:
    names = [column.name for column in port.columns]
    return (dict(zip(names, map(as_json, row.cells), strict=True)) for row in port.rows)


def _letter(node: str, dropped: Dropped, trace: Trace) -> dict[str, object]:
    """Without our message, whose wording may change."""
    if isinstance(dropped.row, SourceLine):
        return {"node": node, "line": dropped.row.line}
    return {"node": node, "row": list(map(as_json, trace.row(dropped.row).cells))}
