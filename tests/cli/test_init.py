"""`init` and then `run` give back every value, or else a guess or the cause is reported."""

import csv
import io
import json
import tempfile
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import command, plain_yaml, snapshot, write_files


@pytest.fixture
def init(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def init(data, name="in.csv"):
        write_files(tmp_path, {name: data})
        return command("init", name)

    return init


def source():
    return plain_yaml(Path("in.yaml"))["nodes"][0]["config"]


def copy():
    assert command("run", "in.yaml").status == 0
    return next(Path().glob("in_out.*")).read_text(encoding="utf-8")


def findings():
    return [one["code"] for one in json.loads(command("check", "--advice", "--format=json", "in.yaml").out)]


def test_the_pipeline_is_tidy(init):
    result = init("Order Id;qty\nA1;2\nA2;\n")
    assert result == (0, "Wrote in.yaml. To see its rows: clinker-lsp preview in.yaml\n", "")
    assert Path("in.yaml").read_text(encoding="utf-8") == (
        "pipeline:\n  name: in\n\nnodes:\n"
        "  - type: source\n    name: in\n    config:\n      name: in\n      type: csv\n      path: in.csv\n"
        "      options: {delimiter: ;}\n      schema:\n"
        "        - {name: order_id, type: string, source_name: Order Id}\n"
        "        - {name: qty, type: {nullable: int}}\n\n"
        "  - type: sink\n    name: in_out\n    input: in\n    config:\n      name: in_out\n      type: csv\n"
        "      path: in_out.csv\n      options: {delimiter: ;}\n"
        "      mapping:\n        - {Order Id: order_id}\n        - qty\n"
    )


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ("1 -20", "int"),
        ("007 12", "string"),
        ("+49 +1", "string"),
        ("1 2.5", "float"),
        ("9.50 3 12.25", "decimal"),
        ("9.5 120.0 40.25", "decimal"),
        ("1.1 1.10", "string"),
        ("0.12345678901234567891 1", "decimal"),
        ("12345678901234567890123456789012 1", "string"),
        ("1e5 2E3", "string"),
        ("-0 1", "string"),
        ("true false", "bool"),
        ("NO NO", "string"),
        ("Y N", "string"),
        ("2024-02-29 2025-01-31", "date"),
        ("2024-02-30 2025-01-31", "string"),
        ("2024-01-02T03:04:05 2024-01-02T03:04:05.120", "date_time"),
        ("2024-01-02T03:04:05+02:00", "string"),
        ("1.2.10 1.3.11", "string"),
    ],
)
def test_a_type_is_chosen_only_if_every_value_survives(init, cells, kind):
    data = "v\n" + cells.replace(" ", "\n") + "\n"
    assert init(data).status == 0
    assert (source()["schema"][0]["type"], copy()) == (kind, data)


@pytest.mark.parametrize(
    ("last", "kind"), [(b"2.5", "float"), (b"", {"nullable": "int"}), (b"\xe9", "string")]
)
def test_the_whole_file_is_read(init, last, kind):
    assert init(b"v,w\n" + b"12345,x\n" * 20_000 + last + b",x\n").status == 0
    assert source()["schema"][0]["type"] == kind
    assert copy().endswith(f"\n{last.decode('latin-1')},x\n")


@pytest.mark.parametrize("data", [",city,qty\n0,Porto,2\n", "id,a,\n1,x,\n"])
def test_a_column_without_a_name(init, data):
    assert "no name" in init(data).err
    assert copy().partition("\n")[2] == data.partition("\n")[2]


def test_ambiguous_dates_stay_a_warning(init):
    assert "the month first" in init("day\n03/04/2024\n05/06/2024\n").err
    assert sorted(findings()) == ["ambiguous-dates", "unconfirmed-guess"]
    assert command("check", "--strict", "in.yaml").status == 1


@pytest.mark.parametrize(
    ("data", "words", "rows"),
    [
        ("day\n03/04/2024\n25/06/2024\n", "written, as `2024-04-03`", "day\n2024-04-03\n2024-06-25\n"),
        ("ok\nYes\nNo\n", "read as a bool", "ok\ntrue\nfalse\n"),
        ("a;b\n1,5;x\n", "decimal commas", "a;b\n1,5;x\n"),
        ("a;b\n1.234;x\n999;y\n", "marks thousands", "a;b\n1.234;x\n999;y\n"),
        ("1,ana\n2,ben\n", "looks like data", "1,ana\n2,ben\n"),
        ("a,b\n'x,y',2\n", "the quote", 'a,b\n"x,y",2\n'),
        ("a;b,c\nx;y,z\n", "fits too", "a;b,c\nx;y,z\n"),
        (b"city\nM\xe1laga\n", "if `Málaga` looks wrong", "city\nMálaga\n"),
        ("a,b\n", "no rows", None),
    ],
)
def test_what_is_guessed_or_changed_is_said(init, data, words, rows):
    result = init(data)
    assert (result.status, words in result.err) == (0, True), result.err
    assert words in Path("in.yaml").read_text(encoding="utf-8")
    assert rows is None or copy() == rows


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "empty"),
        ("a,b\n1,2\n".encode("utf-16"), "UTF-16"),
        ("a,b\n’,€\n".encode("cp1252"), "iconv -f windows-1252"),
        ("a\né\n".encode() + b"\xe9\n", "whole file as UTF-8"),
        ("Sales of 2024\n\nid,qty\n1,2\n", "on line 3"),
        ("Sales of 2024,,\nid,city,qty\n1,x,2\n", "on line 2"),
        ("sep=;\nid;qty\n1;2\n", "on line 2"),
        ("a,b\n1,2,3\n4,5\n", "on line 2, this row has 3 cells"),
        ("a,b\n1,2\n3\n", "on line 3, this row has 1 cell"),
        ("a,a\n1,2\n", "`a` twice"),
        ('a,b\n1,"x \\"y\\""\n', "on line 2, a cell in quotes"),
        ('a,b\n1,"x\n2,y\n', "on line 2, a cell in quotes"),
    ],
)
def test_a_file_that_clinker_cannot_read_gets_the_cause(init, data, cause):
    result = init(data)
    assert (result.status, cause in result.err, Path("in.yaml").exists()) == (1, True, False), result.err


RECORDS = [
    {"id": "12", "Full Name": "Ana", "home": {"zip": "01067"}, "tags": ["a"], "lines": [{"n": 1}], "x": 1},
    {"id": "13", "Full Name": "", "home": {"zip": None}, "tags": [], "lines": [], "x": "one"},
]


@pytest.mark.parametrize("text", [json.dumps(RECORDS), json.dumps({"data": {"items": RECORDS}}, indent=2)])
def test_json(init, text):
    assert init(text, "in.json").status == 0
    assert json.loads(copy()) == RECORDS


@pytest.mark.parametrize("name", ["in.jsonl", "in.txt"])
def test_json_lines(init, name):
    assert init("\n".join(map(json.dumps, RECORDS)), name).status == 0
    assert list(map(json.loads, copy().splitlines())) == RECORDS


def test_an_object_that_is_null_in_some_records(init):
    init('{"a": null, "n": 1}\n{"a": {"b": 2}, "n": 2}\n', "in.jsonl")
    assert json.loads(copy().splitlines()[1]) == {"a": {"b": 2}, "n": 2}


def test_xml(init):
    text = (
        '<shop><order id="1"><to><city>Porto</city></to><tag>a</tag><tag>b</tag></order>'
        '<order id="2"><to><city>7</city></to><tag>c</tag></order></shop>'
    )
    assert init('<?xml version="1.0"?>\n' + text, "in.xml").status == 0
    assert (copy(), findings()) == (text, [])


@pytest.mark.parametrize(
    ("name", "text"),
    [("in.xml", "<a><r><zip>01067</zip></r></a>"), ("in.json", '[{"id": 12345678901234567890123}]')],
)
def test_a_number_that_the_reader_changes_is_a_warning(init, name, text):
    assert "whatever its column's type" in init(text, name).err
    assert findings() == ["unconfirmed-guess"]


def test_so_is_the_text_of_a_record_in_xml(init):
    assert "Clinker drops `Ana`" in init('<a><r id="1">Ana</r><r id="2">Ben</r></a>', "in.xml").err


def test_one_line_of_json_lines_is_one_record(init):
    init(json.dumps(RECORDS[0]), "in.jsonl")
    assert json.loads(copy()) == RECORDS[0]


def test_nothing_is_overwritten(init, tmp_path):
    write_files(tmp_path, {"in_out.csv": "mine"})
    init("a\n1\n")
    assert command("run", "in.yaml").status == 0
    before = snapshot(tmp_path)
    assert before[tmp_path / "in_out.csv"] == b"mine"
    assert [command("init", "in.csv", *more).status for more in ([], ["--output", "in.csv"])] == [2, 2]
    assert snapshot(tmp_path) == before


def test_the_data_must_be_below_the_pipeline(init, tmp_path):
    assert init("a\n1\n", "data/in.csv").status == 0
    assert source()["path"] == "data/in.csv"
    assert command("init", "data/in.csv", "--output", "elsewhere/p.yaml").status == 2


DAYS = st.dates(date(1990, 1, 1), date(2040, 1, 1))
AMOUNTS = st.decimals(-(10**7), 10**7, places=2)
# Each column is written in one way.
COLUMNS = [
    st.text("abé€’ ,;|\t\"'\n#$={}", max_size=6),
    st.text("0123456789.+-e", max_size=22),
    st.integers(-(10**20), 10**20).map(str),
    st.floats().map(repr),
    *(AMOUNTS.map(spell) for spell in (str, "{:,}".format, lambda amount: str(amount).replace(".", ","))),
    *(DAYS.map(f"{{:{one}}}".format) for one in ("%F", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%b %d, %Y")),
    st.datetimes().map(str),
    *map(st.sampled_from, (["true", "false"], ["Y", "N"], ["Yes", "No"])),
]


@st.composite
def tables(draw):
    names = st.sampled_from(["id", "Unit Price", "größe", "if", "a.b", "${X}", "n: 1", " pad", "null"])
    header, height = draw(st.lists(names, min_size=1, max_size=4, unique=True)), draw(st.integers(1, 5))
    cells = (draw(st.sampled_from(COLUMNS)) | st.just("") for _ in header)
    columns = [draw(st.lists(cell, min_size=height, max_size=height)) for cell in cells]
    return [header, *map(list, zip(*columns, strict=True))]


@given(
    tables(),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8", "utf-8-sig", "cp1252", "utf-16"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["", "", "", "Sales of 2024\n"]),
)
def test_every_value_comes_back_or_the_user_is_told(table, delimiter, encoding, line_end, quoting, title):
    lines = []
    for row in table:
        csv.writer(line := io.StringIO(), delimiter=delimiter, quoting=quoting).writerow(row)
        lines.append(line.getvalue().removesuffix("\r\n") + line_end)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_files(folder, {"in.csv": (title + "".join(lines)).encode(encoding)})
        result = command("init", folder / "in.csv")
        if result.status:
            assert (result.status, bool(result.err)) == (1, True)
            # A plain table must not be refused.
            assert title or not encoding.startswith("utf-8") or len(table[0]) == 1, result.err
            return
        assert command("run", folder / "in.yaml").status == 0
        if "unconfirmed-guess" in result.err:
            return
        with open(folder / "in_out.csv", encoding="utf-8", newline="") as file:
            back = list(csv.reader(file, delimiter=delimiter if len(table[0]) > 1 else ","))
        schema = plain_yaml(folder / "in.yaml")["nodes"][0]["config"]["schema"]
    # Above a single column, nothing tells a title from a header.
    back = back[1:] if title and len(table[0]) == 1 else back
    for entry, was, now in zip(schema, zip(*table, strict=True), zip(*back, strict=True), strict=True):
        is_respelt = f"in `{entry['name']}`" in result.err and entry["type"] != "string"
        assert was == now or (is_respelt and len(set(was)) == len(set(now))), result.err
