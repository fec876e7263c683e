"""`check` and `run` against the answers recorded from the real Clinker."""

import json
import tomllib
from functools import cache
from pathlib import Path

import jsonschema
import pytest

from clinker_engine.diagnostics.code import Severity
from clinker_engine.diagnostics.diagnostic import apply_edits
from tests.conformance import cases
from tests.support import ROOT, analyse_file, command, plain_yaml

KNOWN_MISSES = tomllib.loads(Path(__file__).with_name("known_misses.toml").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", cases.load(), ids=lambda case: case["id"])
def test_we_agree_with_clinker(case, tmp_path):
    entry = cases.materialise(case, tmp_path)
    verdicts = dict(judge_check(case, entry))
    verdicts.update(judge_fixes(entry))
    if case["kind"] == "run":
        verdicts.update(judge_run(case, entry, tmp_path))
    missed = {measure: evidence for measure, (held, evidence) in verdicts.items() if not held}
    assert missed.keys() == {measure for measure in KNOWN_MISSES if case["id"] in KNOWN_MISSES[measure]}, (
        missed
    )


def test_every_known_miss_names_a_case():
    assert {name for misses in KNOWN_MISSES.values() for name in misses} <= {c["id"] for c in cases.load()}


def judge_check(case, entry):
    expect = case["expect"]
    if expect.get("exit", 0) not in (0, 2):
        return
    result = command("check", "--format", "json", entry)
    found = json.loads(result.out)
    errors = [finding for finding in found if finding["severity"] == "error"]
    assert result.status == bool(errors)
    if case["kind"] == "trap":
        yield "traps", (any(points_at(finding, expect["at"]) for finding in found), found)
    elif case["kind"] == "invalid":
        blamed = found if expect.get("warning_is_enough") else errors
        yield "rejects", (bool(blamed), found)
        if expect.get("at"):
            yield "places", (any(points_at(finding, expect["at"]) for finding in blamed), found)
        if expect.get("code"):
            yield "codes", (any(finding["clinker_code"] == expect["code"] for finding in blamed), found)
    else:
        yield "accepts", (not errors, errors)
        if expect.get("exit") == 0:
            yield "quiet", (not found, found)
        misfits = [error.message for error in pipeline_schema().iter_errors(plain_yaml(entry))]
        yield "schema", (not misfits, misfits)


def judge_fixes(entry):
    """Every fix removes its diagnostic and adds no error."""
    if (before := analyse_file(entry)) is None:
        return
    faults = []
    for diagnostic in before.diagnostics:
        for fix in diagnostic.fixes:
            after = analyse_file(entry, apply_edits(before.source, fix.edits).text)
            if like(diagnostic, after) >= like(diagnostic, before) or errors(after) > errors(before):
                faults.append((fix.title, [remaining.message for remaining in after.diagnostics]))
    yield "fixes", (not faults, faults)


def like(diagnostic, analysis):
    return sum(
        (other.code, other.message) == (diagnostic.code, diagnostic.message) for other in analysis.diagnostics
    )


def errors(analysis):
    return sum(diagnostic.code.severity is Severity.ERROR for diagnostic in analysis.diagnostics)


def judge_run(case, entry, folder):
    expect = case["expect"]
    result = command("run", entry)
    ours, theirs = (
        cases.comparable(files, unordered=expect.get("unordered"))
        for files in (cases.written(case, folder), expect["outputs"])
    )
    yield "runs", ((result.status, ours) == (expect["exit"], theirs), (result, ours, theirs))


def points_at(finding, at):
    """It touches the marked text, and is at most a line longer than it."""
    start, end = [finding["line"], finding["column"]], [finding["end_line"], finding["end_column"]]
    return (
        Path(finding["path"]).name == Path(at["file"]).name
        and start <= at["end"]
        and at["start"] <= end
        and end[0] - start[0] <= at["end"][0] - at["start"][0] + 1
    )


@cache
def pipeline_schema():
    schema = json.loads((ROOT / "schemas/pipeline.schema.json").read_text(encoding="utf-8"))
    return jsonschema.validators.validator_for(schema)(schema)
