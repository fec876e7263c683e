"""A data file as people save it gives the same rows, or else its cause is named, with the fix."""

import json

import pytest

from tests.support import command


def saved_as(project, change):
    path = project / "data/leases.csv"
    data = change(path.read_text(encoding="utf-8"))
    path.write_bytes(data if isinstance(data, bytes) else data.encode())


def rows():
    result = command("preview", "--format", "json", "backfill.yaml")
    return result.status, [port["rows"] for node in json.loads(result.out)["nodes"] for port in node["ports"]]


def header(change):
    return lambda text: change(text[: text.index("\n")]) + text[text.index("\n") :]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.removesuffix("\n"),
        lambda text: text.replace("\n", "\n\n"),
    ],
    ids=["crlf", "bom", "no final newline", "blank lines"],
)
def test_what_clinker_reads_gives_the_same_rows(project, change):
    before = rows()
    saved_as(project, change)
    assert (rows(), command("check", "--strict", "backfill.yaml").status) == (before, 0)


MENDED_IN_THE_PIPELINE = {
    "semicolons": (lambda text: text.replace(",", ";"), "delimiter"),
    "tabs": (lambda text: text.replace(",", "\t"), "delimiter"),
    "capitals": (header(str.upper), "source_name"),
    "spaces": (header(lambda line: line.replace(",", ", ")), "source_name"),
    "latin-1": (lambda text: text.encode("latin-1"), "encoding"),
}
MENDED_IN_THE_FILE = {
    "utf-16": (lambda text: text.encode("utf-16"), "UTF-16"),
    "title": (lambda text: "Leases of 2025\n" + text, "header"),
}


@pytest.mark.parametrize("name", MENDED_IN_THE_PIPELINE | MENDED_IN_THE_FILE)
def test_check_and_preview_name_the_cause(project, name):
    change, cause = (MENDED_IN_THE_PIPELINE | MENDED_IN_THE_FILE)[name]
    saved_as(project, change)
    [found] = json.loads(command("check", "--format", "json", "backfill.yaml").out)
    assert cause in found["message"]
    result = command("preview", "backfill.yaml")
    assert (result.status, cause in result.err, result.err.count("warning[")) == (1, True, 1), result.err


@pytest.mark.parametrize("name", MENDED_IN_THE_PIPELINE | MENDED_IN_THE_FILE)
def test_so_does_the_preview_of_a_fixture(project, name):
    change, cause = (MENDED_IN_THE_PIPELINE | MENDED_IN_THE_FILE)[name]
    saved_as(project, change)
    (project / "data/leases.csv").rename("fixture.csv")
    result = command("preview", "--format", "json", "--fixture", "leases=fixture.csv", "backfill.yaml")
    [found] = json.loads(result.out)["findings"]
    assert cause in found["message"]


@pytest.mark.parametrize("name", MENDED_IN_THE_PIPELINE)
def test_the_fix_gives_the_right_rows(project, name):
    before = rows()
    saved_as(project, MENDED_IN_THE_PIPELINE[name][0])
    command("check", "--fix", "--unsafe-fixes", "backfill.yaml")
    assert rows() == before
