"""A project below a link, as `/tmp` and `/var` are on macOS. An editor would open a real path anew."""

import json

from tests.lsp.client import Client
from tests.support import write_files

PIPELINE = """\
pipeline: { name: p }
nodes:
  - type: source
    name: src
    config: { name: src, type: csv, path: in.csv, schema: in.schema.yaml }
  - type: transform
    name: calc
    input: src
    config:
      cxl: emit n = qty + 1
  - type: sink
    name: out
    input: calc
    config: { name: out, type: csv, path: out.csv }
"""
QTY = (9, 21)


def test_every_answer_keeps_the_editors_spelling(tmp_path):
    files = {"p.yaml": PIPELINE, "q.yaml": PIPELINE, "in.schema.yaml": "- { name: qty, type: int }\n"}
    write_files(tmp_path / "private/var/project", files | {"in.csv": "qty\n1\n"})
    (tmp_path / "var").symlink_to("private/var")
    folder = tmp_path / "var/project"
    with Client(folder) as client:
        uri = client.open("p.yaml")
        move = {"oldUri": (folder / "in.csv").as_uri(), "newUri": (folder / "new.csv").as_uri()}
        answers = [
            client.ask("textDocument/references", uri, QTY, context={"includeDeclaration": True}),
            client.ask("textDocument/rename", uri, QTY, newName="amount"),
            client.request("workspace/symbol", query="calc"),
            client.request("workspace/willRenameFiles", files=[move]),
        ]
        for answer in map(json.dumps, answers):
            assert ((folder / "q.yaml").as_uri() in answer, "/private/" in answer) == (True, False)
        assert client.ask("clinker/trace", uri, node="out", row=0)["sources"][0]["path"] == "in.csv"
