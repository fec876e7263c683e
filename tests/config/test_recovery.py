"""A syntax error gets one diagnostic, a fix where it is known, and hides nothing else."""

import pytest

from clinker_engine.config.yaml.reader import MAX_REPAIRS
from clinker_engine.diagnostics.diagnostic import apply_edits
from tests.config.support import BASE, accepts, blames, changed, findings, read

pytestmark = pytest.mark.usefixtures("each_parser")

CXL = "cxl: |\n        emit n = qty + 1"
# The right text, the slip, and words of the message. Its fix gives the right text back.
SLIPS = [
    ("type: int}]", "type: int}", "this `[` is never closed"),
    ("type: int}]", "type: int]", "is not closed by a `}`"),
    ("string}, {", "string} {", "a comma is missing"),
    ("name: qty, type", "name: qty type", "a comma is missing"),
    ("input: src", "input src", "`input` needs a colon"),
    ("input: src", "input:src", "a colon needs a space"),
    ("input: src", "input = src", "`input` needs a colon"),
    ("input: src", "input:\tsrc", "a space, not a tab"),
    ("nodes:", "nodes", "`nodes` needs a colon"),
    ("config:\n      cxl", "config\n      cxl", "`config` needs a colon"),
    ("    input: src", "   input: src", "indent it by 4"),
    ("    input: src", "     input: src", "indent it by 4"),
    ("    input: src", "\tinput: src", "never with tabs"),
    ("    input: src", "\xa0\xa0\xa0\xa0input: src", "never with no-break spaces"),
    ("      type: csv", "       type: csv", "indent it by 6"),
    ("  - type: sink", "- type: sink", "indent it by 2"),
    ("  - type: sink", "   - type: sink", "indent it by 2"),
    ("  - type: sink", "  -type: sink", "dash needs a space"),
    ("  - type: sink", "    type: sink", "needs its `- `"),
    ("        emit n", "      emit n", "indented further than its key"),
    ("    input: src", "    ,input: src", "out of place"),
]


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize(("right", "slip", "words"), SLIPS)
def test_a_slip_is_named_and_undone(right, slip, words, newline):
    document = read(changed(right, slip).replace("\n", newline))
    [found] = document.diagnostics
    assert (found.code.name, words in found.message) == ("yaml-syntax", True), found.message
    edits = found.moved(document.span).fixes[0].edits
    assert apply_edits(document.source, edits).text == BASE.replace("\n", newline)


@pytest.mark.parametrize(("right", "slip", "words"), SLIPS)
def test_a_slip_costs_no_node(right, slip, words):
    nodes = read(changed(right, slip)).nodes
    assert [(node.kind, node.name) for node in nodes] == [(node.kind, node.name) for node in read(BASE).nodes]


@pytest.mark.parametrize(
    ("old", "new", "words", "becomes"),
    [
        ("path: out.csv", 'path: «"out.csv»', "never closed", 'path: "out.csv"'),
        ("path: out.csv", 'path: "out«\\i»n.csv"', "not a YAML escape", 'path: "out\\\\in.csv"'),
        ("path: out.csv", 'path: "out.csv"«#»x', "needs a space", '"out.csv" #x'),
        ("path: out.csv", "path: «{timestamp}.csv»", "leading `{`", 'path: "{timestamp}.csv"'),
        ("path: in.csv", "glob: «*n.csv»", "leading `*`", 'glob: "*n.csv"'),
        (CXL, 'cxl: «emit n = "a: b"»', "reads this `: `", "cxl: 'emit n = \"a: b\"'"),
    ],
)
def test_text_that_yaml_misreads_is_quoted(old, new, words, becomes):
    blames(changed(old, new), f"yaml-syntax: {words}", becomes=becomes)


def test_the_rest_of_the_node_and_of_the_file_is_still_checked():
    text = changed("input: calc", "input: «clac»", changed("qty + 1", "«qtty» + 1"))
    blames(changed("    name: calc", "   «name: calc»", text), "yaml-syntax", "unknown-name", "unknown-node")


def test_each_of_several_slips_is_reported():
    text = changed("path: in.csv", "«path» in.csv", changed("type: csv", "«type»:csv"))
    blames(changed("input: calc", "«input» calc", text), *["yaml-syntax"] * 3)


def test_a_half_typed_key_gets_one_diagnostic():
    blames(changed("input: src", "«inp»"), "yaml-syntax")


def test_a_line_that_is_no_yaml_is_skipped():
    blames(changed("  - type: transform", "«=======»\n  - type: transform"), "yaml-syntax: not valid YAML")


def test_guessing_ends_and_the_other_nodes_stay():
    document = read(changed("    input: src\n", "    input: src\n" + "    ]] }} ::\n    a: b\n" * 100))
    assert 0 < [code for code, _ in findings(document)].count("yaml-syntax") <= MAX_REPAIRS + 1
    assert [node.name for node in document.nodes] == ["src", "calc", "out"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("input: src", "input: src\t# why"),
        ("input: src", "input: src\t"),
        ("{name: id, type: string}", "{name: id,\ttype: string}"),
        ("path: in.csv", "path: in.csv\n      options: {delimiter: ','}"),
        ("path: out.csv", "path: out.csv\n      options: {delimiter: |}"),
        ("path: out.csv", "path: out.csv\n      options: {delimiter:}"),
        ("config:\n      " + CXL, "config: {cxl: emit n = qty.try_int() ?? 0}"),
        ("name: calc", 'name: calc\n    description: "\\ud83d\\ude9a"'),
        ("name: calc", "name: calc\n    description: a\u2028b\x0cc\x85d"),
        ("name: calc", "name: calc\n    description: &a.b x\n    _notes: *a.b"),
        ("pipeline:", "%YAML 1.3\n---\npipeline:"),
        ("out.csv\n", "out.csv\n...\n"),
    ],
)
def test_what_only_pyyaml_refuses_is_accepted(old, new):
    accepts(changed(old, new))
