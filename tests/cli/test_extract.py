"""`test --update --extract`: the test is small, stands alone, and notices a change to any branch."""

import json
import random
import shutil

import pytest

from tests import shop
from tests.run.support import analysed, node, sink, source, transform
from tests.support import command, edit, snapshot

SHOP_EDITS = [
    ('filter status != "cancelled"', "filter true"),
    ("then 0.3", "then 0.31"),
    ("then 0.1 ", "then 0.11 "),
    ("else rebate", "else rebate + 0.01"),
    ("=> 0.19", "=> 0.2"),
    ("=> 0.2,", "=> 0.21,"),
    ("=> 0.081", "=> 0.08"),
    ("_ => 0.0", "_ => 0.01"),
    ("then 0.0 else", "then 0.1 else"),
    ("else 4.9", "else 5.9"),
    ('"120.0"', '"121.0"'),
    ("count(*) > 8", "count(*) > 80"),
    ('country == \\"DE\\" or country == \\"FR\\"', "false"),
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    return tmp_path


def extract(pipeline="pipeline.yaml", *words):
    result = command("test", "--update", "--extract", pipeline, *words)
    assert result.status == 0, result
    return result.out


def test_the_shops_test_is_small_stands_alone_and_notices_each_change(folder):
    shop.write(folder, 12_000)
    out = extract("shop.yaml")
    assert "no real row takes a miss of the join with `customers`" in out
    assert "hold real data" in out
    inputs = list(folder.glob("shop.tests/extracted/inputs/*.csv"))
    assert sum(len(path.read_text().splitlines()) for path in inputs) < 200
    for path in inputs:
        assert set(path.read_text().splitlines()) <= set(
            (folder / "data" / path.name).read_text().splitlines()
        )
    shutil.rmtree(folder / "data")
    assert command("test").status == 0
    for old, new in SHOP_EDITS:
        assert old in shop.PIPELINE
        (folder / "shop.yaml").write_text(shop.PIPELINE.replace(old, new))
        assert ".jsonl: " in command("test").out, old


@pytest.mark.parametrize("seed", range(3))
def test_a_change_that_shows_in_the_whole_files_fails_the_extracted_test(folder, seed):
    """Each `«right¦wrong»` is the result of one branch. Later nodes hide most rows' effects."""
    dice = random.Random(seed)

    def number():
        return dice.randrange(10, 90)

    def rows(count, keys):
        cells = ((dice.randrange(keys), dice.randrange(100), dice.choice(["", 1, 2])) for _ in range(count))
        return "k,a,b\n" + "".join(f"k{k},{a},{b}\n" for k, a, b in cells)

    def arm(right):
        return f"«{right}¦{right} + 1»"

    mutation, removal = f"{{set: {{a: '{arm(50)}'}}}}", f"«sum(a) > {200 + number()}¦false»"
    kinds = [
        ("transform", f'cxl: "emit a = if a > {number()} then {arm("a - 9")} else {arm("a + 3")}"'),
        ("transform", f'cxl: "emit a = a + (b ?? {arm(5)})"'),
        ("transform", f'cxl: "emit a = match a % 7 {{ 0 => {arm(number())}, _ => {arm("a")} }}"'),
        ("transform", f'cxl: "filter «a % 3 != {dice.randrange(3)}¦true»"'),
        ("reshape", f"partition_by: [k], rules: [{{name: r, when: a > 85, mutate: {mutation}}}]"),
        (
            "combine",
            "where: l.k == r.k, on_miss: «skip¦null_fields», propagate_ck: driver, match: first,"
            ' cxl: "emit k = l.k\\nemit a = l.a + (r.a ?? 0) % 2\\nemit b = l.b"',
        ),
        ("cull", f"partition_by: [k], removed_to: gone, rules: [{{name: c, drop_group_when: {removal}}}]"),
    ]  # fmt: skip
    nodes, last = [source(), source("lookup")], "rows"
    for at, (kind, config) in enumerate(dice.sample(kinds, 6)):
        nodes.append(node(kind, f"n{at}", f"{{l: {last}, r: lookup}}" if kind == "combine" else last, config))
        last = f"n{at}"
        nodes += [sink(f"{last}.gone", "gone")] * (kind == "cull")
    analysed(folder, [*nodes, sink(last)], {"rows.csv": rows(300, 70), "lookup.csv": rows(60, 70)})
    parts = (folder / "pipeline.yaml").read_text().replace("»", "«").split("«")

    def write(wrong=None):
        text = "".join(part.split("¦")[at == wrong] for at, part in enumerate(parts))
        (folder / "pipeline.yaml").write_text(text)

    write()
    assert command("test", "--update", "pipeline.yaml").status == 0
    extract()
    noticed = 0
    for wrong in range(1, len(parts), 2):
        write(wrong)
        whole, small = json.loads(command("test", "--format", "json").out)["tests"]
        assert bool(small["files"]) >= bool(whole["files"]), parts[wrong]
        noticed += bool(small["files"])
    assert noticed > 3


JOIN = 'where: l.k == r.k, on_miss: skip, propagate_ck: driver, cxl: "emit a = l.a\\nemit c = r.c"'
RARE = "emit c = if a % 2 == 0 then 1 else 0"


@pytest.mark.parametrize(
    "nodes",
    [
        [transform("last", "rows", "filter b == 1\\nfilter a % 97 == 50")],
        [
            transform("calc", "rows", f"{RARE}\\nfilter a % 97 == 50"),
            node("aggregate", "last", "calc", "group_by: [b], cxl: emit n = sum(c)"),
        ],
        [
            source("lookup", path="path: rows.csv"),
            transform("calc", "lookup", RARE),
            transform("few", "rows", "filter a % 97 == 50"),
            node("combine", "last", "{l: few, r: calc}", JOIN),
        ],
    ],
    ids=["a later filter", "a filter and a total", "a lookup"],
)
def test_the_few_rows_whose_effect_shows_are_found(folder, nodes):
    rows = "k,a,b\n" + "".join(f"k{n},{n},{n % 3}\n" for n in range(600))
    analysed(folder, [source(), *nodes, sink("last")], {"rows.csv": rows})
    out = extract()
    assert "no sink was seen" not in out
    assert "no small set" not in out


@pytest.mark.parametrize(
    ("config", "content", "cut"),
    [
        ("type: csv", 'k,a\r\nx,1\r\n\r\n"y\n,z",2\r\nz,3', 'k,a\r\nx,1\r\n"y\n,z",2\r\n'),
        (
            "type: json",
            '{"k":"x","a":1}\n{"k":"y","a":1}\n{"k": "z", "a": 2}',
            '{"k":"x","a":1}\n{"k": "z", "a": 2}\n',
        ),
        (
            "type: json, options: {record_path: d.rows}",
            '{"n":[1],"d":{"rows":[{"k":"x","a":1},{"k":"y","a":1},{"k":"z","a":2}],"m":2}}',
            '{"n":[1],"d":{"rows":[{"k":"x","a":1},{"k":"z","a":2}],"m":2}}',
        ),
        (
            "type: json, split_to_rows: [items]",
            '[{"k":"x","items":[{"a":1},{"a":1}]},{"k":"y","items":[{"a":1}]},{"k":"z","items":[{"a":2}]}]',
            '[{"k":"x","items":[{"a":1},{"a":1}]},{"k":"z","items":[{"a":2}]}]',
        ),
        (
            "type: xml, options: {record_path: all/r}",
            '<all v="1"><r><k>x</k><a>1</a></r><r><k>y</k><a>1</a></r><r><k>&amp;</k><a>2</a></r></all>',
            '<all v="1"><r><k>x</k><a>1</a></r><r><k>&amp;</k><a>2</a></r></all>\n',
        ),
        ("type: fixed_width", "x1\ny1\nz2\n", "x1\nz2\n"),
    ],
)  # fmt: skip
def test_a_file_is_cut_in_its_own_format(folder, config, content, cut):
    k, a = (f", start: {at}, width: 1" if "fixed" in config else "" for at in (0, 1))
    schema = f"[{{name: k, type: string{k}}}, {{name: a, type: int{a}}}]"
    rows = node("source", "rows", None, f"name: rows, path: in.dat, schema: {schema}, {config}")
    analysed(folder, [rows, transform("calc", "rows", "emit c = if a == 1 then 1 else 0"), sink("calc")])
    (folder / "in.dat").write_bytes(content.encode())
    extract()
    assert (folder / "pipeline.tests/extracted/inputs/rows.dat").read_bytes().decode() == cut


def test_extracting_again_keeps_the_environment_and_never_takes_another_tests_inputs(folder):
    analysed(
        folder,
        [source(), transform("calc", "rows", "emit c = if a > ${LEAST:-1} then 1 else 0"), sink("calc")],
    )
    extract()
    manifest = folder / "pipeline.tests/extracted/test.toml"
    manifest.write_text(manifest.read_text() + '[environment]\nLEAST = "9"  # high\n')
    assert "no real row takes the arm `then 1`" in extract()
    assert "# high" in manifest.read_text()
    command("test", "--update", "pipeline.yaml", "--name", "whole")
    before = snapshot(folder)
    assert command("test", "--update", "--extract", "pipeline.yaml", "--name", "whole").status == 1
    assert command("test", "--extract", "pipeline.yaml").status == 2
    edit(folder / "pipeline.yaml", "emit c = if", "emit c = 1 / 0 + if")
    assert command("test", "--update", "--extract", "pipeline.yaml").status == 1
    edit(folder / "pipeline.yaml", "emit c = 1 / 0 + if", "emit c = if")
    assert snapshot(folder) == before


@pytest.mark.parametrize(
    ("kind", "content", "cut"),
    [("csv", "S,1\nS,1\nS,2\nT,3\n", "S,1\nS,2\nT,2\n"), ("fixed_width", "S1\nS1\nS2\nT3\n", "S1\nS2\nT2\n")],
)
def test_a_trailer_counts_the_records_that_are_left(folder, kind, content, cut):
    is_csv = kind == "csv"
    tag, cell = ("" if is_csv else f", start: {at}, width: 1" for at in (0, 1))
    columns = f"columns: [{{name: tag, type: string{tag}}}, {{name: a, type: int{cell}}}]"
    config = f"""
        name: rows, type: {kind}, path: in.dat, {"options: {has_header: false}," * is_csv}
        schema: {{
          discriminator: {"{field: tag}" if is_csv else "{start: 0, width: 1}"},
          records: [{{id: sale, tag: S, {columns}}}, {{id: total, tag: T, {columns}}}],
          structure: [{{record: total, count: a}}]}}
    """
    calc = transform("calc", "rows", "emit c = if a == 1 then 1 else 0")
    analysed(folder, [node("source", "rows", None, config), calc, sink("calc")], {"in.dat": content})
    extract()
    assert (folder / "pipeline.tests/extracted/inputs/rows.dat").read_text() == cut
