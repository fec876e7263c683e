"""Record the answers of a real `clinker` binary.

python -m tests.conformance.record add GROUP/NAME FOLDER --why "What it shows."
python -m tests.conformance.record again [PREFIX]
python -m tests.conformance.record copy FILE...
"""

import argparse
import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.conformance import cases, judge


def answered(case, clinker):
    """The case with the binary's answer. `at` and `unordered` are the author's judgement, and stay."""
    judgement = {key: case["expect"][key] for key in ("at", "warning_is_enough") if key in case["expect"]}
    with tempfile.TemporaryDirectory() as scratch:
        cases.materialise(case, Path(scratch))
        start, entry = cases.start_of(case, Path(scratch))

        def run(*flags):
            words = [clinker, "run", *flags, entry, *case.get("flags", ())]
            return subprocess.run(words, cwd=start, capture_output=True, errors="replace", timeout=120)

        dry = run("--dry-run")
        if dry.returncode:
            code = re.search(r"\bE\d\d[\dA-Z][a-z]?\b", dry.stdout + dry.stderr)
            return case | {"kind": "invalid", "expect": judgement | {"code": code and code[0]}}
        if case["kind"] != "run":
            kind = "trap" if case["kind"] == "trap" else "valid"
            return case | {"kind": kind, "expect": judgement if kind == "trap" else {}}
        # Clinker makes no folders.
        for output in case["expect"].get("outputs", ()):
            Path(scratch, output).parent.mkdir(parents=True, exist_ok=True)
        status, unordered = run().returncode, case["expect"].get("unordered", False)
        outputs, known = cases.written(case, Path(scratch)), case["expect"].get("outputs", {})
        if cases.comparable(outputs, unordered=unordered) == cases.comparable(known, unordered=unordered):
            outputs = known
        return case | {"expect": {"exit": status, "outputs": outputs, "unordered": unordered}}


def store(case, folder):
    book = folder / f"{case['id'].split('/')[0]}.jsonl"
    stored = [json.loads(line) for line in book.read_bytes().splitlines()] if book.exists() else []
    by_id = {other["id"]: other for other in [*stored, case]}
    book.write_text("".join(f"{json.dumps(other)}\n" for other in by_id.values()), newline="")
    if case["kind"] == "trap" and case["id"] not in judge.TRAP_CODES and folder == cases.FOLDER:
        name_trap(case)


def name_trap(case):
    """List the code that `check` gives at the marked text today, for the author to review."""
    with tempfile.TemporaryDirectory() as scratch:
        cases.materialise(case, Path(scratch))
        _, found = judge.check(case, Path(scratch))
    codes = judge.codes_at(found, case["expect"]["at"])
    print(f"{case['id']}: {', '.join(codes) or 'we report nothing at the marked text'}")
    if codes:
        with judge.TRAP_CODES_FILE.open("a", encoding="utf-8") as file:
            file.write(f'"{case["id"]}" = "{codes[0]}"\n')


def copy(books, folder):
    for book in books:
        for case in map(json.loads, book.read_bytes().splitlines()):
            store({key: value for key, value in case.items() if key in cases.KEYS}, folder)


def new_case(arguments):
    expect = {"unordered": arguments.unordered}
    if arguments.at:
        name, *numbers = arguments.at
        line, column, end_line, end_column = map(int, numbers)
        expect["at"] = {"file": name, "start": [line, column], "end": [end_line, end_column]}
    named = {key: getattr(arguments, key) for key in ("entry", "id", "kind", "why")}
    if arguments.flags:
        named["flags"] = shlex.split(arguments.flags)
    if arguments.run_from:
        named["run_from"] = arguments.run_from
    return named | {"files": cases.files_in(arguments.folder), "expect": expect}


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--clinker", default="clinker", help="the binary")
    parser.add_argument("--into", type=Path, default=cases.FOLDER, help="the folder of cases to write")
    commands = parser.add_subparsers(dest="command", required=True)
    add = commands.add_parser("add", help="make a case of the files in a folder")
    add.add_argument("id")
    add.add_argument("folder", type=Path)
    add.add_argument("--why", required=True)
    add.add_argument("--entry", default="pipeline.yaml")
    add.add_argument("--kind", choices=("run", "valid", "trap"), default="run", help="if Clinker accepts it")
    add.add_argument("--at", nargs=5, metavar=("FILE", "LINE", "COLUMN", "END_LINE", "END_COLUMN"))
    add.add_argument("--unordered", action="store_true", help="the order of rows is not fixed")
    add.add_argument("--flags", help="for Clinker and for us, as in --flags='--channel north'")
    add.add_argument("--run-from", metavar="DIR", help="where commands start; by default beside the entry")
    copying = commands.add_parser("copy", help="take in files of cases that were recorded elsewhere")
    copying.add_argument("books", nargs="+", type=Path, metavar="FILE")
    commands.add_parser("again", help="record cases anew").add_argument("prefix", nargs="?", default="")
    arguments = parser.parse_args(argv)
    if arguments.command == "copy":
        copy(arguments.books, arguments.into)
        return
    if not (clinker := shutil.which(arguments.clinker)):
        parser.error(f"there is no program {arguments.clinker!r}")
    if arguments.command == "add" and arguments.kind == "trap" and not arguments.at:
        parser.error("a trap needs --at")
    for case in [new_case(arguments)] if arguments.command == "add" else cases.load(arguments.prefix):
        answer = answered(case, Path(clinker).absolute())
        if answer["expect"].get("code") == "E376" != case["expect"].get("code"):
            print(f"{case['id']}: kept, as it needs a Clinker that knows `type: output`", file=sys.stderr)
        elif arguments.command == "add" or significant(answer) != significant(case):
            store(answer, arguments.into)
            print(f"{case['id']}: {answer['kind']}")


def significant(case):
    return case["kind"], {key: value for key, value in case["expect"].items() if value}


if __name__ == "__main__":
    main()
