"""The catalogue of codes."""

import pytest

from clinker_engine.diagnostics import codes
from tests.support import analyse_file, write_files

WITH_EXAMPLE = [code for code in codes.by_name().values() if code.example]


def diagnostics(code, folder, *, good):
    write_files(folder, code.example.folder(good=good))
    return analyse_file(folder / getattr(code.example, "name", "pipeline.yaml"), root=folder).diagnostics


@pytest.mark.parametrize("code", WITH_EXAMPLE, ids=lambda code: code.name)
def test_the_wrong_example_is_reported(code, tmp_path):
    assert code in [diagnostic.code for diagnostic in diagnostics(code, tmp_path, good=False)]


@pytest.mark.parametrize("code", WITH_EXAMPLE, ids=lambda code: code.name)
def test_the_right_example_is_clean(code, tmp_path):
    found = diagnostics(code, tmp_path, good=True)
    assert [one.message for one in found if one.code is code or one.code.severity.serious] == []


def test_no_two_codes_share_a_name():
    names = [code.name for area in codes.by_area().values() for code in area]
    assert sorted(names) == sorted(set(names))
