"""Anchors, keys, documents, variables and the places of text in scalars."""

import pytest

from tests.config.support import BASE, accepts, blames, changed, findings, in_header, read
from tests.support import check

pytestmark = pytest.mark.usefixtures("each_parser")

CXL = "cxl: |\n        emit n = qty + 1"


@pytest.mark.parametrize(
    "cxl",
    [
        "|\n        emit a = 1\n\n        emit b = «nope»",
        "|2\n          emit a = 1\n        emit b = «nope»",
        "|+ # why\n\n        emit b = «nope»\n",
        ">-\n        emit a = 1\n\n        emit b =\n        «nope»",
        '"emit a = \\"x\\"\\nemit b = «nope»"',
        '"emit a = \\"\\x41\\u0042\\" + \\\n        «nope»"',
        "'emit a = ''x'' + «nope»'",
        "emit a = qty +\n        «nope»",
        "!!str &text emit a = «nope»",
        "|\n        emit a = ${N:-12345} + «nope»",
        "|\n        # é🚚\t$$\n        emit a = «nope»",
    ],
)
def test_a_name_is_found_in_every_style_of_scalar(cxl):
    blames(changed(CXL, f"cxl: {cxl}"), "unknown-name")


def test_a_fix_in_a_scalar_keeps_its_quoting():
    text = changed(CXL, 'cxl: "emit a = \\"x\\"\\nemit b = «qtty»"')
    blames(text, "unknown-name", becomes='"emit a = \\"x\\"\\nemit b = qty"')


def test_merge_keys_bring_in_what_is_not_given():
    analysis = check(
        """
        pipeline: {name: p}
        nodes:
          - type: source
            name: a
            config: &file {name: a, type: csv, path: in.csv, schema: [{name: id, type: int}]}
          - {type: source, name: b, config: {<<: [*file, {type: json}], name: b}}
          - {type: merge, name: both, inputs: [a, b]}
          - {type: sink, name: out, input: both, config: {name: out, type: csv, path: out.csv}}
        """,
        {"in.csv": "id\n1\n"},
    )
    config = analysis.by_name["b"].model.config
    assert (config.name, config.type, config.path) == ("b", "csv", "in.csv")


def test_a_misspelt_alias_is_fixed():
    text = changed("input: src", "input: «*frist»", changed("name: src", "name: &first src"))
    blames(text, "bad-alias: did you mean `*first`", becomes="input: *first")


def test_an_alias_cannot_be_inside_its_own_anchor():
    blames(BASE + "_notes: &n {x: «*n»}\n", "bad-alias: inside the value")


def test_only_mappings_can_be_merged():
    blames(in_header("«<<»: 3"), "bad-alias: takes a mapping")


def test_words_of_yaml_1_1_are_names():
    check(
        """
        - type: route
          name: r
          input: orders
          config: {conditions: {NO: "qty > 1", on: "qty > 0"}, default: 010}
        - {type: merge, name: no, inputs: [r.NO, r.on, r.010]}
        - {type: sink, name: out, input: no, config: {name: out, type: csv, path: out.csv}}
        """
    )


@pytest.mark.parametrize(
    ("written", "value"),
    {
        "1e3": 1000.0,
        "010": 10,
        "0x1F": 31,
        "1_000": 1000,
        "1:30": "1:30",
        "2024-13-45": "2024-13-45",
        "NO": False,
        "'NO'": "NO",
        "!!str 7": "7",
        ".inf": ".inf",
    }.items(),
)
def test_a_scalar_is_typed_as_clinker_types_it(written, value):
    found = read(f"{BASE}_notes: {written}\n").tree.get("_notes").value
    assert (found, type(found)) == (value, type(value))


def test_a_repeated_key_links_to_the_first():
    text = changed("input: src", "input: src\n    «input»: src")
    [found] = blames(text, "duplicate-key")
    assert found.related[0].at.start == text.index("input")


def test_a_second_document_gets_one_diagnostic():
    blames(f"---\n{BASE}«---»\n{BASE}", "several-documents")


def test_an_unset_variable_is_no_syntax_error_and_silences_its_scalar():
    text = BASE[: BASE.rindex("config:")] + "config: {name: out, type: ${FORMAT}, path: ${DIR}/out.csv}\n"
    accepts(text)
    assert findings(read(text)) == [("unset-environment", "${FORMAT}"), ("unset-environment", "${DIR}")]


def test_variables_are_substituted_before_parsing():
    text = changed("path: out.csv", "${KEY}: ${DIR:-old}/$${x}${N:-1}.csv")
    assert read(text, {"KEY": "path", "DIR": "new"}).nodes[-1].config.path == "new/${x}1.csv"


def test_a_variable_may_hold_several_lines():
    document = read(changed("path: out.csv", "${REST}"), {"REST": "path: x.csv\n      include_header: no"})
    assert (document.diagnostics, document.nodes[-1].config.include_header) == ((), False)


def test_a_variable_in_a_comment_counts():
    blames(BASE + "# «${OLD}»\n", "unset-environment: in comments too")


def test_a_variable_is_named_in_capitals():
    blames(changed("out.csv", "«${out:-a}».csv"), "bad-variable-name", becomes="${OUT:-a}")


def test_a_read_options_gets_its_header():
    text = changed("pipeline:\n  name: p\nnodes:", "«nodes»:")
    blames(text, "missing-header", becomes="pipeline:\n  name: pipeline\n\nnodes:")
