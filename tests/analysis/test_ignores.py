"""The `ignore` setting and ignore comments."""

import pytest

from clinker_engine.analysis.ignores import ignoring
from clinker_engine.diagnostics.code import SAMPLE_DATA, SAMPLE_PIPELINE
from clinker_engine.diagnostics.diagnostic import apply_edits
from tests.analysis.support import check_nodes, node, sink
from tests.support import analyse_file, write_files

IGNORE = "# clinker-lsp: ignore[unread-node, unknown-name]"


@pytest.mark.parametrize(
    "cxl",
    [
        [f"cxl: emit a = nope  {IGNORE}"],
        [IGNORE, "# another comment", "cxl: emit a = nope"],
        ["cxl: |", "  emit b = 1", f"  emit a = nope  {IGNORE}"],
        ["cxl: |", "  emit b = 1", f"  {IGNORE}", "  emit a = nope"],
        [f"cxl: >  {IGNORE}", "  emit a =", "  nope"],
    ],
)
def test_a_comment_silences_the_diagnostic_but_the_run_still_stops(cxl):
    assert "calc" in check_nodes(node("transform", "calc", "orders", *cxl), sink("calc")).stopped


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "cxl", ["|\n  emit b = 1\n  emit a = nope", ">\n  emit a =\n  nope", '"emit a =\n  nope"']
)
def test_the_added_comment_leaves_the_cxl_as_it_was(tmp_path, cxl, newline):
    calc = node("transform", "calc", "orders", *f"cxl: {cxl}".split("\n"))
    text = SAMPLE_PIPELINE + "".join(f"  {line}\n" for line in [*calc.split("\n"), sink("calc")])
    write_files(tmp_path, {"p.yaml": text.replace("\n", newline), "orders.csv": SAMPLE_DATA})
    before = analyse_file(tmp_path / "p.yaml")
    fix = ignoring(before.blocking_errors[0], before)
    after = analyse_file(tmp_path / "p.yaml", apply_edits(before.source, fix.edits).text)
    assert after.diagnostics == ()
    assert list(after.by_name["calc"].outgoing) == list(before.by_name["calc"].outgoing)


@pytest.mark.parametrize(
    "value", ["|\n    by\n    ${TEAM}", ">\n    by\n    ${TEAM}", "by\n    x${TEAM}", '"by\n    ${TEAM}"']
)
def test_the_added_comment_never_joins_a_value(tmp_path, value):
    header = f"pipeline:\n name: p\n vars:\n  note:\n   type: string\n   default: {value}"
    before = analyse_file(tmp_path / "p.yaml", SAMPLE_PIPELINE.replace("pipeline: {name: sample}", header))
    fix = ignoring(before.diagnostics[0], before)
    after = analyse_file(tmp_path / "p.yaml", apply_edits(before.source, fix.edits).text)
    assert "   # clinker-lsp: ignore[unset-environment]\n   default:" in after.source.text
    assert [one.code for one in after.diagnostics] == [one.code for one in before.diagnostics[1:]]


@pytest.mark.parametrize(
    "cxl", [f"|\n        emit a = nope + '{IGNORE}'", f"emit a = nope, description: '{IGNORE}'}}"]
)
def test_text_in_a_value_is_no_comment(tmp_path, cxl):
    start = "\n      cxl: " if cxl.startswith("|") else " {cxl: "
    text = f"{SAMPLE_PIPELINE}  - type: transform\n    name: c\n    input: orders\n    config:{start}{cxl}\n"
    assert "unknown-name" in [one.code.name for one in analyse_file(tmp_path / "p.yaml", text).diagnostics]
