"""A pipeline gives the same bytes, dead letters and failure with any memory limit as with none."""

import json
import re
from math import inf
from random import Random

import pytest

from clinker_engine.run import context
from clinker_engine.run.execute import run_pipeline
from clinker_engine.run.spill import join_table, memory, partitions, tape
from tests.conformance import cases
from tests.run.support import CONTINUE, analysed, node, sink
from tests.support import analyse_file

GROUPS = (
    "generated", "aggregate", "combine", "correlation", "cull", "documents", "envelope", "errors", "merge",
    "reshape", "window",
)  # fmt: skip
RECORDED = [case for group in GROUPS for case in cases.load(f"{group}/") if case["kind"] == "run"]

TYPES = {
    "k": "string", "n": "int", "big": "int", "f": "float", "d": "decimal", "day": "date", "at": "date_time",
    "x": "any",
}  # fmt: skip
ODD_VALUES = [None, True, 1, -0.0, "", "a\0b", "é😀", [], [1, [2.5, None]], [{"b": 1, "a": {"c": []}}]]
# What a file cannot hold: NaN, and arrays and maps of dates and decimals.
MAKE_ODD = """
    emit nan = if n % 5 == 0 then "NaN".to_float() else f
    emit nested = if n % 3 == 0 then [day, d, {"at": at}] else [x]
"""
WINDOW_CALLS = (
    "row_number()", "rank()", "dense_rank()", "count()", "sum(d)", "cumulative_sum(f)", "cumulative_sum(d)",
    "avg(n)", "min(day)", "max(at)", "first_value(nested)", "last_value(nan).to_string()", "first().x",
    "last().big", "lag(1).d", "lead(3).nested", "lag(n).day", "any(n > 7)", "every(100 / (n - 9) < 50)",
    "collect(day).length()",
)  # fmt: skip


def outcome_with(limit, analysis, monkeypatch):
    """All that a user sees of a run, and whether it spilled."""
    monkeypatch.setattr(context, "memory_limit", lambda _: limit)
    outcome = run_pipeline(analysis, analysis.workspace)
    files = {}
    for one in outcome.written:
        files[one.path.name] = one.path.read_bytes()
        if files[one.path.name].startswith(b"_cxl_dlq_id"):
            # A dead letter starts with a new id and the time.
            files[one.path.name] = re.sub(rb"(?m)^[-0-9a-f]{36},[^,]*", b"", files[one.path.name])
        one.path.unlink()
    return (files, outcome.status, outcome.failure and repr(outcome.failure), repr(outcome.warnings)), bool(
        outcome.spilled_bytes
    )


def work_on_single_rows(monkeypatch):
    """So that two rows are already too many for a share."""
    for module in (join_table, memory, partitions, tape):
        monkeypatch.setattr(module, "FEWEST_ROWS", 1)


@pytest.mark.parametrize("case", RECORDED, ids=lambda case: case["id"])
def test_a_recorded_pipeline(case, tmp_path, monkeypatch):
    analysis = analyse_file(cases.materialise(case, tmp_path))
    expected, _ = outcome_with(inf, analysis, monkeypatch)
    work_on_single_rows(monkeypatch)
    assert outcome_with(0, analysis, monkeypatch)[0] == expected


def random_file(dice):
    """Some keys are far commoner than others. A few rows have a column too many, or a cell that is bad."""
    keys = dice.choice([1, 4, 60, 1000])

    def row():
        cells = {
            "k": f"k{int(keys * dice.random() ** 3)}",
            "n": dice.randrange(-2, 12) if dice.random() < 0.99 else "oops",
            "big": dice.choice([2**63 - 1, -(2**63), 2**53 + 1, 0]),
            "f": dice.choice([-0.0, 0.0, 0.1, 1e300, 5e-324]),
            "d": dice.choice(["1.50", "1.5", "0.000", "-7", "12345678901234567890.12"]),
            "day": dice.choice(["1970-01-01", "0001-01-01", "2024-02-29"]),
            "at": dice.choice(["1970-01-01T00:00:00", "9999-12-31T23:59:59", "2024-02-29T06:00:00"]),
            "x": dice.choice(ODD_VALUES),
        }
        cells |= {name: None for name in ("k", "f", "d", "day", "at") if dice.random() < 0.05}
        return cells | ({"extra": dice.choice(ODD_VALUES)} if dice.random() < 0.1 else {})

    return json.dumps({"head": {"title": "t"}, "rows": [row() for _ in range(dice.randint(150, 500))]})


def random_source(dice, name, more):
    schema = ", ".join(
        f"{{name: {column}, type: {kind if column in ('n', 'big', 'x') else f'{{nullable: {kind}}}'}}}"
        for column, kind in TYPES.items()
    )
    config = (
        f"name: {name}, type: json, path: {name}.json, options: {{record_path: rows}}, schema: [{schema}]"
    )
    head = "{extract: {json_pointer: /head}, fields: {title: string}}"
    return node("source", name, None, f"{config}, envelope: {{sections: {{head: {head}}}}}{more}")


def cxl(text):
    return "cxl: " + json.dumps(text).replace("    ", "")


def random_order(dice, *null_orders):
    keys = [
        {"field": column, "order": dice.choice(["asc", "desc"])}
        | ({"null_order": dice.choice(null_orders)} if null_orders else {})
        for column in dice.sample(["n", "f", "d", "day", "at", "k"], dice.randint(0, 2))
    ]
    return json.dumps(keys)


def random_holder(dice, kind, name, reads):
    """A node that holds rows, and keeps the columns that the others read."""
    by = json.dumps(dice.choice([["k"], ["k"], ["n"], ["k", "day"], ["d"], ["f", "at"]]))
    if kind == "window":
        calls = dice.sample(WINDOW_CALLS, 4)
        lines = [f"emit {name}_{at} = $window.{call}" for at, call in enumerate(calls)]
        more = [
            "filter n != 3",
            f"emit {name}_ratio = 10 / n",
            "distinct by k",
            "emit each one in nested { }",
        ]
        filling = dice.choice(["", "", ", source: filling, on: k"])
        order = random_order(dice, "first", "last", "drop")
        window = f"{{group_by: {dice.choice([by, by, '[]'])}, sort_by: {order}{filling}}}"
        text = "\n".join(lines + dice.sample(more, dice.randint(0, 1)))
        return node("transform", name, reads, f"analytic_window: {window}, {cxl(text)}")
    if kind == "reshape":
        rule = "{name: r, when: n > 8, mutate: {set: {big: n}}, synthesize: {copy_from: trigger}}"
        return node(kind, name, reads, f"partition_by: {by}, order_by: {random_order(dice)}, rules: [{rule}]")
    if kind == "cull":
        rule = "{name: r, drop_group_when: count(*) == 2}"
        return node(kind, name, reads, f"partition_by: {by}, removed_to: gone, rules: [{rule}]")
    where = dice.choice(
        ["a.k == b.k", "a.k == b.k and a.day == b.day", "a.k == b.k and a.n < b.n", "a.n > b.n"]
    )
    text = "".join(f"emit {column} = a.{column}\n" for column in [*TYPES, "nan", "nested"])
    text += "".join(f"emit {name}_{column} = b.{column}\n" for column in ("f", "d", "at", "x"))
    config = f"where: {where}, match: first, on_miss: null_fields, propagate_ck: driver, {cxl(text)}"
    return node(kind, name, f"{{a: {reads}, b: other}}", config)


def json_sink(name, reads, more=""):
    """With a transform before it, since JSON has no NaN."""
    text = cxl("emit nan = nan.to_string()\nemit title = $doc.head.title")
    sink = node("sink", name, f"{name}_texts", f"name: {name}, type: json, path: {name}.json{more}")
    return [node("transform", f"{name}_texts", reads, text), sink]


@pytest.mark.parametrize("seed", range(30))
def test_a_generated_pipeline(seed, tmp_path, monkeypatch):
    dice = Random(seed)
    nodes = [
        random_source(dice, "rows", dice.choice(["", "", ", correlation_key: k"])),
        *(random_source(dice, name, "") for name in ("other", "filling")),
        node("transform", "n0", "rows", cxl(MAKE_ODD)),
    ]
    kinds = dice.choices(["window", "window", "reshape", "cull", "combine"], k=dice.randint(1, 3))
    for number, kind in enumerate(kinds, 1):
        nodes.append(random_holder(dice, kind, f"h{number}", f"n{number - 1}"))
        # Clinker cannot run a window straight after a reshape or a cull.
        nodes.append(node("transform", f"n{number}", f"h{number}", cxl("emit big = big")))
        if kind == "cull":
            nodes += json_sink(f"gone{number}", f"h{number}.gone")
    last = f"n{len(kinds)}"
    nodes += [
        *json_sink("out", last, f", sort_order: {random_order(dice, 'first', 'last')}"),
        node(
            "aggregate", "sums", last, "group_by: [k, n], " + cxl("emit total = sum(d)\nemit top = max(at)")
        ),
        sink("sums", "totals"),
    ]
    files = {f"{name}.json": random_file(dice) for name in ("rows", "other", "filling")}
    analysis = analysed(tmp_path, nodes, files, CONTINUE)
    expected, _ = outcome_with(inf, analysis, monkeypatch)
    assert expected[2] is None
    for limit in (0, dice.randrange(20_000, 100_000)):
        assert outcome_with(limit, analysis, monkeypatch) == (expected, True)


EFFECTS = (
    "distinct by k", "distinct by n", "distinct by d", "distinct by day", "distinct by nan", "distinct",
    "filter n != 3", "emit ratio = 10 / n", "emit each one in nested { }", "emit $record.own = n",
    "emit $pipeline.last = $window.row_number() * 100 + n", "emit $source.last = n",
    "emit before = $pipeline.last", "emit before = peek.last()",
)  # fmt: skip


@pytest.mark.parametrize("seed", range(40))
def test_a_window_has_its_effects_in_the_order_of_the_rows(seed, tmp_path, monkeypatch):
    dice = Random(seed)
    lines = ["emit place = $window.row_number()", *dice.sample(EFFECTS, 4)]
    text = "use peek\n" * any("peek" in line for line in lines) + "\n".join(lines)
    variables = [("own", "record"), ("last", "pipeline"), ("last", "source")]
    declares = [{"name": name, "scope": scope, "type": "int", "default": 0} for name, scope in variables]
    window = f"{{group_by: {dice.choice(['[k]', '[n]', '[]'])}, sort_by: {random_order(dice)}}}"
    reads = "emit last = [$pipeline.last, $source.last, $record.own]"
    nodes = [
        random_source(dice, "rows", ""),
        node("transform", "odd", "rows", cxl(MAKE_ODD)),
        node("transform", "w", "odd", f"analytic_window: {window}, declares: {declares}, {cxl(text)}"),
        node("transform", "after", "w", cxl(reads)),
        *json_sink("out", "after"),
    ]
    files = {"rows.json": random_file(dice), "rules/peek.cxl": "fn last() = $pipeline.last"}
    analysis = analysed(tmp_path, nodes, files, CONTINUE)
    expected, _ = outcome_with(inf, analysis, monkeypatch)
    assert expected[2] is None
    assert outcome_with(0, analysis, monkeypatch)[0] == expected
