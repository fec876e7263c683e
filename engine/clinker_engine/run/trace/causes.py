"""One fault of a file, such as its delimiter, stands in for all the cells that fail by it."""

from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from clinker_engine.analysis.checks.data.contents import causes
from clinker_engine.analysis.graph import Analysis
from clinker_engine.analysis.node import Problem
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.formats.options import ReadOptions
from clinker_engine.formats.sampling import head_of, sample_of
from clinker_engine.run.trace.model import RunEvent
from clinker_engine.text.source import Span


def by_cause(
    findings: Iterable[RunEvent], read_options: Mapping[str, ReadOptions], analysis: Analysis
) -> tuple[tuple[RunEvent, ...], tuple[Diagnostic[Span], ...]]:
    """The findings that no such fault explains, and the faults. `read_options` are by source."""

    @cache
    def causes_in(node: str, path: Path) -> list[tuple[Problem, tuple[str, ...]]]:
        head = head_of(path, analysis.workspace)
        return list(causes(analysis.by_name[node], head, read_options[node], analysis)) if head else []

    @cache
    def lines_checked(node: str, path: Path) -> set[int]:
        head = head_of(path, analysis.workspace)
        return set(sample_of(head, read_options[node]).lines) if head else set()

    rest, found = [], dict[Problem, None]()
    for finding in findings:
        failure = finding.failure
        known = causes_in(failure.node, failure.file) if failure.node in read_options and failure.file else ()
        if fitting := [cause for cause, columns in known if not columns or failure.column in columns]:
            found.setdefault(fitting[0])
        elif finding.kind == "cell" and not finding.more and failure.node in read_options and failure.file:
            rest.append(finding.replace(in_head=failure.line in lines_checked(failure.node, failure.file)))
        else:
            rest.append(finding)
    return tuple(rest), tuple(cause.moved(analysis.span) for cause in found)
