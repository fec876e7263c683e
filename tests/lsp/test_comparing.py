"""The unsaved text against `HEAD`."""

import pytest

from tests.git import commit
from tests.lsp.client import Client, lsp_range
from tests.lsp.test_passes import PIPELINE
from tests.support import write_files

EDITED = PIPELINE.replace("emit n = qty + 1", "'filter qty > 0 emit n = qty * 2'")


@pytest.fixture
def client(tmp_path):
    files = {"in.csv": "who,qty\na,0\nb,1\nc,2\n", "clinker-lsp.toml": "preview.seconds = 600"}
    write_files(tmp_path, {"p.yaml": PIPELINE, **files})
    with Client(tmp_path) as client:
        yield client


def compared(client, uri, until=lambda comparison: True):
    while True:
        comparison = client.ask("clinker/preview", uri, compare=True)["comparison"]
        if comparison["state"] != "running" and until(comparison):
            return comparison
        client.notification("clinker/previewChanged")


def compared_hints(client, uri):
    hints = client.ask("textDocument/inlayHint", uri, range=lsp_range((0, 0), (100, 0)))
    return [hint["label"] for hint in hints if "HEAD" in hint["label"]]


def test_each_node_has_its_counts_and_its_old_and_new_values(client, tmp_path):
    commit(tmp_path)
    uri = client.open("p.yaml")
    assert compared(client, uri)["nodes"] == []
    client.change(uri, EDITED)
    calc, out = compared(client, uri)["nodes"]
    assert (calc["name"], calc["first"], out["name"], out["first"]) == ("calc", True, "out", False)
    assert out["ports"][0]["headings"] == ["who", "qty", "n"]
    assert out["ports"][0]["rows"] == [
        {"change": "removed", "texts": ["a", "0", "1"], "old": [None, None, None]},
        {"change": "changed", "texts": ["c", "2", "4"], "old": [None, None, "3"]},
    ]
    assert compared_hints(client, uri) == ["vs HEAD: 1 removed, 1 changed (n)"] * 2
    assert "comparison" not in client.ask("clinker/preview", uri, compare=False)
    assert compared_hints(client, uri) == []


def test_a_commit_ends_the_difference(client, tmp_path):
    commit(tmp_path)
    write_files(tmp_path, {"p.yaml": EDITED})
    uri = client.open("p.yaml")
    assert compared(client, uri)["nodes"]
    commit(tmp_path)
    after = compared(client, uri, until=lambda comparison: not comparison["nodes"])
    assert after["summary"] == "nothing is edited since HEAD"


def test_it_says_why_it_cannot_compare(client, tmp_path):
    uri = client.open("p.yaml")
    assert "is not in a git repository" in compared(client, uri)["problem"]
    commit(tmp_path)
    client.change(uri, PIPELINE.replace("qty + 1", "qyt"))
    assert compared(client, uri)["problem"].startswith("this version cannot run (line 14)")
