"""`diff` against a comparison of what two runs write, for seeded edits of pipelines."""

import csv
import json
import random
from collections import Counter

import pytest

from clinker_engine.run.diff import compare
from tests import shop
from tests.conformance import cases
from tests.git import commit
from tests.run.test_sample_properties import GENERATED, each_of
from tests.support import analyse_file, command

EDITS = [
    ('status != "cancelled"', 'status != "cancelled" and qty != {n}'),
    ('filter status != "cancelled"', "filter qty != {n}"),
    ("coupon.upper()", "coupon.lower()"),
    ("then 0.3", "then 0.{n}"),
    ('"DE" => 0.19', '"DE" => 0.{n}'),
    ("net >= 50.0", "net >= {n}0.0"),
    ("qty > 400", "qty > {n}"),
    ("count(*) > 8", "count(*) > {n}"),
    ('== \\"FR\\"', '== \\"US\\"'),
    ("o.qty * p.price", "(o.qty + {n}) * p.price"),
    ("emit country = c.country", 'emit country = if o.qty == {n} then "XX" else c.country'),
    ("sum(qty)", "max(qty)"),
]
HARMLESS = [
    ("field: day, order: asc", "field: day, order: desc"),
    ("path: out/eu.csv", "path: out/eu.csv, sort_order: [total]"),
    ("taxed", "with_tax"),
    ("o.qty * p.price", "p.price * o.qty"),
    ("qty > 400", "400 < qty"),
    ("limit: 2G", "limit: 16K"),
]
SINKS = {"eu_orders": "eu", "other_orders": "abroad", "to_review": "review", "totals": "totals"}


def written(folder):
    """By sink, the rows that `run` writes, each under its first cell, which is its key."""
    assert command("run", folder / "shop.yaml").status == 0
    files = {sink: (folder / f"out/{name}.csv").read_text().splitlines() for sink, name in SINKS.items()}
    return {sink: {next(iter(row.values())): row for row in csv.DictReader(files[sink])} for sink in SINKS}


def by_key(name, old, new):
    changed = [
        [column for column in new[key] if old[key][column] != new[key][column]] for key in old.keys() & new
    ]
    return {
        "name": name,
        "added": len(new.keys() - old),
        "removed": len(old.keys() - new),
        "changed": sum(map(bool, changed)),
        "columns": dict(Counter(column for columns in changed for column in columns)),
    }


@pytest.mark.parametrize("seed", range(24))
def test_the_counts_are_those_of_two_runs(seed, tmp_path, monkeypatch):
    dice = random.Random(seed)
    monkeypatch.setattr(compare, "_ROWS_OF_A_PART", 100)
    shop.write(tmp_path, 400)
    commit(tmp_path)
    before, text, is_harmless = written(tmp_path), shop.PIPELINE, seed % 4 == 0
    for old, new in dice.sample(HARMLESS, 2) + dice.sample(EDITS, 0 if is_harmless else dice.randint(1, 3)):
        assert old in shop.PIPELINE
        text = text.replace(old, new.format(n=dice.randint(1, 7)))
    (tmp_path / "shop.yaml").write_text(text)
    after = written(tmp_path)
    status, out, _ = command("diff", tmp_path, "--format", "json")
    [entry] = json.loads(out)
    assert {sink["name"]: sink for sink in entry["sinks"]} == {
        name: by_key(name, before[name], after[name]) for name in SINKS
    }
    assert status == (before != after)
    assert not (is_harmless and status)


@each_of(GENERATED[::3])
def test_a_pipeline_does_not_differ_from_itself(case, tmp_path):
    path = cases.materialise(case, tmp_path)
    comparison = compare.compare_versions(analyse_file(path), analyse_file(path), in_editor=True)
    assert not any(node.differs for node in comparison.nodes)
    failed = command("run", path).status not in (0, 2)
    assert failed or not comparison.failure
