"""Spilling changes nothing but the memory that is used."""

import errno
import tempfile
from itertools import chain
from operator import itemgetter
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clinker_engine.run.errors import Status
from clinker_engine.run.ordering import Ordering, SortKey
from clinker_engine.run.rows import RowSchema, batches
from clinker_engine.run.spill.buffer import RowBuffer
from clinker_engine.run.spill.grouper import Grouper
from clinker_engine.run.spill.memory import Memory
from clinker_engine.run.spill.sorter import Sorter
from clinker_engine.values.types import INT
from tests.run.support import CONTINUE, node, run, sink, source, transform

SMALL = ", memory: {limit: 16K, backpressure: spill}"
BACKFILL = [
    source(),
    node(
        "reshape",
        "fill",
        "rows",
        """
        partition_by: [k], order_by: [{field: b, order: desc}, {field: a}],
        rules: [{name: split, when: a > 70, mutate: {set: {a: '70'}},
                 synthesize: {copy_from: trigger, overrides: {a: a - 70}}}]
        """,
    ),
    node(
        "cull",
        "flag",
        "fill",
        "partition_by: [k], removed_to: review, rules: [{name: many, drop_group_when: count(*) > 3}]",
    ),
    sink("flag"),
    sink("flag.review", "review"),
]
CORRELATED = [
    source(more="correlation_key: k"),
    transform("divide", "rows", "emit a = 100 / a"),
    node("route", "size", "divide", "conditions: {large: a > 2}, default: small"),
    node("merge", "all", "[size.small, size.large]"),
    sink("all"),
]

limits = st.sampled_from([0, 2_000, 50_000, 10**9])
cells = st.lists(st.tuples(st.none() | st.integers(0, 9), st.integers(0, 3)), max_size=300)


def random_rows(seed, count, groups):
    chance = Random(seed)
    cells = (
        (chance.randrange(groups), chance.randrange(100), chance.choice(["", 1, 2])) for _ in range(count)
    )
    return {"rows.csv": "k,a,b\n" + "".join(f"g{k},{a},{b}\n" for k, a, b in cells)}


def filled(holder, cells, size=7):
    rows = [(*some, number) for number, some in enumerate(cells)]
    for batch in batches(rows, size):
        holder.add(batch)
    return rows


@pytest.mark.parametrize("nodes", [BACKFILL, CORRELATED], ids=["backfill", "correlated"])
@settings(max_examples=settings().max_examples // 8)
@given(seed=st.integers(), count=st.integers(300, 2_500), groups=st.integers(1, 1_000))
def test_a_16k_limit_spills_and_changes_no_byte(nodes, seed, count, groups):
    results = []
    for header in (SMALL, ""):
        with tempfile.TemporaryDirectory() as folder:
            outcome = run(Path(folder), nodes, random_rows(seed, count, groups), CONTINUE, header)
            assert outcome.failure is None
            assert bool(outcome.spilled_bytes) == bool(header)
            files = {one.path.name: one.path.read_bytes() for one in outcome.written}
            # A dead letter starts with a new id and the time.
            letters = [line.split(b",", 2)[2] for line in files.pop("dead.csv", b"").splitlines()]
            results.append((files, letters))
    assert results[0] == results[1]


@given(cells, limits)
def test_groups_come_whole_in_order_of_first_appearance(cells, limit):
    memory = Memory(limit)
    grouper = Grouper(memory, lambda rows: map(itemgetter(0, 1), rows))
    expected = {}
    for row in filled(grouper, cells):
        expected.setdefault(row[:2], []).append(row)
    assert list(chain.from_iterable(grouper.drain())) == list(expected.values())
    assert (memory.held, memory.holders) == (0, set())


@given(cells, limits, st.booleans(), st.booleans())
def test_the_sort_is_stable_and_puts_nulls_where_asked(cells, limit, descending, nulls_first):
    layout = RowSchema({"first": INT.or_null(), "second": INT})
    keys = [SortKey("first", descending, nulls_first), SortKey("second", descending=True)]
    sorter = Sorter(Memory(limit), Ordering(layout, keys))
    sign = -1 if descending else 1
    rows = filled(sorter, cells, size=2)
    rows.sort(key=lambda row: ((row[0] is None) != nulls_first, sign * (row[0] or 0), -row[1]))
    assert list(chain.from_iterable(sorter.drain())) == rows


def test_a_buffer_may_be_spilled_while_it_is_drained():
    memory = Memory(5_000)
    buffer = RowBuffer(memory)
    rows = filled(buffer, [(1, 2)] * 21)
    draining = buffer.drain()
    first = next(draining)
    assert not memory.spilled_bytes
    buffer.spill()
    assert [*first, *chain.from_iterable(draining)] == rows


def test_no_spill_file_is_left_after_a_failure(tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    files, make = [], tempfile.TemporaryFile
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: files.append(make(dir=scratch)) or files[-1])
    data = random_rows(1, 2_000, 500)["rows.csv"] + "x,oops,1\n"
    assert run(tmp_path, BACKFILL, {"rows.csv": data}, header=SMALL).status == Status.IO
    assert files and all(file.closed for file in files)
    assert not list(scratch.iterdir())


def test_a_full_disk_is_a_clear_failure(tmp_path, monkeypatch):
    def refuse(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)
    outcome = run(tmp_path, BACKFILL, random_rows(1, 2_000, 500), header=SMALL)
    assert (outcome.status, outcome.failure.node) == (Status.IO, "fill")
    assert "No space left" in outcome.failure.message
    assert not (tmp_path / "out.csv").exists()
