"""Two lists of rows, and what is said of their difference."""

from decimal import Decimal

import pytest

from clinker_engine.run.diff.rows import ComparedTable, compare_rows
from clinker_lsp.preview.changes import change_lines, summary


def check(old, new, *said, origins=(None, None), columns=("id", "n", "m")):
    changes = compare_rows(ComparedTable(columns, old, origins[0]), ComparedTable(columns, new, origins[1]))
    assert (summary(changes), *change_lines(changes)) == said
    assert bool(changes) == (said != ("no change",))


@pytest.mark.parametrize(
    "origins", [(None, None), ([1, 2], [2, 1]), ([1, 1], [1, 1]), ([1, 2], [3, 4]), ([1, 2], [1, 2])]
)
def test_rows_that_only_moved_are_no_change(origins):
    check([("a", 1, 1), ("b", 2, 2)], [("b", 2, 2), ("a", 1, 1)], "no change", origins=origins)


def test_rows_are_paired_by_origin_even_if_every_cell_changed():
    check(
        [("a", 1, 1), ("b", 2, 2)],
        [("B", 3, 4), ("c", 1, 1)],
        "1 added, 1 removed, 1 changed (id, n, m)",
        '- id = "a", n = 1, m = 1',
        '+ id = "c", n = 1, m = 1',
        '~ id "b" → "B", n 2 → 3, m 2 → 4',
        origins=([1, 2], [2, 3]),
    )


@pytest.mark.parametrize("origins", [(None, None), ([7, 7, 7], [7, 7])])
def test_rows_that_no_origin_tells_apart_are_paired_by_their_other_cells(origins):
    check(
        [("a", 1, 10), ("b", 2, 20), ("c", 3, 30)],
        [("c", 3, 31), ("b", 2, 21)],
        "1 removed, 2 changed (m)",
        '- id = "a", n = 1, m = 10',
        '~ id = "c": m 30 → 31',
        '~ id = "b": m 20 → 21',
        origins=origins,
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [(1, 1.0), (1, True), (0.0, -0.0), (Decimal("1.0"), Decimal("1.00")), ([1], [1.0]), (None, "")],
)
def test_values_that_python_takes_for_equal_still_differ(old, new):
    assert compare_rows(ComparedTable(["n"], [(old,)], [1]), ComparedTable(["n"], [(new,)], [1])).columns == {
        "n": 1
    }


def test_nan_is_itself():
    check([("a", float("nan"), 1)], [("a", float("nan"), 1)], "no change", origins=([1], [1]))


def test_a_column_that_comes_or_goes_changes_no_row():
    changes = compare_rows(
        ComparedTable(["id", "a"], [(1, 2)], [1]), ComparedTable(["b", "id"], [(3, 1)], [1])
    )
    assert summary(changes) == "new column b; lost column a"


def test_long_values_are_shown_where_they_part():
    check(
        [("a", "x" * 60 + "1", 1)],
        [("a", "x" * 60 + "2", 1)],
        "1 changed (n)",
        '~ id = "a": n …xxxxxxxxxxxx1" → …xxxxxxxxxxxx2"',
    )
