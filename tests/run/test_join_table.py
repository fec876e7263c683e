"""However a table of lookup rows is searched, it finds what a comparison with every row would."""

from random import Random

import pytest

from clinker_engine.cxl.syntax import COMPARISONS
from clinker_engine.run.join.table import JoinTable, KeyedBatch

TESTS = [[], ["<"], ["<="], [">"], [">="], [">=", "<"]]


def keyed(chance, count, keys, tests):
    bounds = [tuple(chance.randrange(60) for _ in tests) for _ in range(count)]
    return KeyedBatch([(number, 0) for number in range(count)], chance.choices(range(keys), k=count), bounds)


def compared_with_all(lookups, probes, tests):
    return [
        [
            row
            for row, other_key, others in zip(*lookups, strict=True)
            if key == other_key
            and all(COMPARISONS[test](a, b) for test, a, b in zip(tests, bounds, others, strict=True))
        ]
        for _, key, bounds in zip(*probes, strict=True)
    ]


@pytest.mark.parametrize("keys", [1, 40, 5000])
@pytest.mark.parametrize("tests", TESTS)
def test_every_match_in_order(tests, keys):
    chance = Random(0)
    lookups, probes = keyed(chance, 100, keys, tests), keyed(chance, 200, keys, tests)
    table, copy = JoinTable(tests), JoinTable(tests)
    table.add(lookups)
    copy.add(table.contents())
    for pairs in table.pairs(probes), table.pairs(probes, lazily=True), copy.pairs(probes):
        assert [list(found) for _, found in pairs] == compared_with_all(lookups, probes, tests)


@pytest.mark.parametrize("tests", TESTS[1:])
def test_the_first_two_matches(tests):
    chance = Random(0)
    lookups, probes = keyed(chance, 100, 1, tests), keyed(chance, 200, 1, tests)
    table = JoinTable(tests, most=2)
    table.add(lookups)
    expected = [found[:2] for found in compared_with_all(lookups, probes, tests)]
    assert [found for _, found in table.pairs(probes)] == expected
