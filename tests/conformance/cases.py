"""Load recorded cases, write them out, and read back what a run wrote."""

import csv
import io
import json
import os
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).with_name("cases")
# All that a stored case holds. Clinker's own message is not ours to keep.
KEYS = {"id", "kind", "why", "files", "entry", "flags", "run_from", "expect"}

# Dead-letter columns that hold a clock, a random id or Clinker's own wording.
MASKED = ("_cxl_dlq_id", "_cxl_dlq_timestamp", "_cxl_dlq_error_detail")


@cache
def load(prefix=""):
    """Every case whose id starts with `prefix`."""
    lines = (line for book in sorted(FOLDER.glob("*.jsonl")) for line in book.read_bytes().splitlines())
    return [case for case in map(json.loads, lines) if case["id"].startswith(prefix)]


def materialise(case, folder):
    """Write the case's files into `folder`, and return the path of its pipeline."""
    for name, text in case["files"].items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode("utf-8", "surrogateescape"))
    return folder / case["entry"]


def start_of(case, folder):
    """The folder that a command starts in, and the path of the pipeline from there."""
    entry = folder / case["entry"]
    start = folder / case["run_from"] if "run_from" in case else entry.parent
    return start, os.path.relpath(entry, start)


def files_in(folder):
    names = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return {
        name.as_posix(): (folder / name).read_bytes().decode("utf-8", "surrogateescape")
        for name in names
        if not any(part.startswith(".") for part in name.parts)
    }


def written(case, folder):
    """The files that a run added or changed, with what varies in dead letters masked."""
    return {name: masked(text) for name, text in files_in(folder).items() if case["files"].get(name) != text}


def masked(text):
    if not text.startswith(MASKED[0]):
        return text
    header, *rows = csv.reader(io.StringIO(text, newline=""))
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(header)
    for row in rows:
        cells = dict(zip(header, row, strict=False))
        cells.update({name: "*" for name in MASKED if name in cells})
        if "_cxl_dlq_source_file" in cells:
            cells["_cxl_dlq_source_file"] = cells["_cxl_dlq_source_file"].rsplit("/", 1)[-1]
        writer.writerow(cells.values())
    return out.getvalue()


def comparable(outputs, *, unordered):
    """Each file's lines. Where the order of rows is not fixed, JSON's last row may lack its comma."""
    lines = {name: text.split("\n") for name, text in outputs.items()}
    return {name: sorted(line.rstrip(",") for line in lines[name]) for name in lines} if unordered else lines
