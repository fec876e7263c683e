"""The workspace index, moved files and file events, over the protocol."""

import os
import signal

import pytest

from clinker_engine.diagnostics.code import SAMPLE_DATA
from tests.ide.support import CALL, COMPOSITION, MODULE, pipeline, transform
from tests.lsp import processes
from tests.lsp.client import CAPABILITIES, Client, Refused
from tests.support import edit, write_files

USES_MONEY = pipeline(transform("use money\nemit n = money.tax(price, 1)"))
TAX = 3, 4
WATCHING = CAPABILITIES | {
    "window": {"workDoneProgress": True},
    "workspace": {
        "workspaceEdit": {"documentChanges": True, "resourceOperations": ["rename"]},
        "didChangeWatchedFiles": {"dynamicRegistration": True},
        "fileOperations": {"willRename": True},
        "codeLens": {"refreshSupport": True},
    },
}


@pytest.fixture
def folder(tmp_path):
    files = {"orders.csv": SAMPLE_DATA, "rules/money.cxl": MODULE, "fees.comp.yaml": COMPOSITION}
    write_files(tmp_path, files | {"p.yaml": USES_MONEY, "clinker-lsp.toml": ""})
    return tmp_path


@pytest.fixture
def client(folder):
    with Client(folder, capabilities=WATCHING, options={"usersLens": True}) as client:
        yield client


def write_many(folder):
    write_files(folder, {f"p{number}.yaml": USES_MONEY for number in range(60)})


def symbols(client, query):
    return [one["name"] for one in client.request("workspace/symbol", query=query)]


def report(client, *names):
    changes = [{"uri": (client.folder / name).as_uri(), "type": 2} for name in names]
    client.notify("workspace/didChangeWatchedFiles", changes=changes)


def names(locations):
    return sorted(one["uri"].rpartition("/")[2] for one in locations)


def progress(client, kind):
    return client.notification("$/progress", lambda params: params["value"]["kind"] == kind)["value"]


def test_the_index_is_built_unasked_with_progress_for_a_client_that_shows_it(folder):
    write_many(folder)
    with Client(folder, capabilities=WATCHING) as client:
        assert progress(client, "begin")["title"] == "Indexing Clinker's files"
        progress(client, "end")
        [registered] = client.asked["client/registerCapability"]
        assert registered["registrations"][0]["method"] == "workspace/didChangeWatchedFiles"
    with Client(folder) as client:
        assert len(symbols(client, "calc")) == 61
        assert client.asked == {}


def test_symbols_follow_unsaved_text_and_file_events(client):
    assert symbols(client, "late") == []
    uri = client.open("p.yaml", USES_MONEY.replace("emit n", 'emit e = "é🚚" emit unsaved'))
    [found] = client.request("workspace/symbol", query="unsaved")
    assert found["location"]["range"]["start"]["character"] == len('        emit e = "é🚚" emit ') + 1
    assert (found["location"]["uri"], found["containerName"]) == (uri, "calc")
    client.close(uri)
    assert symbols(client, "unsaved") == []
    write_files(client.folder, {"new/q.yaml": USES_MONEY.replace("emit n", "emit late")})
    report(client, "new")
    assert symbols(client, "late") == ["late"]


def test_without_file_events_a_query_looks_at_the_disk(folder):
    with Client(folder) as client:
        assert symbols(client, "late") == []
        edit(folder / "p.yaml", "emit n", "emit late")
        assert symbols(client, "late") == ["late"]


def test_a_rename_waits_for_the_index_and_sees_what_no_event_reported(client):
    write_many(client.folder)
    uri = client.open("rules/money.cxl")
    assert len(client.ask("textDocument/rename", uri, TAX, newName="vat")["documentChanges"]) == 62
    write_files(client.folder, {"unreported.yaml": USES_MONEY})
    assert len(client.ask("textDocument/rename", uri, TAX, newName="vat")["documentChanges"]) == 63


def start_rename(client, uri):
    at = {"line": TAX[0], "character": TAX[1]}
    return client.send("textDocument/rename", textDocument={"uri": uri}, position=at, newName="vat")


def test_a_rename_can_be_cancelled_and_is_refused_if_the_user_types_meanwhile(folder):
    with Client(folder, options=processes.ONE_WORKER) as client:
        assert symbols(client, "calc") == ["calc"]
        [worker] = processes.children(client.process.pid)
        uri = client.open("rules/money.cxl")
        os.kill(worker, signal.SIGSTOP)
        try:
            cancelled, overtaken = start_rename(client, uri), start_rename(client, uri)
            client.ask("textDocument/hover", uri, TAX)
            client.notify("$/cancelRequest", id=cancelled)
            with pytest.raises(Refused, match="ancel"):
                client.answer(cancelled)
            client.change(uri, "# more\n", (0, 0))
            client.diagnostics(uri)
        finally:
            os.kill(worker, signal.SIGCONT)
        with pytest.raises(Refused, match="edited meanwhile"):
            client.answer(overtaken)
        os.kill(worker, signal.SIGKILL)
        assert symbols(client, "calc") == ["calc"]


def test_the_rename_of_a_local_name_does_not_wait_for_the_index(folder):
    with Client(folder, options=processes.ONE_WORKER) as client:
        assert symbols(client, "calc") == ["calc"]
        [worker] = processes.children(client.process.pid)
        uri = client.open("rules/money.cxl", "fn double(net) = net * 2\n")
        os.kill(worker, signal.SIGSTOP)
        try:
            [change] = client.ask("textDocument/rename", uri, (0, 11), newName="n")["documentChanges"]
        finally:
            os.kill(worker, signal.SIGCONT)
        assert [edit["newText"] for edit in change["edits"]] == ["n", "n"]


def test_references_on_a_path_or_a_first_line_are_the_users_of_that_file(client):
    write_files(client.folder, {"q.yaml": pipeline(CALL), "s.schema.yaml": "- {name: qty, type: int}\n"})
    write_files(client.folder, {"r.yaml": USES_MONEY.split("schema:")[0] + "schema: s.schema.yaml\n"})

    def references(name, at):
        found = client.ask(
            "textDocument/references", client.open(name), at, context={"includeDeclaration": True}
        )
        return names(found)

    assert references("p.yaml", (7, 14)) == ["p.yaml", "q.yaml", "r.yaml"]
    assert references("fees.comp.yaml", (0, 0)) == ["q.yaml"]
    assert references("s.schema.yaml", (0, 0)) == ["r.yaml"]
    assert names(client.ask("clinker/users", (client.folder / "rules/money.cxl").as_uri())) == ["p.yaml"]


def test_a_lens_counts_the_users(client):
    uri = client.open("rules/money.cxl")

    def title():
        return [lens["command"]["title"] for lens in client.ask("textDocument/codeLens", uri)]

    assert processes.eventually(lambda: title() == ["Used by 1 pipeline"])
    write_files(client.folder, {"q.yaml": USES_MONEY})
    report(client, "q.yaml")
    assert processes.eventually(lambda: title() == ["Used by 2 pipelines"])
    assert client.asked["workspace/codeLens/refresh"]


def test_a_move_edits_unsaved_text_and_names_what_cannot_follow(client):
    def move(old, new):
        files = [{"oldUri": (client.folder / old).as_uri(), "newUri": (client.folder / new).as_uri()}]
        return client.request("workspace/willRenameFiles", files=files)

    assert client.initialized["capabilities"]["workspace"]["fileOperations"]["willRename"]
    uri = client.open("p.yaml", "# unsaved\n" + USES_MONEY)
    [change] = move("orders.csv", "in/o.csv")["documentChanges"]
    assert change["textDocument"] == {"uri": uri, "version": 1}
    assert [(one["range"]["start"]["line"], one["newText"]) for one in change["edits"]] == [(8, "in/o.csv")]
    assert move("notes.txt", "more.txt") is None
    assert move("p.yaml", "sub/p.yaml") is None
    assert "`orders.csv` in `p.yaml`" in client.notification("window/showMessage")["message"]


@pytest.mark.parametrize("capabilities", [CAPABILITIES, WATCHING])
def test_an_unreported_change_among_many_files_shows(folder, capabilities):
    write_files(folder, {f"in/{number:03}.csv": SAMPLE_DATA for number in range(250)})
    with Client(folder, capabilities=capabilities) as client:
        uri = client.open("p.yaml", USES_MONEY.replace("path: orders.csv", "glob: in/*.csv"))

        def shows(count):
            return processes.eventually(lambda: f"{count} rows" in client.hints(uri).values())

        assert shows(750)
        write_files(folder, {"in/new.csv": SAMPLE_DATA})
        assert shows(753)
        edit(folder / "in/249.csv", "A3,ana,7,40.25,1,2025-03-31\n", "")
        assert shows(752)


def test_an_open_folder_is_indexed_though_git_ignores_it_and_its_project_counts_for_a_rename(folder):
    inner = USES_MONEY.replace("emit n", "emit inner")
    write_files(folder, {".gitignore": "scratch/", "clinker.toml": "", "scratch/q.yaml": inner})
    write_files(folder, {"scratch/r.yaml": inner})
    with Client(folder / "scratch") as client:
        assert symbols(client, "calc") == ["calc", "calc"]
        at = inner.count("\n") - 1, inner.splitlines()[-1].index("tax")
        changes = client.ask("textDocument/rename", client.open("q.yaml"), at, newName="vat")[
            "documentChanges"
        ]
        assert names(one["textDocument"] for one in changes) == ["money.cxl", "p.yaml", "q.yaml", "r.yaml"]
