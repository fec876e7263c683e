"""The server on Windows, as VS Code talks to it."""

import json

import pytest

from editors.windows.wine import PATIENCE, EditorPath
from tests.lsp import client as client_module
from tests.lsp.client import CAPABILITIES, Client, Refused
from tests.lsp.processes import eventually
from tests.support import command, runaway_on, write_files

PIPELINE = """\
pipeline: { name: p }
nodes:
  - type: source
    name: src
    config: { name: src, type: csv, path: 'my data/in.csv', schema: é.schema.yaml }
  - type: transform
    name: calc
    input: src
    config:
      cxl: emit n = qty + 1
  - type: sink
    name: out
    input: calc
    config: { name: out, type: csv, path: out.csv }
""".replace("\n", "\r\n")
SCHEMA = "- { name: who, type: string }\r\n- { name: qty, type: int }\r\n"
QTY = (9, 21)
ROWS = 3000
# Each is harmless on every row but the last, which no sample reaches.
DATA = "who,qty\r\n" + "".join(f"Zoë 表,{n}\r\n" for n in range(1, ROWS)) + f"{'a' * 80}!,0\r\n"
ENDLESS = PIPELINE.replace("qty + 1", runaway_on("who"))
GREEDY = PIPELINE.replace("qty + 1", f"[{', '.join(['who.repeat(if qty == 0 then 120000 else 1)'] * 40)}]")


@pytest.fixture
def client(wine, project, monkeypatch):
    monkeypatch.setattr(client_module, "PATIENCE", PATIENCE // 3)
    files = {"p.yaml": PIPELINE, "q.yaml": PIPELINE, "é.schema.yaml": SCHEMA, "my data/in.csv": DATA}
    write_files(project, files | {"clinker-lsp.toml": "preview.seconds = 100_000_000"})
    capabilities = CAPABILITIES | {"window": {"workDoneProgress": True}}
    # Wine cannot write the log to a file of this system, only to a pipe.
    serve = ["bash", "-c", 'exec "$@" 2> >(cat >&2)', "bash", *wine.clinker_lsp, "serve", "--stdio"]
    with Client(EditorPath(project), command=serve, capabilities=capabilities) as client:
        yield client
    assert client.process.returncode == 0


def written(shown):
    return shown["nodes"][-1]["ports"][0]


def codes(diagnostics):
    return [one["code"] for one in diagnostics if one["severity"] == 1]


def uris(client, *names):
    return sorted((client.folder / name).as_uri() for name in names)


def as_vs_code(uri):
    return uri.replace("/z:", "/z%3A")


def edits_in(edit):
    """The new texts, by URI."""
    changes = edit["documentChanges"]
    return {as_vs_code(one["textDocument"]["uri"]): [it["newText"] for it in one["edits"]] for one in changes}


def test_diagnostics_and_completion_under_each_spelling_of_the_drive(client):
    for drive, other in [("z%3A", "Z:"), ("Z%3A", "z%3A"), ("Z:", "Z%3A")]:
        [uri], [schema] = uris(client, "p.yaml"), uris(client, "é.schema.yaml")
        uri, schema = uri.replace("z%3A", drive), schema.replace("z%3A", other)
        client.open("p.yaml", uri=uri)
        assert codes(client.diagnostics(uri)) == []
        offered = client.ask("textDocument/completion", uri, QTY)
        assert "qty" in [item["label"] for item in offered["items"]]
        # An unsaved text is seen by the file that uses it.
        client.open("é.schema.yaml", SCHEMA.replace("qty", "count"), uri=schema)
        assert client.diagnostics(uri, until=lambda found: "unknown-name" in codes(found))
        assert schema in json.dumps(client.ask("textDocument/definition", uri, (4, 72)))
        client.close(uri)
        client.close(schema)


def test_the_index_serves_symbols_renames_and_moves(client, project):
    def having(name):
        return sorted(
            as_vs_code(one["location"]["uri"]) for one in client.request("workspace/symbol", query=name)
        )

    assert having("calc") == uris(client, "p.yaml", "q.yaml")
    write_files(project, {"r.yaml": PIPELINE.replace("my data/in.csv", r"My Data\IN.csv")})
    client.notify("workspace/didChangeWatchedFiles", changes=[{"uri": uris(client, "r.yaml")[0], "type": 1}])
    pipelines = uris(client, "p.yaml", "q.yaml", "r.yaml")
    assert eventually(lambda: having("calc") == pipelines)

    renamed = edits_in(client.ask("textDocument/rename", client.open("p.yaml"), QTY, newName="amount"))
    assert renamed.pop(*uris(client, "é.schema.yaml")) == ["amount", ", source_name: qty"]
    assert renamed == {uri: ["amount"] for uri in pipelines}

    old, new = uris(client, "my data/in.csv", "new/été.csv")
    moved = edits_in(client.request("workspace/willRenameFiles", files=[{"oldUri": old, "newUri": new}]))
    assert {uri: "new/été.csv" in "".join(texts) for uri, texts in moved.items()} == dict.fromkeys(
        pipelines, True
    )


def test_the_sample_and_then_the_pass_have_real_rows(client):
    uri = client.open("p.yaml")
    assert written(client.ask("clinker/preview", uri))["rows"][0] == ["Zoë 表", 1, 2]
    client.notification("$/progress", lambda it: it["value"]["kind"] == "end")
    whole = client.ask("clinker/preview", uri, whole=True)
    assert whole == json.loads(command("preview", "p.yaml", "--whole", "--format", "json").out)
    assert "3,000 rows" in client.hints(uri).values()
    [source] = client.ask("clinker/trace", uri, node="out", row=1)["sources"]
    assert (source["path"], source["line"]) == ("my data/in.csv", 3)


def test_an_endless_run_is_cancelled_and_locks_no_file(wine, client):
    uri = client.open("p.yaml", ENDLESS)
    assert client.ask("clinker/preview", uri)["sampled"]
    asked = client.send("clinker/preview", textDocument={"uri": uri}, whole=True)
    client.notification("$/progress", lambda it: it["value"]["kind"] == "report")
    moving = "import os; os.rename('my data/in.csv', 'moved'); os.rename('moved', 'my data/in.csv')"
    assert wine.script(moving).err == ""
    client.notify("$/cancelRequest", id=asked)
    with pytest.raises(Refused, match=r"(?i)cancel"):
        client.answer(asked)
    client.change(uri, PIPELINE)
    assert written(client.ask("clinker/preview", uri, whole=True))["row_count"] == ROWS


def test_the_time_limit(client, project):
    write_files(project, {"clinker-lsp.toml": "preview.seconds = 1"})
    uri = client.open("p.yaml", PIPELINE.replace("qty + 1", runaway_on("'a'.repeat(80 + qty)")))
    assert "stopped after 1 second" in client.ask("clinker/preview", uri)["problem"]


def test_the_memory_limit(client, project):
    write_files(project, {"clinker-lsp.toml": "preview = { megabytes = 200, seconds = 600 }"})
    uri = client.open("p.yaml", GREEDY)
    assert "more than 200 MB" in client.ask("clinker/preview", uri, whole=True)["problem"]
    client.change(uri, PIPELINE)
    assert written(client.ask("clinker/preview", uri, whole=True))["row_count"] == ROWS
