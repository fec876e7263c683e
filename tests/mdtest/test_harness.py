"""The Markdown cases fail when they should, and say why."""

import pytest

from tests.mdtest.cases import read_cases
from tests.mdtest.runner import run_case

SLIP = "```cxl\nemit total = qyt\n#            ^^^ unknown-name\n```\n"
FIX = "```diff\n-emit total = qyt\n+emit total = qty\n```\n"
OLD = "```yaml\n- {type: output, name: o, input: orders, config: {name: o, type: csv, path: o.csv}}\n```\n"


def run(fences, folder):
    markdown = folder / "area.md"
    markdown.write_text(f"## unknown-name\n\n{fences}")
    (case,) = read_cases(markdown)
    run_case(case, folder)


@pytest.mark.parametrize(
    ("fences", "shown"),
    [
        ("```cxl\nemit total = qyt\n```\n", r"\n {9}emit total = qyt\n\+# {20}\^\^\^ unknown-name: "),
        (SLIP.replace("qyt", "qty"), r"\n-# +\^\^\^ unknown-name\n"),
        (SLIP.replace("^^^", "^^") + FIX, r"\n-# +\^\^ unknown-name\n\+# +\^\^\^ unknown-name"),
        (SLIP.replace("-name", "-name: other words") + FIX, r"\n-# +\^\^\^ unknown-name: other words\n"),
        (OLD, r"\n\+# +\^+ old-spelling"),
        (SLIP, r"\n\+\+emit total = qty"),
        (SLIP + FIX.replace("= qty", "= id"), r"\n-\+emit total = id\n\+\+emit total = qty"),
    ],
    ids=["unexpected", "missing", "elsewhere", "other words", "hint", "fix not shown", "other fix"],
)
def test_a_failure_shows_its_place_its_pipeline_and_the_difference(fences, shown, tmp_path):
    with pytest.raises(pytest.fail.Exception, match=rf"(?s)area\.md:3: .*pipeline: .*{shown}"):
        run(fences, tmp_path)


@pytest.mark.parametrize("fences", ["```yml\nnodes: []\n```\n", SLIP.replace("cxl", "cxl rules/a.cxl")])
def test_a_fence_that_would_go_unchecked_is_refused(fences, tmp_path):
    with pytest.raises(ValueError, match=r"area\.md:3: "):
        run(fences, tmp_path)
