"""Code actions: the quick fixes and rewrites that apply to a selection."""

from collections.abc import Iterator
from enum import Enum, auto

from clinker_engine.analysis.graph import Analysis
from clinker_engine.analysis.ignores import ignoring
from clinker_engine.diagnostics.diagnostic import Diagnostic, Edit, Fix
from clinker_engine.formats.inference.model import CannotInfer
from clinker_engine.record import Record
from clinker_engine.text.source import Span
from clinker_lsp.ide.fixes import fix_all
from clinker_lsp.ide.infer_schema import SchemaJob, schema_job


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
    # Why it cannot be taken. Its fix then has no edits.
    refusal: str | None = None
    # Whether its edits are left to `SchemaJob.fix`, once the user has chosen it.
    deferred: bool = False


def actions(
    analysis: Analysis,
    selection: Span,
    wanted: frozenset[Purpose] = frozenset(Purpose),
    *,
    defer: bool = False,
) -> Iterator[Action]:
    """With `defer`, the schema of a long file is left for later. Without it, only the file's head is read."""
    job = schema_job(analysis, selection.start)
    # For a source without a schema, writing one is the fix.
    if job and job.is_blank and not wanted.isdisjoint({Purpose.QUICK_FIX, Purpose.REWRITE}):
        yield from _schema(job, Purpose.QUICK_FIX if Purpose.QUICK_FIX in wanted else Purpose.REWRITE, defer)
    if Purpose.QUICK_FIX in wanted:
        here = [one for one in analysis.diagnostics if one.at.meets(selection)]
        for one in here:
            for fix in one.fixes:
                yield Action(Purpose.QUICK_FIX, fix, one, fix is one.fixes[0] and not fix.manual)
        yield from (Action(Purpose.QUICK_FIX, ignoring(one, analysis), one) for one in here)
    if Purpose.REWRITE in wanted and job and not job.is_blank:
        yield from _schema(job, Purpose.REWRITE, defer)
    if Purpose.FIX_ALL in wanted:
        fixed, count = fix_all(analysis, analysis.workspace.copy())
        if count:
            edit = _difference(analysis.source.text, fixed.source.text)
            yield Action(Purpose.FIX_ALL, Fix("Apply every safe fix", (edit,), safe=True))


def _schema(job: SchemaJob, purpose: Purpose, defer: bool) -> Iterator[Action]:
    try:
        if defer and not job.head.whole:
            yield Action(purpose, Fix(job.title, ()), preferred=job.is_blank, deferred=True)
        elif fix := job.fix():
            yield Action(purpose, fix, preferred=job.is_blank)
    except CannotInfer as reason:
        title = f"No schema can be written from `{job.head.path.name}`: {reason}"
        yield Action(purpose, Fix(title, ()), refusal=str(reason))


def _difference(old: str, new: str) -> Edit[Span]:
    """One edit that turns `old` into `new`, from the first line that differs to the last."""
    before, after = old.split("\n"), new.split("\n")
    most = min(len(before), len(after)) - 1
    head = next((n for n in range(most) if before[n] != after[n]), most)
    tail = next((n for n in range(most - head) if before[-n - 1] != after[-n - 1]), most - head)
    start = sum(len(line) + 1 for line in before[:head])
    kept = len("\n".join(before[len(before) - tail :]))
    return Edit(Span(start, len(old) - kept), new[start : len(new) - kept])
