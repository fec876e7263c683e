"""`check` and `run` against the answers recorded from the real Clinker."""

import tomllib
from pathlib import Path

import pytest

from tests.conformance import cases
from tests.conformance.judge import TRAP_CODES, judge

KNOWN_MISSES = tomllib.loads(Path(__file__).with_name("known_misses.toml").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", cases.load(), ids=lambda case: case["id"])
def test_we_agree_with_clinker(case, tmp_path):
    if report := failure_report(case, tmp_path):
        pytest.fail(report, pytrace=False)


def test_every_listed_case_exists():
    assert {name for misses in KNOWN_MISSES.values() for name in misses} <= {c["id"] for c in cases.load()}
    assert TRAP_CODES.keys() <= {case["id"] for case in cases.load() if case["kind"] == "trap"}


def test_no_case_quotes_clinker():
    assert [case["id"] for case in cases.load() if case.keys() - cases.KEYS] == []


def test_a_wrong_row_is_shown_with_its_pipeline(tmp_path):
    case = cases.load("transform/")[0]
    outputs = {name: f"{text}one more row\n" for name, text in case["expect"]["outputs"].items()}
    report = failure_report(case | {"expect": case["expect"] | {"outputs": outputs}}, tmp_path)
    assert "\n  -one more row\n" in report
    assert all(line in report for line in case["files"][case["entry"]].split("\n"))


def test_a_trap_fails_on_another_code_at_its_place(tmp_path, monkeypatch):
    case = next(case for case in cases.load() if case["kind"] == "trap")
    monkeypatch.setitem(TRAP_CODES, case["id"], "another-code")
    report = failure_report(case, tmp_path)
    assert "expected `another-code`" in report
    assert "^ marked" in report


def failure_report(case, folder):
    """Where we differ from the case other than as known_misses.toml says, with the case. Empty if nowhere."""
    missed = {verdict.measure: verdict.evidence for verdict in judge(case, folder) if not verdict.held}
    known = {measure for measure, misses in KNOWN_MISSES.items() if case["id"] in misses}
    if missed.keys() == known:
        return ""
    lines = [f"{case['id']}: {case['why']}", f"its files are in {folder}", *listing(case), ""]
    for measure in sorted(missed.keys() - known):
        lines += [f"`{measure}` does not hold:", *(f"  {line}" for line in missed[measure])]
    lines += [
        f"`{measure}` holds: remove the case from known_misses.toml" for measure in known - missed.keys()
    ]
    # A carriage return, or a byte that is not UTF-8, may be the very difference.
    return "\n".join("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in lines)


def listing(case):
    """The numbered lines of the pipeline and of the file to blame, with the marked text underlined."""
    at = case["expect"].get("at")
    for name in dict.fromkeys([case["entry"], *([at["file"]] if at else [])]):
        yield from ("", " ".join([name, *case.get("flags", ())]) if name == case["entry"] else name)
        for number, line in enumerate(case["files"].get(name, "").removesuffix("\n").split("\n"), 1):
            yield f"{number:4} | {line}"
            if at and (at["file"], at["start"][0]) == (name, number):
                start, end = at["start"][1], at["end"][1] if at["end"][0] == number else len(line) + 1
                yield f"     | {' ' * (start - 1)}{'^' * max(end - start, 1)} marked"
