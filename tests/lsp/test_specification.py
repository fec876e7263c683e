"""What the protocol's specification asks of a server whose client is odd, old, new or wrong."""

import io
import json
import subprocess
from pathlib import Path

from pygls.uris import to_fs_path

from clinker_lsp.lsp.framing import bodies
from tests.lsp.client import PATIENCE, SERVER, Client, lsp_range
from tests.support import edit


def framed(length=None, **message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    return b"Content-Length: %s\r\n\r\n%s" % (length or b"%d" % len(body), body)


def test_messages_that_are_malformed_or_out_of_turn_are_refused():
    newer = {
        "workspace": {
            "symbol": {"symbolKind": {"valueSet": [1, 99]}},
            "workspaceEdit": {"failureHandling": "x"},
        },
        "textDocument": {"hover": {"contentFormat": ["asciidoc"]}},
    }
    start = {"method": "initialize", "params": {"processId": None, "rootUri": None, "capabilities": newer}}
    symbols = {"method": "workspace/symbol", "params": {"query": ""}}
    messages_and_answers = [
        (framed(id=1, **symbols), (1, -32002)),
        (framed(b"many", id=2, **start), (None, -32700)),
        (framed(b"9", id=3, **start), (None, -32700)),
        (b"content-length: 2\r\n\r\n[]", (None, -32600)),
        (framed(id=4, **start), (4, None)),
        (framed(id=5, **start), (5, -32600)),
        (framed(id=6, method="shutdown"), (6, None)),
        (framed(id=7, **symbols), (7, -32600)),
    ]
    sent = b"".join(message for message, _ in messages_and_answers) + framed(method="exit")
    ended = subprocess.run(SERVER, input=sent, stdout=subprocess.PIPE, timeout=PATIENCE, check=True)
    answers = [
        (one["id"], one.get("error", {}).get("code"))
        for one in map(json.loads, bodies(io.BytesIO(ended.stdout)))
    ]
    assert answers == [answer for _, answer in messages_and_answers]


def test_a_client_without_literals_gets_a_command_and_no_extras(project):
    edit(project / "backfill.yaml", "input: leases", "input: leasse")
    edit(project / "scd2.yaml", "nodes:\n", "nodes:\n" + "  - {type: merge, name: twice, inputs: []}\n" * 2)
    with Client(project, capabilities={"workspace": {"applyEdit": True}}) as client:
        found = client.diagnostics(client.open("scd2.yaml"))
        assert {key for one in found for key in one} == {"range", "message", "severity", "code", "source"}
        uri, everywhere = client.open("backfill.yaml"), lsp_range((0, 0), (999, 0))
        action = client.ask("textDocument/codeAction", uri, range=everywhere, context={"diagnostics": []})[0]
        client.request("workspace/executeCommand", command=action["command"], arguments=action["arguments"])
        [asked] = client.asked["workspace/applyEdit"]
        assert asked["edit"]["changes"][uri][0]["newText"] == "leases"


def test_a_code_links_to_its_explanation(project):
    edit(project / "backfill.yaml", "input: leases", "input: leasse")
    capabilities = {"textDocument": {"publishDiagnostics": {"codeDescriptionSupport": True}}}
    with Client(project, capabilities=capabilities) as client:
        found = client.diagnostics(client.open("backfill.yaml"))[0]
        page = Path(to_fs_path(found["codeDescription"]["href"]))
        assert page.read_text(encoding="utf-8").startswith(f"# {found['code']}\n")
    assert not page.parent.exists()


def test_lenses_and_tokens_are_refreshed_when_the_cause_is_not_an_edit(project):
    refreshes = {"codeLens": {"refreshSupport": True}, "semanticTokens": {"refreshSupport": True}}
    with Client(project, capabilities={"workspace": refreshes}) as client:
        client.diagnostics(uri := client.open("backfill.yaml"))
        assert not client.asked
        (project / "data/leases.csv").write_text("other\n1\n")
        client.diagnostics(uri, until=bool)
        assert set(client.asked) == {"workspace/codeLens/refresh", "workspace/semanticTokens/refresh"}
