import pytest

from clinker_engine.text.wording import listed, nearest, visible


@pytest.mark.parametrize(
    ("name", "near"),
    [("reviw", "review"), ("reveiw", "review"), ("Plan Start", "plan_start"), ("x", None), ("total", None)],
)
def test_the_nearest_name_is_a_slip_away(name, near):
    assert nearest(name, ["review", "plan_start", "n", "id"]) == near


def test_a_long_list_is_cut():
    assert listed("abc", "or") == "`a`, `b` or `c`"
    assert listed("abcde", most=3) == "`a`, `b` and 3 more"


def test_what_a_terminal_would_obey_is_spelt_out():
    assert visible("é\x1b[31m\n\u202e🚚") == r"é\x1b[31m\n\u202e🚚"
