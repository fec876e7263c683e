"""Runs the Markdown cases, and sees that they cover every code."""

import pytest

from clinker_engine.diagnostics import codes
from clinker_engine.diagnostics.code import Code
from clinker_engine.diagnostics.codes import preview
from tests.mdtest.cases import all_cases
from tests.mdtest.runner import run_case

CASES = all_cases()
NAMES = list(codes.by_name())


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.place}:{case.code}")
def test_case(case, tmp_path):
    run_case(case, tmp_path)


def test_every_code_has_a_marked_case():
    covered = {case.code for case in CASES if case.code in case.marked_codes}
    assert [name for name in NAMES if name not in covered] == [], "see tests/mdtest/README.md"


def test_every_code_has_a_near_miss():
    covered = {case.code for case in CASES if not case.marked_codes}
    assert [name for name in NAMES if name not in covered] == [], "see tests/mdtest/README.md"


def test_every_section_is_named_after_a_code():
    assert [case.place for case in CASES if case.code not in NAMES] == []


def test_cases_of_the_preview_run_it():
    """Otherwise a near miss would be quiet whatever it held."""
    of_preview = [code.name for code in vars(preview).values() if isinstance(code, Code)]
    assert not [case.place for case in CASES if case.code in of_preview and "preview" not in case.options]
