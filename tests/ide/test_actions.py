import pytest

from clinker_engine.diagnostics.code import Severity
from clinker_engine.diagnostics.diagnostic import apply_edits
from clinker_engine.text.source import Span
from clinker_lsp.ide.actions import Purpose, actions
from clinker_lsp.ide.infer_schema import schema_job
from tests.ide.support import transform

SINK = "- {type: sink, name: out, input: calc, config: {name: out, type: csv, path: out.csv}}\n"
SOURCE = """\
pipeline: {name: p}
nodes:
  - type: source
    name: s$0
    config:
      name: s
      type: csv
      path: in.csv
"""
DATA = "Code;Qty;Day\n007;1;31/01/2025\n010;;01/02/2025\n"


@pytest.fixture
def take(project):
    """The analysis once the first action whose title holds some words is taken."""

    def take(text, words):
        analysis, offset = project.at(text)
        action = next(one for one in actions(analysis, Span(offset, offset)) if words in one.fix.title)
        return project.open(apply_edits(analysis.source, action.fix.edits).text)

    return take


def faults(analysis):
    return [one.code.name for one in analysis.diagnostics if one.code.severity is Severity.ERROR]


def test_a_fix_comes_before_ignoring(project):
    analysis, offset = project.at(transform("emit n = qt$0yy") + SINK)
    fix, ignore = actions(analysis, Span(offset, offset), frozenset({Purpose.QUICK_FIX}))
    assert ("`qty`" in fix.fix.title, fix.preferred) == (True, True)
    assert ("Ignore" in ignore.fix.title, ignore.preferred) == (True, False)


def test_ignoring_a_line(take):
    assert faults(take(transform("emit n = no$0pe") + SINK, "Ignore")) == []


def test_fix_all_keeps_line_ends(project):
    text = project.open(transform("emit n = 1") + SINK).source.text.replace("pipeline: {name: sample}\n", "")
    analysis = project.open(text.replace("\n", "\r\n"))
    [action] = actions(analysis, Span(0, 0), frozenset({Purpose.FIX_ALL}))
    fixed = apply_edits(analysis.source, action.fix.edits).text
    assert fixed == ("pipeline:\n  name: pipeline\n\n" + text).replace("\n", "\r\n")


@pytest.mark.parametrize(
    "rest",
    [
        "",
        "      schema:\n",
        "      schema:\n        - {name: old, type: int}\n",
        "      options:\n        has_header: true\n",
    ],
)
def test_a_schema_is_written_from_its_file(project, take, rest):
    project.write({"in.csv": DATA})
    analysis = take(SOURCE + rest, "Write the schema from `in.csv`")
    assert [str(column.type) for column in analysis.nodes[0].outgoing.values()] == ["string", "int?", "date"]
    assert "delimiter: ;" in analysis.source.text
    assert "      schema:\n        - {name: " in analysis.source.text
    assert faults(analysis) == []
    assert list(actions(analysis, Span(50, 50), frozenset({Purpose.REWRITE}))) == []


def test_a_schema_in_flow_style(project, take):
    project.write({"in.csv": DATA})
    text = "nodes:\n- {type: source, name: s$0, config: {name: s, type: csv, path: in.csv}}\n"
    analysis = take(text, "Write the schema")
    assert (len(analysis.nodes[0].outgoing), faults(analysis)) == (3, [])


def test_no_schema_without_a_file(project):
    analysis, offset = project.at(SOURCE)
    assert list(actions(analysis, Span(offset, offset), frozenset({Purpose.REWRITE}))) == []


def test_for_a_blank_schema_writing_it_comes_first(project):
    project.write({"in.csv": DATA})
    analysis, offset = project.at(SOURCE.replace("$0", "") + "      schema:$0\n")
    first, *_ = actions(analysis, Span(offset, offset))
    assert (first.fix.title, first.purpose) == ("Write the schema from `in.csv`", Purpose.QUICK_FIX)


def codes(analysis):
    return {one.code.name for one in analysis.diagnostics if one.code.severity.serious}


def test_a_guess_is_a_warning_with_a_fix_for_each_reading(project, take):
    project.write({"in.csv": "day\n03/04/2024\n"})
    analysis = take(SOURCE, "Write the schema")
    [guess] = (one for one in analysis.diagnostics if one.code.name == "unconfirmed-guess")
    kept, swapped = (apply_edits(analysis.source, fix.edits).text for fix in guess.fixes)
    assert kept.endswith("schema:\n        - {name: day, type: date}\n")
    assert swapped.endswith('schema:\n        - {name: day, type: date, format: "%d/%m/%Y"}\n')


def test_a_guess_in_flow_style(project, take):
    project.write({"in.csv": "day\n03/04/2024\n"})
    analysis = take(
        "nodes:\n- {type: source, name: s$0, config: {name: s, type: csv, path: in.csv}}\n", "Write"
    )
    assert ("unconfirmed-guess" in codes(analysis), faults(analysis)) == (True, [])


def test_windows_1252_keeps_its_warning(project, take):
    project.write({"in.csv": "note\n5 €\n".encode("cp1252")})
    analysis = take(SOURCE, "Write the schema")
    assert ("data-encoding" in codes(analysis), "encoding:" in analysis.source.text) == (True, False)


def test_a_file_without_a_schema_gets_the_cause(project):
    project.write({"in.csv": "Sales\nid,qty\n1,2\n"})
    analysis, offset = project.at(SOURCE)
    [action] = actions(analysis, Span(offset, offset), frozenset({Purpose.REWRITE}))
    assert ("on line 2" in action.refusal, action.fix.edits) == (True, ())


def test_a_long_file_is_read_whole_or_that_is_said(project, take):
    project.write({"in.csv": "v\n" + "12345\n" * 30_000 + "2.5\n"})
    assert "only the first rows were read" in take(SOURCE, "Write the schema").source.text
    analysis, offset = project.at(SOURCE)
    [action] = actions(analysis, Span(offset, offset), frozenset({Purpose.REWRITE}), defer=True)
    [edit] = schema_job(analysis, offset).fix(progress=(counts := []).append).edits
    assert (action.deferred, counts[-1]) == (True, 30_001)
    assert edit.text.endswith("schema:\n        - {name: v, type: float}")
