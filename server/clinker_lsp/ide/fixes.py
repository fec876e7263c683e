"""Apply every fix of a file at once."""

from collections.abc import Iterable

from clinker_engine.analysis.analyse import analyse
from clinker_engine.analysis.graph import Analysis
from clinker_engine.diagnostics.diagnostic import Diagnostic, Edit, Fix, apply_edits
from clinker_engine.text.source import Span
from clinker_engine.workspace.files import Workspace

# A fix can uncover another mistake, or have to wait for one that it overlaps.
_MOST_ROUNDS = 10


def bulk_fix(diagnostic: Diagnostic[Span], *, unsafe: bool = False) -> Fix[Span] | None:
    """The fix that is applied when nobody chooses one."""
    return next((fix for fix in diagnostic.fixes if fix.safe or (unsafe and not fix.manual)), None)


def fix_edits(diagnostics: Iterable[Diagnostic[Span]], *, unsafe: bool = False) -> list[list[Edit[Span]]]:
    """The edits of each diagnostic's first allowed fix, skipping fixes that touch an earlier one."""
    chosen: list[list[Edit[Span]]] = []
    taken: list[Span] = []
    for diagnostic in diagnostics:
        fix = bulk_fix(diagnostic, unsafe=unsafe)
        if fix and not any(edit.at.meets(span) for edit in fix.edits for span in taken):
            chosen.append(list(fix.edits))
            taken += [edit.at for edit in fix.edits]
    return chosen


def fix_all(analysis: Analysis, workspace: Workspace, *, unsafe: bool = False) -> tuple[Analysis, int]:
    """The analysis of the text once no fix is left, and how many were applied."""
    count = 0
    for _ in range(_MOST_ROUNDS):
        fixes = fix_edits(analysis.diagnostics, unsafe=unsafe)
        if not fixes:
            break
        count += len(fixes)
        analysis = analyse(apply_edits(analysis.source, (edit for fix in fixes for edit in fix)), workspace)
    return analysis, count
