"""A column that is read or printed in batches, with a cache, gives what each of its cells gives alone."""

from decimal import Decimal
from random import Random

import pytest

from clinker_engine.formats.coercion import Converter, Misfit, convert
from clinker_engine.formats.column_cache import ColumnCache
from clinker_engine.formats.options import Field
from clinker_engine.formats.writers.base import ColumnPrinter
from clinker_engine.values.dates import Date
from clinker_engine.values.types import ANY, BOOL, DATE, DECIMAL, FLOAT, INT, STRING
from clinker_engine.values.values import to_literal, to_text

CELLS = [
    *("1", "01", "+1", "-0", "0", "1.0", "1.00", "-0.0", "1e3", "1e400", "nan", " 1", "1_0", "٤", "", "true"),
    *(
        str(2**63 - 1),
        str(2**63),
        str(-(2**63)),
        "2025-01-31",
        "01/31/2025",
        "2025-02-30",
        1,
        1.0,
        True,
        None,
    ),
]
VALUES = [
    *(0, 1, -1, True, False, 0.0, -0.0, 1.0, 0.1, 1e16, 1e-7, float("nan"), float("inf"), 10**16),
    *(Date(0), Date(1), Decimal("1"), Decimal("1.0"), "1", "", None),
]


def batches_of(choices):
    chance = Random(0)
    for _ in range(1500):
        yield chance.choices(chance.sample(choices, chance.randint(1, 3)), k=chance.randint(1, 6))


def outcome(read, cells):
    try:
        return [(type(value), to_literal(value)) for value in read(cells)]
    except Misfit:
        return Misfit


@pytest.mark.parametrize("kind", [INT, FLOAT, DECIMAL, STRING, DATE, BOOL, ANY], ids=str)
@pytest.mark.parametrize("nullable", [False, True])
def test_reading(kind, nullable):
    field = Field("cell", kind.or_null() if nullable else kind)
    converter = Converter(field)
    for cells in batches_of(CELLS):
        expected = outcome(lambda cells: [convert(cell, field) for cell in cells], cells)
        assert outcome(converter.column, cells) == expected, cells


def test_printing():
    printer = ColumnPrinter(to_text)
    for values in batches_of(VALUES):
        assert list(printer(values)) == list(map(to_text, values))


def test_a_cache_that_overflows():
    cache = ColumnCache(lambda numbers: [-number for number in numbers], most=50)
    for numbers in batches_of(range(100)):
        assert list(cache(numbers)) == [-number for number in numbers]
