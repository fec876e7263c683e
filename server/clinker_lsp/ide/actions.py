"""Code actions: the quick fixes and rewrites that apply to a selection."""

from collections.abc import Iterator
from enum import Enum, auto

from clinker_engine.analysis.graph import Analysis
from clinker_engine.analysis.ignores import ignoring
from clinker_engine.diagnostics.diagnostic import Diagnostic, Edit, Fix
from clinker_engine.record import Record
from clinker_engine.text.source import Span
from clinker_lsp.ide.fixes import fix_all
from clinker_lsp.ide.infer_schema import schema_from_file


class Purpose(Enum):
    QUICK_FIX = auto()
    REWRITE = auto()
    FIX_ALL = auto()


class Action(Record):
    purpose: Purpose
    fix: Fix[Span]
    diagnostic: Diagnostic[Span] | None = None
    # Whether the editor's "auto fix" should choose it.
    preferred: bool = False


def actions(
    analysis: Analysis, selection: Span, wanted: frozenset[Purpose] = frozenset(Purpose)
) -> Iterator[Action]:
    if Purpose.QUICK_FIX in wanted:
        here = [one for one in analysis.diagnostics if one.at.meets(selection)]
        for one in here:
            for fix in one.fixes:
                yield Action(Purpose.QUICK_FIX, fix, one, fix is one.fixes[0] and not fix.manual)
        yield from (Action(Purpose.QUICK_FIX, ignoring(one, analysis), one) for one in here)
    if Purpose.REWRITE in wanted and (schema := schema_from_file(analysis, selection.start)):
        yield Action(Purpose.REWRITE, schema)
    if Purpose.FIX_ALL in wanted:
        fixed, count = fix_all(analysis, analysis.workspace.copy())
        if count:
            edit = _difference(analysis.source.text, fixed.source.text)
            yield Action(Purpose.FIX_ALL, Fix("Apply every safe fix", (edit,), safe=True))


def _difference(old: str, new: str) -> Edit[Span]:
    """One edit that turns `old` into `new`, from the first line that differs to the last."""
    before, after = old.split("\n"), new.split("\n")
    most = min(len(before), len(after)) - 1
    head = next((n for n in range(most) if before[n] != after[n]), most)
    tail = next((n for n in range(most - head) if before[-n - 1] != after[-n - 1]), most - head)
    start = sum(len(line) + 1 for line in before[:head])
    kept = len("\n".join(before[len(before) - tail :]))
    return Edit(Span(start, len(old) - kept), new[start : len(new) - kept])
