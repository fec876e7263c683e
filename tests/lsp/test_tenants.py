"""The example's three tenants, through the server."""

import shutil
from pathlib import Path

import pytest

from benchmarks.tenants import write_workspace
from tests.lsp.client import Client

EXAMPLE = Path(__file__).parents[2] / "examples/tenants"
PIPELINE, GROUP = "pipeline/invoices.yaml", "group/wholesale.group.yaml"
CEDAR, BIRCH = "channel/cedar/invoices.yaml", "channel/birch/invoices.yaml"


@pytest.fixture
def client(tmp_path):
    with Client(shutil.copytree(EXAMPLE, tmp_path / "tenants")) as client:
        yield client


def text_of(name):
    return (EXAMPLE / name).read_text()


def at(name, text):
    before = text_of(name)[: text_of(name).index(text)]
    return before.count("\n"), len(before.rsplit("\n", 1)[-1]) + 1


def hints(client, uri, name):
    lines = text_of(name).splitlines()
    return {lines[line].strip(): label for line, label in client.hints(uri).items()}


def hover(client, uri, name, text):
    return client.ask("textDocument/hover", uri, at(name, text))["contents"]["value"]


def problems(client, uri, until=lambda found: True):
    def serious(found):
        return [one for one in found if one["severity"] <= 2]

    return serious(client.diagnostics(uri, lambda found: until(serious(found))))


def currencies(port):
    return {row[port["headings"].index("currency")] for row in port["rows"]}


def test_a_broken_tenant_is_reported_after_the_pipelines_own_diagnostics(client):
    uri = client.open(PIPELINE, text_of(PIPELINE).replace("billable", "kept"))
    assert problems(client, uri) == []
    [found] = problems(client, uri, until=bool)
    assert found["message"].startswith("for the tenant `tenant.cedar`: ")
    assert [one["location"]["uri"] for one in found["relatedInformation"]] == [
        (client.folder / CEDAR).as_uri()
    ]

    # Mended in an unsaved overlay, broken again as that is closed, and mended on disk.
    mended = text_of(CEDAR).replace("target: billable", "target: kept")
    client.forget()
    overlay = client.open(CEDAR, mended)
    assert problems(client, uri) == []
    client.close(overlay)
    problems(client, uri, until=bool)
    (client.folder / CEDAR).write_text(mended)
    assert problems(client, uri) == []


def test_tenants_that_break_alike_are_named_together(client):
    uri = client.open(PIPELINE, text_of(PIPELINE).replace("priced", "costed"))
    messages = [one["message"] for one in problems(client, uri, until=bool)]
    named = [message for message in messages if "`tenant.birch`" in message]
    assert [message.split(": ")[0] for message in named] == [
        "for the tenants `tenant.birch` and `tenant.cedar`"
    ]


def test_a_group_is_checked_for_its_first_tenants_at_once_and_then_for_all(tmp_path):
    root = write_workspace(tmp_path / "many", 10)
    with Client(root) as client:
        uri = client.open(GROUP, text_of(GROUP).replace("after: priced", "after: gone"))
        assert "`tenant.t0` and `tenant.t3`:" in problems(client, uri)[0]["message"]
        problems(client, uri, until=lambda found: any("`tenant.t9`" in one["message"] for one in found))


def test_an_overlay_shows_its_rows_beside_its_ops(client):
    uri = client.open(CEDAR)
    shown = hints(client, uri, CEDAR)
    assert shown["channel:"].startswith("for tenant.cedar, out: ")
    assert shown["- op: set"].startswith("priced: ")
    nodes = {node["name"]: node for node in client.ask("clinker/preview", uri)["nodes"]}
    assert list(nodes) == ["lines", "vat", "priced", "discounted", "totalled", "out"]
    assert [nodes["priced"][key] for key in ("line", "end_line")] == [9, 12]
    assert nodes["out"]["line"] == 1

    client.change(uri, text_of(CEDAR).replace("qty * cents + 25", "7"))
    assert client.hints(uri)[11] == "= 7, 7, 7, …"


def test_a_row_that_fails_in_an_op_is_reported_there(client):
    uri = client.open(CEDAR, text_of(CEDAR).replace("+ 25", "/ (qty - qty)"))
    [found] = problems(client, uri, until=bool)
    assert (found["code"], found["range"]["start"]["line"]) == ("failed-row", 8)


def test_a_group_is_previewed_as_any_of_its_tenants(client):
    uri = client.open(GROUP)
    assert hints(client, uri, GROUP)["- op: add"].startswith("discounted: ")
    assert client.ask("clinker/channels", uri) == ["tenant.birch", "tenant.cedar"]
    assert client.ask("clinker/tenant", uri)["channel"] == "tenant.birch"
    client.ask("clinker/tenant", uri, channel="tenant.cedar")
    assert hints(client, uri, GROUP)["group:"].startswith("for tenant.cedar, ")


def test_a_group_without_a_selector_is_previewed_by_its_name(client):
    uri = client.open(GROUP, text_of(GROUP).replace('match: plan == "wholesale"', ""))
    preview = client.ask("clinker/preview", uri)
    assert preview["tenant"]["flags"] == [f"--base-dir={client.folder}", "--group=wholesale"]
    assert "discounted" in [node["name"] for node in preview["nodes"]]


def test_the_preview_a_search_and_a_trace_follow_the_picked_tenant(client):
    uri = client.open(PIPELINE)
    assert client.ask("clinker/channels", uri) == [None, "tenant.alder", "tenant.birch", "tenant.cedar"]
    tenant = {
        "pipeline": str(client.folder / PIPELINE),
        "channel": "tenant.birch",
        "flags": ["--channel=tenant.birch"],
    }
    assert client.ask("clinker/tenant", uri, channel="tenant.birch") == tenant
    preview = client.ask("clinker/preview", uri)
    assert preview["tenant"] == tenant
    assert currencies(preview["nodes"][-1]["ports"][0]) == {"CHF"}
    assert currencies(client.ask("clinker/rows", uri, node="out", search="qty > 1")) == {"CHF"}
    assert "discounted" in [
        step["node"] for step in client.ask("clinker/trace", uri, node="out", row=0)["steps"]
    ]

    client.ask("clinker/tenant", uri, channel=None)
    assert currencies(client.ask("clinker/preview", uri)["nodes"][-1]["ports"][0]) == {"EUR"}


def test_the_pipelines_hints_say_what_the_picked_tenant_changes(client):
    uri = client.open(PIPELINE)
    client.ask("clinker/tenant", uri, channel="tenant.cedar")
    shown = hints(client, uri, PIPELINE)
    assert shown["name: billable"] == "no billable: `bypass` in the overlay"
    assert shown["name: priced"].endswith("; `set` in the overlay")
    assert shown[""].startswith("discounted: ")
    # That CXL does not run for this tenant.
    assert "cxl: emit net = qty * cents" not in shown
    assert "qty: int" in hover(client, uri, PIPELINE, "qty > 0")


def test_hover_gives_a_value_and_its_layer(client):
    uri = client.open(PIPELINE)
    assert "EUR" in hover(client, uri, PIPELINE, "currency\n")
    client.ask("clinker/tenant", uri, channel="tenant.birch")
    said = "For `tenant.birch` it is `CHF`, set by the manifest `channel.cfg.yaml`."
    assert said in hover(client, uri, PIPELINE, "currency\n")
    alder = "channel/alder/invoices.yaml"
    assert "it is `books`, set by the overlay" in hover(client, client.open(alder), alder, "exempt")


def test_a_pipeline_without_channels_has_no_tenant(client):
    uri = client.open("pipeline/other.yaml", text_of(PIPELINE))
    assert client.ask("clinker/channels", uri) == []
    assert client.ask("clinker/tenant", uri, channel="tenant.birch") is None
    assert "tenant" not in client.ask("clinker/preview", uri)
