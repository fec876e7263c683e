"""What `clinker-lsp test` prints."""

import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Literal, NamedTuple

from clinker_engine.run.coverage.branches import Branch
from clinker_engine.run.trace.model import Trace
from clinker_engine.text.wording import visible
from clinker_lsp.cli.terminal import Location, Paint, shown_path
from clinker_lsp.preview.testing.coverage import Coverage, described, not_taken

_COLOURS = {"- ": "red", "+ ": "green", "~ ": "yellow"}


class Result(NamedTuple):
    folder: Path
    verdict: Literal["ok", "FAILED", "created", "updated"]
    details: Sequence[str] = ()
    # None if the pipeline did not run to its end.
    trace: Trace | None = None
    # For each file of `expected/` that differs: its lines, and those of this run.
    files: Mapping[str, tuple[Sequence[str], Sequence[str]]] = MappingProxyType({})


def print_result(result: Result) -> None:
    paint, colour = Paint(sys.stdout), "red" if result.verdict == "FAILED" else "green"
    print(paint(f"{result.verdict:<7}", colour), visible(shown_path(result.folder)))
    for line in result.details:
        print("  " + paint(visible(line), _COLOURS.get(line[:2])))


def print_totals(results: Sequence[Result], coverage: Coverage | None) -> None:
    if not results:
        print("No tests. `test --update PIPELINE` makes one.")
        return
    if coverage is not None:
        untested = not_taken(coverage)
        for line in branch_lines(untested, "no test takes {}"):
            print(visible(line))
        taken = f"{len(coverage) - len(untested):,} of {len(coverage):,}"
        print(f"Branches taken: {taken} ({int(percent_of(coverage))}%)")
    failed = sum(result.verdict == "FAILED" for result in results)
    print(f"{len(results) - failed} passed, {failed} failed")


def print_json(results: Sequence[Result], coverage: Coverage | None) -> None:
    tests = [
        {
            "folder": shown_path(result.folder),
            "result": result.verdict.lower(),
            "details": result.details,
            "files": [
                {"name": name, "expected": old, "got": new} for name, (old, new) in result.files.items()
            ],
        }
        for result in results
    ]
    branches = [
        {
            "path": shown_path(one.path),
            "start": one.start,
            "end": one.end,
            "text": described(one),
            "taken": taken,
        }
        for one, taken in (coverage or {}).items()
    ]
    print(json.dumps({"tests": tests, "branches": None if coverage is None else branches}, indent=2))


def percent_of(coverage: Coverage) -> float:
    return 100 * sum(coverage.values()) / len(coverage) if coverage else 100


def branch_lines(branches: Sequence[Branch], sentence: str) -> Iterator[str]:
    """`sentence` has `{}` for the branch."""
    for branch in branches:
        place = Location(shown_path(branch.path), *branch.start, *branch.end)
        yield f"{place}: {sentence.format(described(branch))}"
