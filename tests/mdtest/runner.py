"""Runs one Markdown case."""

import difflib

import pytest

from clinker_engine.diagnostics.diagnostic import apply_edits
from clinker_engine.run.preview import trace_pipeline
from clinker_engine.workspace.invocation import Invocation
from clinker_lsp.cli.inputs import named
from clinker_lsp.cli.usage import Flags
from clinker_lsp.preview.findings import new_findings
from clinker_lsp.preview.model import Preview
from tests.support import analyse_file, assert_marks, assert_same, split_marks, write_files


def run_case(case, folder):
    try:
        _check(case, folder)
    except AssertionError as failure:
        raise pytest.fail.Exception(f"{case.markdown}:{case.line}: {failure}", pytrace=False) from None


def diagnose(case, path):
    """The file's text, and all that a user is told about it."""
    analysis = analyse_file(path, root=path.parents[case.name.count("/")])
    if not analysis:
        unreadable = named(path, Flags((), Invocation()).workspace(path))
        return unreadable.source, unreadable.diagnostics
    found = list(analysis.diagnostics)
    if "preview" in case.options:
        found += new_findings(Preview(analysis, trace_pipeline(analysis, analysis.workspace)))
    return analysis.source, found


def changed_lines(before, after, depth):
    lines = list(difflib.unified_diff(before.splitlines(), after.splitlines(), n=0, lineterm=""))[2:]
    return [line[0] + line[1:].removeprefix(" " * depth) for line in lines if not line.startswith("@@")]


def _check(case, folder):
    write_files(folder, case.folder())
    path = folder / case.name
    source, found = diagnose(case, path)
    found = assert_marks(source, found, split_marks(case.text)[1])

    fixable = next((one for one in found if one.fixes), None)
    fixed = apply_edits(source, fixable.fixes[0].edits) if fixable else source
    assert_same(
        case.fix,
        changed_lines(source.text, fixed.text, case.depth),
        f"fix in\n\n{case.text}\nIts `diff` fence",
    )
    if fixable:
        write_files(folder, {case.name: fixed.text})
        # A fix may lead on to advice of another kind, such as how to convert a column that is now text.
        codes = {one.code for one in found}
        left = [one for one in diagnose(case, path)[1] if one.code in codes or one.code.severity.serious]
        if len(left) >= len(found):
            messages = "".join(f"\n{one.code.name}: {one.message}" for one in left)
            raise AssertionError(f"the fix does not mend the mistake:\n{fixed.text}{messages}")
