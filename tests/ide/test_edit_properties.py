"""Edits keep what a pipeline does, and mangled text never raises: over the recorded cases.

By default each property takes a seeded sample of them. `make fuzz` takes them all.
"""

import random
import re

import pytest

from clinker_engine.analysis.ignores import ignoring
from clinker_engine.diagnostics.diagnostic import apply_edits
from clinker_engine.run.execute import run_pipeline
from clinker_engine.run.preview import trace_pipeline
from clinker_engine.text.source import Span
from clinker_lsp.ide.actions import actions
from clinker_lsp.ide.fixes import fix_all
from clinker_lsp.ide.names.fragments import fragments
from clinker_lsp.ide.names.occurrences import occurrences
from clinker_lsp.ide.names.symbols import SymbolKind
from clinker_lsp.ide.rename.rename import rename
from clinker_lsp.ide.rename.result import Refusal
from tests.conformance import cases
from tests.ide.support import apply_renaming
from tests.support import analyse_file, command

pytestmark = pytest.mark.hypothesis

PLAIN = [case for case in cases.load() if not case.get("flags") and "run_from" not in case]
WORKING = [case for case in PLAIN if case["kind"] != "invalid" and case["expect"].get("exit", 0) in (0, 2)]
FRESH = "zq"


@pytest.fixture
def holds(tmp_path, fuzzing):
    """Tries a property on a sample of cases. It yields None for each edit that holds, or else a fault."""

    def holds(pool, count, trial):
        verdicts = []
        for number, case in enumerate(pool if fuzzing else random.Random(0).sample(pool, count)):
            path = cases.materialise(case, tmp_path / str(number))
            if analyse_file(path):
                verdicts += [(case["id"], fault) for fault in trial(path, random.Random(case["id"]))]
        assert verdicts
        if faults := [f"{name}: {fault}" for name, fault in verdicts if fault]:
            pytest.fail("\n".join([f"{len(faults)} of {len(verdicts)} edits:", *faults]), pytrace=False)

    return holds


def outcome(analysis):
    """The exit status of a run, and the text of each file that it writes."""
    folder = analysis.source.path.parent / ".out"
    result = run_pipeline(analysis, analysis.workspace, out_dir=folder)
    files = {}
    for path, _ in result.written:
        # A name can hold the hash of the pipeline's text.
        files[re.sub("[0-9a-f]{64}", "HASH", path.name)] = cases.masked(
            path.read_bytes().decode(errors="replace")
        )
        path.unlink()
    return result.status, files


def repeatable_outcome(path):
    """None for a pipeline that does not run, or whose rows hold the time or a random id."""
    analysis = analyse_file(path)
    first = None if analysis.blocking_errors else outcome(analysis)
    return first if first and first[1] and first == outcome(analysis) else None


def test_a_rename_changes_only_the_name_and_the_tests_follow(holds):
    def trial(path, chance):
        if not (before := repeatable_outcome(path)):
            return
        has_test = command("test", "--update", path).status == 0
        for new in (FRESH, _some_word(path, chance), f"{FRESH}2"):
            analysis = analyse_file(path)
            names = [
                one
                for fragment in fragments(analysis)
                for one in occurrences(fragment)
                if one.source.path == path and one.symbol.kind not in (SymbolKind.BUILTIN, SymbolKind.FILE)
            ]
            chosen = chance.choice(names)
            old = chosen.symbol.name
            try:
                apply_renaming(rename(analysis, chosen.span.start, new))
            except Refusal:
                continue
            after = outcome(analyse_file(path))
            if _apart_from(after, old, new) != _apart_from(before, old, new):
                yield f"{chosen.symbol.kind.value} {old} → {new} turns {before} into {after}"
            elif has_test and (result := command("test", path)).status:
                yield f"{chosen.symbol.kind.value} {old} → {new} breaks the test: {result.out}"
                return
            else:
                yield None
            before = after

    holds(WORKING, 40, trial)


def _some_word(path, chance):
    """A name that may well be taken: one from the head of the data, or from the pipeline."""
    heads = [
        text[:80] for name, text in cases.files_in(path.parent).items() if name.endswith(("csv", "json"))
    ]
    return chance.choice(re.findall(r"[A-Za-z]\w+", " ".join(heads) + path.read_text(encoding="utf-8")[-80:]))


def _apart_from(result, old, new):
    status, files = result
    either = "|".join(map(re.escape, sorted([old, new], key=len, reverse=True)))

    def blurred(text):
        text = re.sub(either, "?", text)
        # Dead letters have one column for each name, and can have them in the order of the alphabet.
        return [sorted({"", *line.split(",")}) for line in text.split("\n")] if "cxl_" in text else [[text]]

    return status, sorted((blurred(name), blurred(text)) for name, text in files.items())


def test_safe_fixes_and_ignore_comments_change_no_row(holds):
    def trial(path, chance):
        analysis = analyse_file(path)
        if not (before := repeatable_outcome(path)):
            return
        # A sink whose two names differ writes an empty file. Mending that must change it.
        works = all(found.code.name != "name-mismatch" for found in analysis.diagnostics)
        edited = {"the safe fixes": fix_all(analysis, analysis.workspace)[0]} if works else {}
        # A finding can be anywhere, so besides the real ones, some are made up.
        for found in analysis.diagnostics[:3]:
            made_up = (chance.randrange(len(analysis.source.text)) for _ in range(2))
            for at in (found.at, *(Span(offset, offset) for offset in made_up)):
                fix = ignoring(found.replace(at=at), analysis)
                after = analyse_file(path, apply_edits(analysis.source, fix.edits).text)
                edited[f"ignoring at {at.start}"] = after
                moved = at.shifted(len(after.source.text) - len(analysis.source.text))
                yield None if after.ignores(found.code, moved) else f"nothing is ignored at {at.start}"
        for what, after in edited.items():
            is_same = after is analysis or (not after.blocking_errors and outcome(after) == before)
            yield None if is_same else f"the run differs after {what}:\n{after.source.text}"

    holds([case for case in WORKING if case["kind"] == "trap"], 30, trial)


_WIRING = r"(?m)\buse [^\n]*|\b(?:inputs?|use|removed_to|default|body|header|drive|outputs):[^\n]*"
_DEBRIS = [
    "",
    ".",
    "..",
    " as",
    " as ",
    "*",
    ".*",
    ",",
    "[",
    "{}",
    "[]",
    "null",
    "1",
    '"',
    "(",
    "$",
    "é",
    "\n",
    ".x",
    " ;",
]


def test_mangled_uses_inputs_and_ports_never_raise(holds):
    def trial(path, chance):
        files = [path, *path.parent.rglob("*.cxl"), *path.parent.rglob("*.comp.yaml")]
        texts = {file: file.read_bytes().decode(errors="replace") for file in files}
        places = [(file, found) for file in files for found in re.finditer(_WIRING, texts[file])]
        uses = [place for place in places if place[1][0].startswith("use ")]
        for file, found in chance.choices(places, k=3) + uses * 4 if places else ():
            start = chance.randint(found.start() + 3, found.end())
            end = chance.choice([start, min(start + 1, found.end()), found.end()])
            file.write_bytes((texts[file][:start] + chance.choice(_DEBRIS) + texts[file][end:]).encode())
            for analysis in filter(None, map(analyse_file, {file, path})):
                list(actions(analysis, Span(start, start)))
                if analysis.pipeline:
                    trace_pipeline(analysis, analysis.workspace)
            file.write_bytes(texts[file].encode())
            yield None

    with_modules = [case for case in PLAIN if any(name.endswith(".cxl") for name in case["files"])]
    holds(with_modules + random.Random(0).sample(PLAIN, len(PLAIN) // 3), 60, trial)
