"""What an editor shows of a comparison with `HEAD`, and the job that makes it."""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from clinker_engine.analysis.graph import Analysis
from clinker_engine.run.diff.compare import Comparison, NodeChanges, compare_versions
from clinker_engine.run.diff.rows import Changes, RowChange
from clinker_engine.run.diff.versions import changed_files, old_version
from clinker_engine.text.wording import listed, shortened, visible
from clinker_engine.workspace.git import GitError, Revision, repository_of
from clinker_lsp.preview.changes import failure_text, old_and_new, summary
from clinker_lsp.preview.display import bare
from clinker_lsp.preview.hints import Hint, HintKind, placed
from clinker_lsp.preview.report import Json
from clinker_lsp.preview.worker.jobs import Job, OnProgress

_AGAINST = "HEAD"
_KIND: HintKind = "rows"
_LONGEST_PROBLEM = 90
_LONGEST_CELL = 1000


class Compared(NamedTuple):
    report: Json
    hints: list[Hint]
    # A file that changes when `HEAD` does.
    log: Path | None = None


def shown(compared: Compared, *, with_hints: bool) -> Compared:
    return compared if with_hints else compared._replace(hints=[])


def comparison_job(analysis: Analysis, kept: int) -> Job[Compared]:
    return Job.of(analysis, partial(_compare, kept=kept), whole=True)


def pending(problem: str | None = None, *, state: str = "running") -> Json:
    """A report without counts."""
    return {"against": _AGAINST, "state": state, "problem": problem, "summary": None, "nodes": []}


def _compare(analysis: Analysis, job: Job[Any], progress: OnProgress, *, kept: int) -> Compared:
    if not (path := analysis.source.path):
        return _impossible(analysis, "this file was never saved, so it has no old version")
    try:
        revision = Revision(repository_of(path), _AGAINST)
        old, log = old_version(path, job.workspace, revision, analysis), revision.log()
        if not changed_files(old, analysis):
            return Compared(
                pending(state="done") | {"summary": f"nothing is edited since {_AGAINST}"}, [], log
            )
        comparison = compare_versions(
            old, analysis, fixtures=job.fixtures, kept=kept, in_editor=True, progress=progress
        )
    except GitError as error:
        return _impossible(analysis, str(error))
    if comparison.failure:
        return _impossible(analysis, failure_text(comparison.failure, _AGAINST))._replace(log=log)
    nodes = [_node(node, comparison) for node in comparison.nodes if node.differs]
    report = pending(state="done") | {"summary": _verdict(comparison, is_new=not old), "nodes": nodes}
    labels = (
        (
            analysis.span(analysis.by_name[node["name"]].model.name.place),
            f"vs {_AGAINST}: {node['summary']}",
            _KIND,
        )
        for node in nodes
        if node["name"] in analysis.by_name
    )
    return Compared(report, placed(analysis, labels), log)


def _impossible(analysis: Analysis, problem: str) -> Compared:
    first = [analysis.span(node.model.name.place) for node in analysis.nodes[:1]]
    label = f"not compared: {shortened(problem, _LONGEST_PROBLEM)}"
    return Compared(pending(problem, state="stopped"), placed(analysis, ((at, label, _KIND) for at in first)))


def _verdict(comparison: Comparison, *, is_new: bool) -> str:
    if is_new:
        return f"the pipeline is new since {_AGAINST}, so every row counts as added"
    if not comparison.differs:
        return f"no output row differs from {_AGAINST}"
    sinks = [sink.name for sink in comparison.sinks if sink.differs]
    first = f", first at {listed(comparison.first_differs)}" if comparison.first_differs else ""
    return visible(
        f"{listed(sinks) or 'the dead letters'} differ{'s' * (len(sinks) == 1)} from {_AGAINST}{first}"
    )


def _node(node: NodeChanges, comparison: Comparison) -> Json:
    ports = {name: changes for name, changes in node.ports.items() if changes}
    said = (
        f"{visible(name)}: {summary(changes)}" if name else summary(changes)
        for name, changes in ports.items()
    )
    return {
        "name": node.name,
        "summary": "; ".join(said),
        "first": node.name in comparison.first_differs,
        "ports": [_port(name, changes) for name, changes in ports.items()],
    }


def _port(name: str | None, changes: Changes) -> Json:
    columns = [*dict.fromkeys(column for row in changes.rows[::-1] for column in row.new or row.old or ())]
    return {
        "name": name,
        "added": changes.added,
        "removed": changes.removed,
        "changed": changes.changed,
        "columns": dict(changes.columns),
        "summary": summary(changes),
        "headings": list(map(visible, columns)),
        "rows": [_row(row, columns) for row in changes.rows],
    }


def _row(row: RowChange, columns: list[str]) -> Json:
    cells, old = row.new or row.old or {}, row.old or {}
    texts = {name: bare(value, _LONGEST_CELL) for name, value in cells.items()}
    before = {name: bare(old[name], _LONGEST_CELL) for name in row.changed}
    for name in row.changed:
        # Such as the text "1" and the number 1.
        if before[name] == texts[name]:
            before[name], texts[name] = old_and_new(old[name], cells[name])
    return {
        "change": row.kind,
        "texts": [texts.get(name, "") for name in columns],
        "old": [before.get(name) for name in columns],
    }
