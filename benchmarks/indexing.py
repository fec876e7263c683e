"""The server in a workspace of 1,000 pipelines, and the server at rest."""

import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks import inputs
from benchmarks.editor import Client, Editor
from benchmarks.process import OURS
from benchmarks.table import Row, compared, duration
from tests.lsp import client as test_client
from tests.lsp import processes as test_processes

processes: Any = test_processes

_PIPELINES, _DATA_FILES, _IDLE_SECONDS = 1000, 5000, 10
_PLAIN = test_client.CAPABILITIES | {"window": {"workDoneProgress": True}}
_WATCHING = _PLAIN | {"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": True}}}
_SCHEMA = re.compile(r"(?m)^ +schema:\n((?: +- .*\n)+)")


def indexing(folder: Path) -> Iterator[Row]:
    _write_pipelines(folder)
    check = _seconds(lambda: subprocess.run([OURS, "check"], cwd=folder, capture_output=True, check=True))
    text = (folder / "p0.yaml").read_text()
    with Client(folder, capabilities=_WATCHING) as client:
        built = _seconds(lambda: client.request("workspace/symbol", query=""))
        yield compared("building the index of 1,000 pipelines", built, "`check` on them", check)
        for what, query in (("a name", "screen500"), ("a name in every file", "history"), ("nothing", "")):
            yield compared(f"a symbol query for {what}", _query(client, query), "the same", check)
        editor = Editor(client, text, "idle_days > ", "p0.yaml")
        edited = editor.timed(lambda: client.request("workspace/symbol", query="history"))
        yield compared("an edit, and then that query", edited, "the same", check)
        at_rest = _typing(editor)
        yield Row("the memory of the server and its workers", _megabytes(client))
        line = text[: text.index("idle_days > ")].count("\n")
        at = line, text.splitlines()[line].index("idle_days > ")
        start = time.perf_counter()
        edit = client.ask("textDocument/rename", editor.uri, at, newName="empty_days")
        if len(edit["changes"]) != _PIPELINES + 1:
            sys.exit("the rename missed a file")
        yield Row("renaming a column that all of them share", duration(time.perf_counter() - start))
    with Client(folder, capabilities=_PLAIN) as client:
        editor = Editor(client, text, "idle_days > ", "p0.yaml")
        client.notification("$/progress", lambda params: params["value"]["kind"] == "begin")
        building = _typing(editor)
        yield compared("an edit to its diagnostics while the index is built", building, "after it", at_rest)
        client.request("workspace/symbol", query="")
        yield compared("a symbol query, without file events", _query(client, "history"), "`check`", check)


def idling(folder: Path) -> Iterator[Row]:
    for number in range(_DATA_FILES):
        inputs.write_leases(folder / f"data/part{number}.csv", 2)
    text = inputs.EXAMPLE.replace("path: data/leases.csv", 'glob: "data/part*.csv"')
    for what, capabilities in (("with", _WATCHING), ("without", _PLAIN)):
        with Client(folder, capabilities=capabilities) as client:
            client.ask("clinker/preview", client.open("p.yaml", text), whole=True)
            time.sleep(3)
            before = _processor_seconds(client)
            time.sleep(_IDLE_SECONDS)
            share = (_processor_seconds(client) - before) / _IDLE_SECONDS
        yield Row(f"at rest with a glob of 5,000 files, {what} file events", f"{share:.2%} of a core")


def _write_pipelines(folder: Path) -> None:
    """They share one schema file. No node is the same in two, so that our caches cannot help."""
    schema = _SCHEMA.search(inputs.EXAMPLE)
    assert schema
    (folder / "leases.schema.yaml").write_text(re.sub(r"(?m)^ +", "", schema[1]))
    example = inputs.EXAMPLE.replace(schema[0], "      schema: leases.schema.yaml\n")
    for number in range(_PIPELINES):
        text = re.sub(r'\d+(?="\n)', str(number), example)
        for node in ("leases", "fill_gaps", "screen"):
            text = re.sub(rf": {node}\b(?!\.schema)", f": {node}{number}", text)
        (folder / f"p{number}.yaml").write_text(text)


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _typing(editor: Editor) -> float:
    """With short pauses, so that the last edit comes before the index is built."""
    return editor.timed(editor.diagnostics, pause=lambda: time.sleep(0.05))


def _query(client: Any, query: str) -> float:
    if not client.request("workspace/symbol", query=query):
        sys.exit(f"no symbol matches `{query}`")
    return median(_seconds(lambda: client.request("workspace/symbol", query=query)) for _ in range(21))


def _family(client: Any) -> list[int]:
    return [client.process.pid, *processes.children(client.process.pid)]


def _megabytes(client: Any) -> str:
    return " + ".join(str(int(processes.status(pid, "VmRSS")) >> 10) for pid in _family(client)) + " MB"


def _processor_seconds(client: Any) -> float:
    threads = (path for pid in _family(client) for path in Path(f"/proc/{pid}/task").glob("*/schedstat"))
    return sum(int(path.read_text().split()[0]) for path in threads) / 1e9
