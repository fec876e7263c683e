"""Edits over many files leave nothing stale, orphaned or leaked: hundreds, and thousands in `make fuzz`."""

import json
import random

import pytest

from tests.lsp import processes
from tests.lsp.client import Client
from tests.support import command

SLIPS = [
    ("idle_days >", "idle >"),
    ("screen.review", "screen.x"),
    ('"count', "count"),
    ("flat]", "flat"),
    ("", ""),
]


@pytest.mark.hypothesis
def test_a_long_day(project, fuzzing):
    files, morning, afternoon = (50, 1000, 5000) if fuzzing else (10, 50, 150)
    chance, base = random.Random(7), (project / "backfill.yaml").read_text()
    texts = {}

    def work(client, edits):
        for _ in range(edits):
            name = f"p{chance.randrange(files)}.yaml"
            uri = (project / name).as_uri()
            number = chance.randrange(10**6)
            text = (
                base.replace("> 30", f"> {number}")
                .replace("> 3", f"> {number % 7}")
                .replace(*chance.choice(SLIPS))
            )
            if name not in texts:
                client.open(name, text)
            elif chance.random() < 0.03:
                client.close(uri)
                del texts[name]
                continue
            else:
                client.change(uri, text)
            texts[name] = text
            if chance.random() < 0.2:
                client.notify("$/cancelRequest", id=client.send("clinker/preview", textDocument={"uri": uri}))
            if chance.random() < 0.8:
                client.diagnostics(uri)
                client.forget()
        for name in texts:
            client.hints((project / name).as_uri())
        pids = [client.process.pid, *processes.children(client.process.pid)]
        return pids, sum(int(processes.status(pid, "VmRSS")) for pid in pids)

    with Client(project) as client:
        _, warm = work(client, morning)
        pids, tired = work(client, afternoon)
    # The server, the worker for samples and, once it has started, that for the index.
    assert len(pids) in (2, 3)
    assert not any(map(processes.alive, pids))
    if fuzzing:
        # A short day ends before the caches are full, so its growth says nothing.
        assert tired <= warm * 1.2

    expected = {uri: [] for uri in client.published}
    for name, text in texts.items():
        (project / name).write_text(text)
    for finding in json.loads(command("check", "--format", "json", *texts).out):
        expected[(project / finding["path"]).as_uri()].append(finding["message"])
    serious = {
        uri: [one["message"] for one in found if one["severity"] <= 2]
        for uri, found in client.published.items()
    }
    assert serious == expected
