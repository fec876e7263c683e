"""Each editing feature over standard input and output."""

import pytest

from tests.ide.support import CALL, Project, pipeline, transform
from tests.lsp.client import CAPABILITIES, Client, Refused, lsp_range

TEXT = pipeline(transform('emit s = "é🚚".concat(customer)\nemit n = qtyy') + CALL)
LINE = TEXT.split("\n").index("      cxl: |") + 1
BEFORE = '        emit s = "é🚚".concat('
UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
COLUMN = len(BEFORE) + 1
CUSTOMER = lsp_range((LINE, COLUMN), (LINE, COLUMN + len("customer")))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("editing") / "50% #é")
    project.write({"p.yaml": TEXT})
    return project.folder


@pytest.fixture(scope="module")
def client(folder):
    with Client(folder) as client:
        yield client


@pytest.fixture
def ask(client):
    uri = client.open("p.yaml")
    return lambda method, at=None, **params: client.ask(f"textDocument/{method}", uri, at, **params)


@pytest.mark.parametrize("encoding", UNITS)
def test_features_agree_on_columns_in_every_encoding(folder, encoding):
    codec, size = UNITS[encoding]
    column = len(BEFORE.encode(codec)) // size
    expected = lsp_range((LINE, column), (LINE, column + len("customer")))
    with Client(folder, encoding=encoding) as client:
        uri, at = client.open("p.yaml", TEXT.replace("\n", "\r\n")), (LINE, column + 8)
        assert client.ask("textDocument/hover", uri, at)["range"] == expected
        assert client.ask("textDocument/prepareRename", uri, at)["range"] == expected
        assert client.ask("textDocument/completion", uri, at)["items"][0]["textEdit"]["range"] == expected
        assert (LINE, column, 8) in _tokens(client.ask("textDocument/semanticTokens/full", uri))


def test_completion(ask):
    items = ask("completion", (LINE, COLUMN - len("concat(")))["items"]
    left = next(item for item in items if item["label"] == "left")
    # The call has its parentheses already.
    assert (left["textEdit"]["newText"], "insertTextFormat" in left) == ("left", False)
    assert left["documentation"]["kind"] == "markdown"


def test_a_snippet(client):
    uri = client.open("new.yaml", "")
    whole = client.ask("textDocument/completion", uri, (0, 0))["items"][0]
    assert (whole["textEdit"]["newText"][:26], whole["insertTextFormat"]) == (
        "pipeline:\n  name: ${1:new}",
        2,
    )


def test_a_space_asks_for_completion_only_after_a_colon_or_a_dash(ask):
    context = {"triggerKind": 2, "triggerCharacter": " "}
    assert ask("completion", (LINE, len("        emit ")), context=context) is None
    assert ask("completion", (LINE - 3, len("    input: ")), context=context)["items"]


@pytest.mark.parametrize(("text", "first"), [("pipeline:\n  ", "name"), ("pipeline:\n  name: p\n", "nodes")])
def test_a_new_file_gets_its_first_keys(client, text, first):
    uri = client.open("new.yaml", text, uri="untitled:Untitled-1")
    assert client.ask("textDocument/completion", uri, (9, 0))["items"][0]["label"] == first


@pytest.mark.parametrize("text", ["pipeline:\n  processors: []\n", "nodes:\n  - role: worker\n"])
def test_other_peoples_yaml_gets_no_completion(client, text):
    assert client.ask("textDocument/completion", client.open("other.yaml", text), (9, 0)) is None


def test_a_client_that_declares_nothing_gets_plain_answers(folder):
    with Client(folder, capabilities={}) as client:
        uri = client.open("p.yaml", (TEXT + "  - ").replace("\n", "\r\n"))
        items = client.ask("textDocument/completion", uri, (TEXT.count("\n"), 4))["items"]
        sink = next(item for item in items if item["label"] == "sink")
        assert sink["textEdit"]["newText"].startswith("type: sink\r\n    name: sink\r\n    input: fees\r\n")
        assert "insertTextFormat" not in sink and isinstance(sink["documentation"], str)
        contents = client.ask("textDocument/hover", uri, (LINE, COLUMN))["contents"]
        assert contents["kind"] == "plaintext" and contents["value"].startswith("customer: string\n")
        assert uri in client.ask("textDocument/rename", uri, (LINE, COLUMN), newName="who")["changes"]
        assert client.ask("textDocument/documentSymbol", uri)[1]["containerName"] == "orders"


def test_hover_on_a_node_ends_with_its_rows(ask):
    text = ask("hover", (3, 12))["contents"]["value"]
    assert text.index("streaming") < text.index("| A1 |")


def test_signature_help(ask):
    assert ask("signatureHelp", (LINE, COLUMN))["signatures"][0]["label"].startswith("concat(")


def test_a_signature_names_its_own_active_parameter(client):
    text = pipeline(transform('emit n = id.replace("a", '))
    found = client.ask("textDocument/signatureHelp", client.open("call.yaml", text), (LINE, 99))
    assert (found["activeParameter"], found["signatures"][0]["activeParameter"]) == (1, 1)


def test_the_schema_of_a_long_file_is_written_once_it_is_chosen(tmp_path):
    Project(tmp_path).write({"long.csv": "v\n" + "12345\n" * 30_000 + "2.5\n"})
    text = "pipeline: {name: p}\nnodes:\n- {type: source, name: s, config: {type: csv, path: long.csv}}\n"
    resolves = CAPABILITIES["textDocument"]["codeAction"] | {"resolveSupport": {"properties": ["edit"]}}
    with Client(tmp_path, capabilities={"textDocument": {"codeAction": resolves}}) as client:
        uri, at = client.open("p.yaml", text), lsp_range((2, 23), (2, 23))
        first, *_ = client.ask("textDocument/codeAction", uri, range=at, context={"diagnostics": []})
        assert "edit" not in first
        [edit] = client.request("codeAction/resolve", **first)["edit"]["changes"][uri]
    assert edit["newText"] == ", schema: [{name: v, type: float}]"


def test_navigation(ask, folder):
    [definition] = ask("definition", (LINE, COLUMN))
    assert (definition["uri"], definition["range"]["start"]["line"]) == ((folder / "p.yaml").as_uri(), 10)
    uses = ask("references", (LINE, COLUMN), context={"includeDeclaration": False})
    assert [use["range"] for use in uses] == [CUSTOMER]
    assert [one["kind"] for one in ask("documentHighlight", (LINE, COLUMN))] == [3, 2]


def test_rename_gives_the_version_of_each_open_file(ask, client, folder):
    changes = ask("rename", (LINE, COLUMN), newName="who")["documentChanges"]
    versions = {change["textDocument"]["uri"]: change["textDocument"].get("version") for change in changes}
    uri = (folder / "p.yaml").as_uri()
    assert versions == {uri: client.versions[uri], (folder / "fees.comp.yaml").as_uri(): None}


def test_a_refused_rename_says_why(ask):
    with pytest.raises(Refused, match="have a column `id` already"):
        ask("rename", (LINE, COLUMN), newName="id")


def test_code_actions(ask):
    at = lsp_range((LINE + 1, 18), (LINE + 1, 18))
    fix, ignore = ask("codeAction", range=at, context={"diagnostics": [], "only": ["quickfix"]})
    assert fix["edit"]["documentChanges"][0]["edits"][0]["newText"] == "qty"
    assert fix["diagnostics"] == ignore["diagnostics"]


def test_structure(ask, client, folder):
    assert [symbol["name"] for symbol in ask("documentSymbol")] == ["orders", "calc", "fees", "out"]
    assert [symbol["name"] for symbol in client.request("workspace/symbol", query="charged")] == ["charged"]
    assert {"startLine": LINE - 1, "endLine": LINE + 1} in ask("foldingRange")
    assert ask("documentLink")[0]["target"] == (folder / "orders.csv").as_uri()
    found = _tokens(ask("semanticTokens/range", range=CUSTOMER))
    assert {line for line, _, _ in found} == {LINE, LINE + 1}


def _tokens(reply):
    found, line, column = [], 0, 0
    for start in range(0, len(reply["data"]), 5):
        down, along, length = reply["data"][start : start + 3]
        line, column = line + down, along if down else column + along
        found.append((line, column, length))
    return found
