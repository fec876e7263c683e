"""Compare what `check` and `run` do with a case's recorded answer. docs/conformance.md has the measures."""

import contextlib
import difflib
import json
import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import jsonschema

from clinker_engine.diagnostics.code import Severity
from clinker_engine.diagnostics.diagnostic import apply_edits
from tests.conformance import cases
from tests.support import ROOT, analyse_file, command, plain_yaml

TRAP_CODES_FILE = Path(__file__).with_name("trap_codes.toml")
TRAP_CODES = tomllib.loads(TRAP_CODES_FILE.read_text(encoding="utf-8"))


class Verdict(NamedTuple):
    measure: str
    held: bool
    evidence: list[str]  # the lines to print if it did not hold


def judge(case, folder):
    entry = cases.materialise(case, folder)
    # A run that fails on purpose may or may not deserve a diagnostic.
    if case["expect"].get("exit", 0) in (0, 2):
        yield from judge_check(case, folder)
    yield from judge_fixes(entry)
    if case["kind"] == "run":
        yield judge_run(case, folder)


def invoke(case, folder, *words):
    start, entry = cases.start_of(case, folder)
    run_from = ["--run-from", "."] if "run_from" in case else []
    with contextlib.chdir(start):
        return command(*words, entry, *case.get("flags", ()), *run_from)


def check(case, folder):
    """The command's result, and its findings: none if it refuses the case's flags."""
    result = invoke(case, folder, "check", "--format", "json")
    return result, json.loads(result.out or "[]")


def judge_check(case, folder):
    expect, (result, found) = case["expect"], check(case, folder)
    errors = [finding for finding in found if finding["severity"] == "error"]
    evidence = [f"`check` ends with {result.status} after {len(errors)} errors", *result.err.splitlines()]
    yield Verdict("status", bool(result.out) and result.status == bool(errors), evidence)

    def verdict(measure, held, wanted):
        line = "found {severity}[{code}] ({clinker_code}) at {path}:{line}:{column}: {message}"
        lines = [line.format_map(finding) for finding in found]
        return Verdict(measure, bool(held), [f"expected {wanted}", *(lines or ["found nothing"])])

    if case["kind"] == "trap":
        code = TRAP_CODES.get(case["id"])
        wanted = f"`{code}` at the marked text" if code else f"this case's code in {TRAP_CODES_FILE.name}"
        yield verdict("traps", code in codes_at(found, expect["at"]), wanted)
    elif case["kind"] == "invalid":
        blamed = found if expect.get("warning_is_enough") else errors
        yield verdict("rejects", blamed, "an error")
        if expect.get("at"):
            yield verdict("places", codes_at(blamed, expect["at"]), "an error at the marked text")
        if code := expect.get("code"):
            yield verdict("codes", code in (finding["clinker_code"] for finding in blamed), code)
    else:
        yield verdict("accepts", not errors, "no error")
        # Random CXL holds true mistakes.
        if expect.get("exit") == 0 and not case["id"].startswith("generated/"):
            yield verdict("quiet", not found, "no error and no warning")
        misfits = [
            error.message for error in pipeline_schema().iter_errors(plain_yaml(folder / case["entry"]))
        ]
        yield Verdict("schema", not misfits, misfits)


def judge_fixes(entry):
    """Every fix removes its diagnostic and adds no error."""
    if (before := analyse_file(entry)) is None:
        return
    faults = []
    for diagnostic in before.diagnostics:
        for fix in diagnostic.fixes:
            after = analyse_file(entry, apply_edits(before.source, fix.edits).text)
            if like(diagnostic, after) >= like(diagnostic, before) or errors(after) > errors(before):
                faults.append(
                    f"after {fix.title!r}: {[remaining.message for remaining in after.diagnostics]}"
                )
    yield Verdict("fixes", not faults, faults)


def like(diagnostic, analysis):
    return sum(
        (other.code, other.message) == (diagnostic.code, diagnostic.message) for other in analysis.diagnostics
    )


def errors(analysis):
    return sum(diagnostic.code.severity is Severity.ERROR for diagnostic in analysis.diagnostics)


def judge_run(case, folder):
    expect, result = case["expect"], invoke(case, folder, "run")
    ours, theirs = (
        cases.comparable(files, unordered=expect.get("unordered"))
        for files in (cases.written(case, folder), expect["outputs"])
    )
    evidence = [f"exit status {result.status}, and Clinker's {expect['exit']}", *result.err.splitlines()]
    for name in sorted(ours.keys() | theirs.keys()):
        before, after = (files.get(name, ["(no such file)"]) for files in (theirs, ours))
        evidence += difflib.unified_diff(before, after, f"Clinker's {name}", f"our {name}", lineterm="")
    return Verdict("runs", (result.status, ours) == (expect["exit"], theirs), evidence)


def codes_at(found, at):
    return [finding["code"] for finding in found if points_at(finding, at)]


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
