import pytest

from clinker_engine.diagnostics.code import Severity
from clinker_engine.diagnostics.diagnostic import apply_edits
from clinker_engine.text.source import Span
from clinker_lsp.ide.actions import Purpose, actions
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
