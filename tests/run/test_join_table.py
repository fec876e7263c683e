"""A search by range that may stop early finds the same first rows as a full one."""

from random import Random

import pytest

from clinker_engine.cxl.syntax import COMPARISONS
from clinker_engine.run.spill.join_table import Lookup
from clinker_engine.run.spill.memory import Memory


@pytest.mark.parametrize("tests", [["<"], ["<="], [">"], [">="], [">=", "<"]])
def test_the_first_two_matches(tests):
    chance = Random(0)

    def keyed(count):
        return [((), tuple(chance.randrange(60) for _ in tests), (number, 0)) for number in range(count)]

    entries, probes = keyed(100), keyed(200)
    lookup = Lookup(Memory(1e9), tests, most=2)
    lookup.add(entries)
    for (_, bounds, _), (_, found) in zip(probes, lookup.match(probes), strict=True):
        passing = [
            row
            for _, others, row in entries
            if all(COMPARISONS[test](a, b) for test, a, b in zip(tests, bounds, others, strict=True))
        ]
        assert found == passing[:2]
