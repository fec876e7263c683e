"""Common slips in a reshape and a cull. Each gets one diagnostic, which teaches the right form."""

import json

import pytest

from tests.support import command, edit

COUNT = "count(*) > 3"
REVIEW_SINK = """\
  - type: sink
    name: to_review
    input: screen.review
    config: { name: to_review, type: csv, path: output/to_review.csv }
"""


@pytest.mark.parametrize(
    ("right", "wrong", "severity", "blamed", "says"),
    [
        (COUNT, "any(rent > 9)", "error", "any", "`sum(if rent > 9 then 1 else 0) > 0`"),
        (COUNT, "all(rent > 9)", "error", "all", "`sum(if rent > 9 then 0 else 1) == 0`"),
        ("screen.review", "screen.reviw", "error", "reviw", "`screen.review`"),
        ("input: fill_gaps", "input: fill_gaps.review", "error", "review", "no ports"),
        (REVIEW_SINK, "", "warning", "review", "reach no output"),
        ("order_by:", "cascade: true\n      order_by:", "error", "cascade", "second reshape"),
        (COUNT, "rent > 9", "error", "rent", "`filter`"),
        ("\"'(vacant)'\"", "vacant", "error", "vacant", "\"'vacant'\""),
        ("idle_days > 30", "idle_dais > 30", "error", "idle_dais", "`idle_days`"),
        ("pipeline:\n  name: backfill\n", "", "warning", "nodes", "`pipeline:` header"),
        ("idle_days > 30", "idle_days > 9223372036854775808", "error", "9223372036854775808", "too large"),
        ('rent: "0"', 'rent: "tenant * 2"', "error", "tenant * 2", "string"),
    ],
)
def test_one_diagnostic_on_the_exact_text(project, right, wrong, severity, blamed, says):
    edit(path := project / "backfill.yaml", right, wrong)
    [found] = json.loads(command("check", "--format", "json", path).out)
    line = path.read_text().splitlines()[found["line"] - 1]
    assert (found["severity"], line[found["column"] - 1 : found["end_column"] - 1]) == (severity, blamed)
    assert says in found["message"]


def test_a_let_does_not_hide_a_wrong_type():
    result = command("eval", "--row", '{"id": "7"}', "let a = id\nemit n = a * 2")
    assert (result.status, result.out) == (1, "")
    assert "string" in result.err
