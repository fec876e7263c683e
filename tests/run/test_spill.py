"""Spilling changes nothing but the memory that is used."""

import errno
import io
import tempfile
import tracemalloc
from itertools import chain
from math import inf
from operator import itemgetter
from pathlib import Path
from random import Random
from struct import pack

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clinker_engine.formats.documents import DataDocument
from clinker_engine.run.errors import Status
from clinker_engine.run.execute import run_pipeline
from clinker_engine.run.join.table import KeyedBatch
from clinker_engine.run.ordering import Ordering, SortKey
from clinker_engine.run.rows import RowSchema, Tag, batches
from clinker_engine.run.spill.buffer import RowBuffer
from clinker_engine.run.spill.encoding import Sealer, decode, encode, encode_few, join_blocks
from clinker_engine.run.spill.files import MOST_FILES
from clinker_engine.run.spill.grouper import Grouper
from clinker_engine.run.spill.join_table import Lookup
from clinker_engine.run.spill.memory import Memory
from clinker_engine.run.spill.sorter import Sorter
from clinker_engine.values.dates import Date, DateTime
from clinker_engine.values.types import INT
from tests.run.support import CONTINUE, analysed, node, run, sink, source, transform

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

SCALARS = [
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(),
    st.decimals(allow_nan=False, allow_infinity=False),
    st.text("a\0é😀\ud83d\ude00"),
    st.integers().map(Date),
    st.integers().map(DateTime),
]
values = st.recursive(
    st.one_of(SCALARS), lambda inner: st.lists(inner) | st.dictionaries(st.text("ab"), inner), max_leaves=4
)
maps = st.dictionaries(st.text("ab"), values, max_size=2)
documents = st.none() | maps.map(lambda fields: DataDocument({"head": fields}))
tags = st.builds(
    lambda origin, extras, keys, document: Tag(origin, extras, keys=tuple(keys), document=document),
    st.integers(), st.none() | maps, st.lists(values, max_size=2), documents,
)  # fmt: skip
# Columns are mostly of one type, as in a real batch.
columns = st.sampled_from(
    [*SCALARS, *(one | st.none() for one in SCALARS), values, tags, tags | st.integers()]
)
rows_of_any_values = st.lists(columns, min_size=1, max_size=5).flatmap(
    lambda some: st.lists(st.tuples(*some), min_size=1, max_size=5)
)


def exactly(value):
    """Unlike `==`, it tells apart classes, scales, zeros and the order of a map, and takes NaN for itself."""
    if isinstance(value, list | tuple | dict):
        return type(value), [*map(exactly, value.items() if type(value) is dict else value)]
    if type(value) is float:
        return pack("d", value)
    return type(value), int(value) if isinstance(value, int) else repr(value)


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


@given(st.lists(rows_of_any_values, min_size=1, max_size=4), st.randoms())
def test_rows_come_back_from_their_bytes_exactly(some_batches, chance):
    sealer, pairs = Sealer(), []
    for rows in some_batches:
        block = join_blocks([encode(rows), encode_few(rows), encode(sealed := sealer.seal(rows))])
        assert exactly(list(decode(block))) == exactly(rows * 2 + sealed)
        pairs += zip(rows, sealed, strict=True)
    chance.shuffle(pairs)
    rows, sealed = zip(*pairs, strict=True)
    assert exactly(sealer.unseal(sealed)) == exactly(list(rows))


@given(cells, cells, limits, st.sampled_from([[], ["<"]]))
def test_a_join_finds_the_same_matches_in_the_same_order(drivers, lookups, limit, tests):
    def keyed(rows):
        return KeyedBatch(rows, [row[1] for row in rows], [(row[0] or 0,) for row in rows] if tests else ())

    def pairs(memory):
        lookup, found = Lookup(memory, tests), []
        for rows in batches([(*some, number) for number, some in enumerate(lookups)], 7):
            lookup.add(keyed(rows))
        for rows in batches(drivers, 7):
            found += lookup.match(keyed(rows))
        found += lookup.drain()
        assert (memory.held, memory.holders) == (0, set())
        return [(row, list(matches)) for row, matches in found]

    assert pairs(Memory(limit)) == pairs(Memory(inf))


@pytest.mark.parametrize(
    ("group_by", "last"),
    [("[k]", ""), ("[]", ""), ("[k]", "distinct by a"), ("[k]", "emit $pipeline.last = a")],
)
def test_a_window_keeps_to_the_limit(group_by, last, tmp_path):
    calls = ["rank = $window.rank()", "total = $window.cumulative_sum(a)", "before = $window.lag(1).a"]
    text = "".join(f"emit {call}\\n" for call in calls) + last
    more = f"analytic_window: {{group_by: {group_by}, sort_by: [{{field: a}}]}}"
    more += ", declares: [{name: last, scope: pipeline, type: int}]"
    nodes = [source(), transform("ranks", "rows", text, more), sink("ranks")]
    header = ", memory: {limit: 1M, backpressure: spill}"
    analysis = analysed(tmp_path, nodes, random_rows(1, 20_000, 20_000), header=header)
    tracemalloc.start()
    try:
        assert run_pipeline(analysis, analysis.workspace).status == Status.CLEAN
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    # Without a limit it takes over 8 MB, and the batches under way take 2.
    assert peak < 5_000_000


@pytest.fixture
def spill_files(tmp_path, monkeypatch):
    """The spill files of a run, each with how many were open as it was made. None may be left."""
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    files, make = {}, tempfile.TemporaryFile

    def noting(**options):
        file = make(dir=scratch, **options)
        files[file] = 1 + sum(not other.closed for other in files)
        return file

    monkeypatch.setattr(tempfile, "TemporaryFile", noting)
    yield files
    assert files and all(file.closed for file in files)
    assert not list(scratch.iterdir())


def test_few_files_are_open_at_once(tmp_path, spill_files):
    sinks = [
        node("sink", f"s{n}", "rows", f"name: s{n}, type: csv, path: s{n}.csv, sort_order: [a]")
        for n in range(40)
    ]
    outcome = run(tmp_path, [source(), *sinks], random_rows(1, 1_500, 500), header=SMALL)
    assert len({one.path.read_bytes() for one in outcome.written}) == 1
    assert max(spill_files.values()) == MOST_FILES


def test_no_spill_file_is_left_after_a_failure(tmp_path, spill_files):
    data = random_rows(1, 2_000, 500)["rows.csv"] + "x,oops,1\n"
    assert run(tmp_path, BACKFILL, {"rows.csv": data}, header=SMALL).status == Status.IO


def test_no_spill_file_is_left_after_an_interrupt(tmp_path, spill_files):
    def interrupt(progress):
        if progress.node == "fill":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, BACKFILL, random_rows(1, 2_000, 500), header=SMALL, progress=interrupt)


@pytest.mark.parametrize("nodes", [BACKFILL, CORRELATED], ids=["backfill", "correlated"])
@pytest.mark.parametrize("share", [0, 0.3, 0.7, 0.999])
def test_a_full_disk_is_a_clear_failure(nodes, share, tmp_path, monkeypatch):
    class SmallDisk(io.BytesIO):
        def write(self, data):
            nonlocal room
            if room < 1:
                raise OSError(errno.ENOSPC, "No space left on device")
            room -= (written := super().write(data[: int(min(room, 100))]))
            return written

    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: SmallDisk())
    room, files = inf, random_rows(1, 2_000, 500)
    room = share * run(tmp_path / "roomy", nodes, files, CONTINUE, SMALL).spilled_bytes
    outcome = run(tmp_path, nodes, files, CONTINUE, SMALL)
    assert outcome.status == Status.IO
    assert "No space left on device; raise the limit" in outcome.failure.message
    assert not (tmp_path / "out.csv").exists()


def test_a_lookup_that_fits_stays_in_memory_when_a_later_one_does_not():
    memory = Memory(1_000_000)
    fitting, growing = Lookup(memory, ()), Lookup(memory, ())
    keyed = KeyedBatch([(f"key {number}", number) for number in range(100)], range(100))
    while fitting.held < 750_000:
        fitting.add(keyed)
    held = fitting.held
    for _ in range(100):
        growing.add(keyed)
    assert (fitting.held, growing.held) == (held, 0)
    memory.close()
