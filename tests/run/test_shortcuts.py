"""An operator that takes a shortcut gives the same bytes as when a harmless change bars the shortcut."""

from random import Random

import pytest

from tests.run.support import CONTINUE, lines, node, run, sink, source, transform


def random_rows(seed, count=2500):
    chance = Random(seed)
    keys = ["", *(f"g{number}" for number in range(count // 4))]
    rows = (
        f"{chance.choice(keys)},{2**53 + chance.randrange(400)},{chance.choice(['', 0, 1, 2, 3])}\n"
        for _ in range(count)
    )
    return "k,a,b\n" + "".join(rows)


@pytest.mark.parametrize(
    ("reshaped_by", "culled_by", "action"),
    [
        ("k", "k", "mutate: {set: {b: '9'}}"),
        ("a", "a", "synthesize: {copy_from: trigger, overrides: {k: '\"new\"'}}"),
        ("b", "b", "mutate: {set: {a: '9'}}"),
        ("k, b", "b, k", "mutate: {set: {a: '9'}}"),
        ("k, b", "k", "mutate: {set: {a: '9'}}"),
        ("k", "k", "synthesize: {copy_from: trigger, overrides: {k: '\"g1\"'}}"),
        ("k", "k", "synthesize: {copy_from: none, overrides: {k: '\"g1\"', a: '1', b: '1'}}"),
    ],
)
def test_a_cull_straight_after_a_reshape(tmp_path, reshaped_by, culled_by, action):
    rule = f"{{name: r, when: 'b == 1', {action}}}"
    reshape = node("reshape", "shaped", "rows", f"partition_by: [{reshaped_by}], rules: [{rule}]")
    config = f"""
        partition_by: [{culled_by}], order_by: [{{field: a, order: desc}}], removed_to: gone,
        rules: [{{name: r, drop_group_when: 'count(*) % 3 == 1 or min(a) == 9'}}]
    """
    written = []
    for reads, between in ("shaped", []), ("same", [transform("same", "shaped", "filter true")]):
        (folder := tmp_path / reads).mkdir()
        nodes = [source(), reshape, *between, node("cull", "culled", reads, config)]
        outcome = run(
            folder, [*nodes, sink("culled"), sink("culled.gone", "gone")], {"rows.csv": random_rows(1)}
        )
        assert not outcome.failure
        written.append((lines(folder / "out.csv"), lines(folder / "gone.csv")))
    assert written[0] == written[1]
    assert sum(map(len, written[0])) >= 2500


def test_an_aggregate_of_batches_from_one_file_or_several(tmp_path):
    """A reshape is not used to mix the files, as it would end their documents."""
    files = {f"part{number}.csv": random_rows(number, 40) for number in range(3)}
    totals = "group_by: [b], cxl: 'emit n = count(*)'"
    cull = "partition_by: [k], removed_to: gone, rules: [{name: r, drop_group_when: 'count(*) < 0'}]"
    mixing = [node("cull", "mixed", "rows", cull), sink("mixed.gone", "gone")]
    written = []
    for reads, between in ("rows", []), ("mixed", mixing):
        (folder := tmp_path / reads).mkdir()
        nodes = [source(path="glob: part*.csv"), *between, node("aggregate", "totals", reads, totals)]
        assert not run(folder, [*nodes, sink("totals")], files).failure
        written.append(sorted(lines(folder / "out.csv")))
    assert written[0] == written[1]
    assert len(written[0]) == 3 * 5


@pytest.mark.parametrize("call", ["round({})", "round_to({})"])
def test_rounding_to_constant_places(tmp_path, call):
    number = "(if b == 0 then null else (a % 1000 - 500) / 8.0)"
    cxl = f"emit x = {number}.{call.format('2')}\\nemit y = {number}.{call.format('2 + a * 0')}"
    nodes = [source(), transform("rounded", "rows", cxl), sink("rounded")]
    assert not run(tmp_path, nodes, {"rows.csv": random_rows(2, 300)}, CONTINUE).failure
    rows = [line.split(",") for line in lines(tmp_path / "out.csv")]
    assert len(rows) == 300
    assert [row[-1] for row in rows] == [row[-2] for row in rows]
