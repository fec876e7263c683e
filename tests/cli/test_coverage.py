"""`test --coverage`, and what makes a test fail or not."""

import json

import pytest

from tests.run.support import analysed, node, sink, source, transform
from tests.support import command, edit, write_files

COMPOSITION = """\
_compose:
  name: grade
  inputs: {given: {schema: [{name: k, type: string}, {name: a, type: int}, {name: b, type: any}]}}
  outputs: {result: graded}
nodes:
  - type: transform
    name: graded
    input: given
    config:
      cxl: |
        use sizes
        emit grade = if a > 5 then "high" else sizes.of(a)
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    return tmp_path


def stored(folder, nodes, files=None):
    analysed(folder, nodes, files)
    result = command("test", "--update", "pipeline.yaml")
    assert result.status == 0, result
    return folder / "pipeline.tests/default"


def untested():
    lines = command("test", "--coverage").out.splitlines()
    return [line.partition("no test takes ")[2] for line in lines if "no test takes" in line]


def test_each_kind_of_branch_is_named(folder):
    cxl = "filter a > 0\\nemit c = b ?? 7\\nemit d = match a { 1 => 1, 9 => 2, _ => 3 }"
    cxl += "\\nemit e = if a > 0 then 1"
    join = 'where: l.k == r.k, on_miss: skip, propagate_ck: driver, cxl: "emit k = l.k\\nemit a = l.a"'
    rules = "[{name: big, when: a > 9, mutate: {set: {a: '0'}}},"
    rules += " {name: any, when: a > 2, mutate: {set: {a: '1'}}}]"
    stored(
        folder,
        [
            source(),
            source("other", path="path: rows.csv"),
            transform("calc", "rows", cxl),
            node("combine", "join", "{l: calc, r: other}", join),
            node("reshape", "shape", "join", f"partition_by: [k], rules: {rules}"),
            node(
                "cull",
                "screen",
                "shape",
                "partition_by: [k], removed_to: gone, rules: [{name: many, drop_group_when: count(*) > 9}]",
            ),
            node("route", "split", "screen", "conditions: {low: a < 9}, default: high"),
            node(
                "aggregate", "sums", "split.low", "group_by: [k], cxl: emit n = if count(*) > 0 then 1 else 0"
            ),
            sink("sums"),
            sink("split.high", "high"),
            sink("screen.gone", "gone"),
        ],
    )
    assert untested() == [
        "the side of `filter a > 0` that drops a row",
        "the fallback `?? 7`",
        "the arm `9 => 2`",
        "the way past every arm of `if a > 0 then 1`",
        "a miss of the join with `other`",
        "the rule `big`",
        "the rule `many`",
        "the route `high`",
        "the arm `else 0`",
    ]


def test_compositions_and_modules_are_covered_in_their_own_files(folder):
    files = {
        "grade.comp.yaml": COMPOSITION,
        "rules/sizes.cxl": 'fn of(n) = if n > 0 then "some" else "none"\n',
    }
    call = "{type: composition, name: call, input: rows, use: grade.comp.yaml, inputs: {given: rows}}"
    stored(folder, [source(), call, sink("call")], files)
    assert command("test", "--coverage").out.splitlines()[1:] == [
        'grade.comp.yaml:12:36: no test takes the arm `then "high"`',
        'rules/sizes.cxl:1:38: no test takes the arm `else "none"`',
        "Branches taken: 2 of 4 (50%)",
        "1 passed, 0 failed",
    ]


def test_tests_cover_together_and_too_few_branches_fail(folder):
    stored(folder, [source(), transform("calc", "rows", "emit c = if a > 5 then 1 else 0"), sink("calc")])
    assert [command("test", "--coverage", "--fail-under", least).status for least in (50, 50.5, 101)] == [
        0,
        1,
        2,
    ]
    write_files(folder, {"high.csv": "k,a,b\nx,9,\n"})
    command("test", "--update", "pipeline.yaml", "--name", "high", "--fixture", "rows=high.csv")
    result = command("test", "--fail-under", 100, "--format", "json")
    assert (result.status, [one["taken"] for one in json.loads(result.out)["branches"]]) == (0, [True, True])


def test_a_test_keeps_its_clock_and_ids(folder):
    cxl = "emit n = now\\nemit id = $pipeline.execution_id\\nemit batch = $source.batch"
    test = stored(folder, [source(), transform("calc", "rows", cxl), sink("calc")])
    assert command("test").status == 0
    (test / "clock.toml").write_text('now = "2001-02-03T04:05:06"')
    assert command("test", "--update").status == 0
    assert '"n": "2001-02-03T04:05:06"' in (test / "expected/out.jsonl").read_text()


@pytest.mark.parametrize(
    ("cxl", "sink_keys", "status"),
    [("", "", 0), ("", ", sort_order: [k]", 1), ("", ", sort_order: [one]", 0), (None, "", 1)],
)
def test_order_counts_only_where_it_is_fixed(folder, cxl, sink_keys, status):
    last = node(
        "sink", "out", "rows" if cxl is None else "sums", f"name: out, type: csv, path: o.csv{sink_keys}"
    )
    sums = [] if cxl is None else [node("aggregate", "sums", "rows", "group_by: [k], cxl: emit one = min(1)")]
    expected = stored(folder, [source(), *sums, last]) / "expected/out.jsonl"
    first, second, *rest = expected.read_text().splitlines()
    expected.write_text("\n".join([second, first, *rest]))
    result = command("test")
    assert (result.status, "another order" in result.out) == (status, bool(status))


@pytest.mark.parametrize(
    ("row", "status"),
    [
        ('{"t":"2024-01-02 03:04:05.000","d":1.5,"a":1.0,"k":"\\u0078"}', 1),
        ('{"t":"2024-01-02 03:04:05.000","d":1.5,"b":null,"a":1.0,"k":"\\u0078"}', 0),
        ('{"k": "x", "a": "1", "b": null, "d": "1.50", "t": "2024-01-02T03:04:05"}', 1),
        ('{"k": "x", "a": true, "b": null, "d": "1.50", "t": "2024-01-02T03:04:05"}', 1),
        ("not json", 1),
    ],
)
def test_rows_are_compared_as_values(folder, row, status):
    cxl = "emit d = '1.50'.to_decimal()\\nemit t = '2024-01-02T03:04:05'.to_datetime()"
    test = stored(
        folder, [source(), transform("calc", "rows", cxl), sink("calc")], {"rows.csv": "k,a,b\nx,1,\n"}
    )
    (test / "expected/out.jsonl").write_text(row)
    assert command("test").status == status


def test_many_changed_rows_are_summed_up(folder):
    rows = "k,a,b\n" + "".join(f"k{n},{n},\n" for n in range(300))
    cxl = "emit c = if a < 290 then 1 else 0\\nemit d = if a < 290 then a + 1 else 0"
    stored(folder, [source(), transform("calc", "rows", cxl), sink("calc")], {"rows.csv": rows})
    edit(folder / "pipeline.yaml", "then 1 ", "then 2 ")
    edit(folder / "pipeline.yaml", "a + 1", "a + 2")
    lines = command("test").out.splitlines()
    assert lines[1:3] == ["  out.jsonl: 290 changed (c, d)", '  ~ k = "k0": c 1 → 2, d 1 → 2']
    assert lines[7:] == ["  … 285 more rows", "0 passed, 1 failed"]
