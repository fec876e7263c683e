"""Documents, diagnostics and the server's life, over standard input and output."""

import pytest

from tests.lsp.client import Client, Refused, lsp_range
from tests.support import write_files


@pytest.fixture
def client(project):
    with Client(project) as client:
        yield client


@pytest.fixture
def text(project):
    return (project / "scd2.yaml").read_text()


def errors(found):
    return [diagnostic for diagnostic in found if diagnostic["severity"] == 1]


def place(text, word):
    before = text[: text.index(word)]
    return before.count("\n"), len(before.rsplit("\n", 1)[-1])


def test_diagnostics_follow_the_text_and_clear_on_close(client, text):
    uri = client.open("scd2.yaml")
    assert errors(client.diagnostics(uri)) == []
    line, column = place(text, "valid_to.is_null")
    client.change(uri, "x", (line, column))
    [error] = errors(client.diagnostics(uri))
    assert error["range"] == lsp_range((line, column), (line, column + 9))
    client.change(uri, "y", (line, column))
    client.close(uri)
    client.diagnostics(uri, until=lambda found: not found)
    client.hints(client.open("backfill.yaml"))
    assert client.published[uri] == []


def test_each_version_is_published_even_if_nothing_changed(client):
    uri = client.open("scd2.yaml")
    first = client.diagnostics(uri)
    client.change(uri, "!", (0, 1))
    assert client.diagnostics(uri) == first


@pytest.mark.parametrize(("encoding", "width"), [("utf-8", 6), ("utf-16", 3), ("utf-32", 2)])
def test_columns_are_in_the_clients_units(project, text, encoding, width):
    text = text.replace("valid_to.is_null()", '"é🚚" == nope')
    line, column = place(text, "nope")
    column += width - 2
    with Client(project, encoding=encoding) as client:
        uri = client.open("scd2.yaml", text)
        assert errors(client.diagnostics(uri))[0]["range"] == lsp_range((line, column), (line, column + 4))
        client.change(uri, "sku", (line, column), (line, 999))
        assert errors(client.diagnostics(uri)) == []


@pytest.mark.parametrize("odd", ["\u2028", "\x85", "\u2029"])
def test_only_the_editors_line_breaks_count(client, text, odd):
    text = text.replace("    name: tariffs\n", f'    name: tariffs\n    description: "a{odd}b"\n', 1)
    uri = client.open("scd2.yaml", text)
    line, column = place(text, "valid_to.is_null")
    client.change(uri, "x", (line, column))
    assert errors(client.diagnostics(uri))[0]["range"]["start"] == {"line": line, "character": column}


def test_other_peoples_yaml_gets_no_message_and_no_answer(client):
    uri = client.open("pipeline.yaml", "pipeline:\n  processors: []\n")
    assert client.ask("textDocument/completion", uri, (1, 2)) is None
    assert client.ask("clinker/preview", uri) is None
    assert client.published == {}


def test_one_file_however_its_uri_is_spelt(project):
    folder = project / "50% #é"
    write_files(folder, {"data/leases.csv": (project / "data/leases.csv").read_bytes()})
    spelt = (folder / "p.yaml").as_uri().replace("%C3%A9", "%c3%a9").replace("p.yaml", "%70.yaml")
    with Client(project) as client:
        client.open("p.yaml", (project / "backfill.yaml").read_text(), uri=spelt)
        assert client.diagnostics(spelt) is not None
        assert "8 rows" in client.hints((folder / "p.yaml").as_uri()).values()


def test_a_windows_uri_is_one_document(client, text):
    uri = client.open("p.yaml", text, uri="file:///c%3A/my%20etl/p.yaml")
    assert errors(client.diagnostics(uri)) == []
    assert client.ask("textDocument/documentSymbol", "file:///c:/my%20etl/p.yaml")


def test_a_buffer_never_saved_is_checked_and_says_why_it_has_no_rows(client, text):
    uri = client.open("", text.replace("valid_to.is_null()", "nope"), uri="untitled:Untitled-1")
    assert len(errors(client.diagnostics(uri))) == 1
    assert "save" in client.ask("clinker/preview", uri)["nodes"][0]["problem"]


def test_a_module_refreshes_its_users_from_the_disk_and_from_a_buffer(client, project, text):
    uri = client.open(
        "scd2.yaml", text.replace("emit is_current = valid_to.is_null()", "use m\n        emit a = m.f(sku)")
    )
    client.diagnostics(uri, until=errors)
    write_files(project, {"rules/m.cxl": "fn f(x) = x\n"})
    client.diagnostics(uri, until=lambda found: not errors(found))
    client.forget()
    module = client.open("rules/m.cxl", "fn g(x) = x\n")
    client.diagnostics(uri, until=errors)
    client.forget()
    client.close(module)
    assert errors(client.diagnostics(uri, until=lambda found: not errors(found))) == []


def test_new_settings_refresh_open_files(client, project, text):
    uri = client.open("scd2.yaml")
    assert errors(client.diagnostics(uri)) == []
    write_files(project, {"clinker-lsp.toml": 'dialect = "output"'})
    assert len(errors(client.diagnostics(uri, until=errors))) == 1


@pytest.mark.parametrize("method", ["textDocument/hover", "clinker/preview", "clinker/trace", "no/such"])
def test_a_malformed_request_is_refused_and_the_server_goes_on(client, method):
    with pytest.raises(Refused):
        client.request(method, textDocument=7)
    assert errors(client.diagnostics(client.open("scd2.yaml"))) == []


@pytest.mark.parametrize(("shut_down", "status"), [(True, 0), (False, 1)])
def test_exit_does_not_wait_for_the_client(client, shut_down, status):
    client.hints(client.open("scd2.yaml"))
    if shut_down:
        client.request("shutdown")
    client.notify("exit")
    assert client.process.wait(60) == status
