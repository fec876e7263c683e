import pytest

from clinker_engine.diagnostics.code import Severity
from clinker_lsp.ide.completion.complete import complete
from clinker_lsp.ide.completion.new_file import is_begun
from tests.ide.support import CALL, COLUMNS, COMPOSITION, MODULE, accepted, pipeline, transform

SINK = "- {type: sink, name: out, input: orders, config: {name: out, type: csv, path: out.csv}}\n"
CULL = """\
- type: cull
  name: flag
  input: orders
  config:
    partition_by: [id]
    removed_to: review
    rules:
      - name: many
        drop_group_when: count(*) > 3
"""
COMBINE = """\
- {type: aggregate, name: sums, input: orders, config: {group_by: [id], cxl: emit total = sum(qty)}}
- type: combine
  name: join
  input: {o: orders, s: sums}
  config:
    where: o.id == s.id
"""


@pytest.fixture
def labels(project):
    return lambda *where: [one.label for one in complete(*project.at(*where)).suggestions]


@pytest.fixture
def accept(project):
    """The text once the suggestion with a label is taken."""

    def accept(text, label):
        analysis, offset = project.at(text)
        found, source = complete(analysis, offset), analysis.source
        chosen = next(one for one in found.suggestions if one.label == label)
        return accepted(source, found, chosen)

    return accept


@pytest.mark.parametrize("typed", ["$0", "inp$0", "in$0p", "$0inp"])
def test_a_key_without_its_colon_and_nodes_below_it(labels, typed):
    text = f"- type: transform\n  name: calc\n  {typed}\n  config:\n    cxl: emit n = 1\n{SINK}"
    assert labels(text) == ["input", "description", "_notes"]


def test_required_keys_come_first(labels):
    assert labels("- type: cull\n  config:\n    $0\n") == ["partition_by", "removed_to", "rules", "order_by"]


@pytest.mark.parametrize("options", ["{$0}", "{del$0}", "{del$0", "{$0", "\n      $0"])
def test_options_go_by_the_format(labels, options):
    text = f"- type: sink\n  config:\n    type: csv\n    options: {options}\n"
    assert sorted(labels(text)) == ["delimiter", "envelope"]


def test_only_one_of_exclusive_keys(labels):
    assert labels("- type: aggregate\n  config:\n    time_window: {session: {gap: 1m}, $0}\n") == []


def test_a_key_that_has_its_colon_gets_no_second(accept):
    assert "  input: orders\n" in accept("- type: sink\n  inp$0: orders\n", "input")


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("order_by: [{field: id, order: $0}]", ["asc", "desc"]),
        ("order_by: [{field: $0}]", COLUMNS),
        ("order_by:\n      - field: 'q$0", COLUMNS),
        ("partition_by: [id, $0]", COLUMNS[1:]),
        ("partition_by:\n      - cu$0", COLUMNS),
        ("rules:\n      - mutate:\n          set:\n            id: id\n            $0", COLUMNS[1:]),
        ("rules: # $0", []),
    ],
)
def test_values(labels, line, offered):
    assert labels(f"- type: reshape\n  name: r\n  input: orders\n  config:\n    {line}\n") == offered


def test_inputs_are_the_other_nodes_nearest_first_and_their_ports(labels):
    reader = "- type: transform\n  name: t\n  input: $0\n- {type: transform, name: later, input: t}\n"
    assert labels(CULL + SINK + reader) == ["flag", "flag.review", "orders"]
    assert labels(CULL + "- type: sink\n  input: flag.$0\n") == ["review"]


def test_a_call_knows_its_composition(labels):
    assert labels(CALL.replace("{rows: orders}", "{$0}")) == ["rows"]
    assert labels(CALL.replace("{each: 3}", "{$0}")) == ["each"]
    assert labels(CALL.replace("fees.comp.yaml", "$0")) == ["fees.comp.yaml", "rules/"]


def test_paths(labels, accept):
    text = "- type: source\n  config:\n    path: ./rules/mo$0\n"
    assert labels(text) == ["money.cxl"]
    assert "path: ./rules/money.cxl\n" in accept(text, "money.cxl")
    assert labels(text.replace("./rules/mo", "../")) == []


def test_a_column_that_yaml_would_misread_is_quoted(accept):
    text = pipeline("- type: sink\n  input: orders\n  config: {exclude: [$0]}\n").replace(
        "name: id", "name: 'a, b'"
    )
    assert 'exclude: ["a, b"]' in accept(text, "a, b")


@pytest.mark.parametrize("typed", ["- $0", "- cu$0", "$0", "cu$0"])
def test_a_whole_node_is_wired_to_the_node_above(accept, typed):
    text = accept(transform("emit n = 1") + typed, "cull")
    assert text.partition("emit n = 1\n")[2] == (
        "  - type: cull\n"
        "    name: cull\n"
        "    input: calc\n"
        "    config:\n"
        "      partition_by: [id]\n"
        "      removed_to: rest\n"
        "      rules:\n"
        "        - name: name\n"
        '          drop_group_when: "count(*) > 1"'
    )


def errors(analysis):
    return [one.message for one in analysis.diagnostics if one.code.severity is Severity.ERROR]


@pytest.mark.parametrize("kind", ["source", "transform", "aggregate", "route", "reshape", "cull", "sink"])
def test_a_node_is_right_as_it_comes(project, accept, kind):
    first = accept(transform("emit n = 1") + "- $0", "sink")
    assert errors(project.open(accept(first + "\n  - $0", kind))) == []


@pytest.mark.parametrize("key", ["mutate", "synthesize"])
def test_so_is_an_action_of_a_rule(project, accept, key):
    reshape = accept(SINK + "- $0", "reshape")
    assert errors(project.open(accept(reshape + "\n          $0", key))) == []


def test_an_empty_file_is_offered_a_whole_pipeline(project, labels, accept):
    analysis = project.open(accept("pi$0", labels("pi$0")[0]))
    assert ([node.kind for node in analysis.nodes], errors(analysis)) == (["source", "sink"], [])


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("pipeline:\n  $0", "name"),
        ("nodes:\n  - $0", "source"),
        ("pipeline:\n  name: p\nnodes:\n- $0", "source"),
    ],
)
def test_a_file_that_is_just_begun(project, labels, text, label):
    analysis, _ = project.at(text)
    assert is_begun(analysis.source, analysis.workspace) and label in labels(text)


@pytest.mark.parametrize("name", [".github/workflows/new.yaml", "deploy/new.yaml"])
def test_an_empty_file_among_those_of_other_tools_gets_nothing(project, name):
    project.write({"deploy/web.yaml": "apiVersion: v1\nkind: Service\n"})
    analysis = project.open("", name)
    assert not is_begun(analysis.source, analysis.workspace)


@pytest.mark.parametrize(
    ("text", "label", "result"),
    [
        (transform("emit n = id.upp$0()"), "upper", "emit n = id.upper()\n"),
        (transform("emit n = $0qty * 2"), "price", "emit n = price * 2\n"),
        (transform("em$0it n = 1"), "let", " let n = 1\n"),
        (COMBINE.replace("s.id", "s$0.id"), "s.total", "== s.total\n"),
        ("- type: source\n  config:\n    path: o$0rders.csv\n", "orders.csv", "path: orders.csv\n"),
        ("- type: source\n  config:\n    path: r$0ul/money.cxl\n", "rules/", "path: rules/money.cxl\n"),
        (CULL + SINK.replace("orders", "fl$0ag.review"), "orders", "input: orders, "),
    ],
)
def test_an_item_fits_the_text_after_the_cursor(accept, text, label, result):
    assert result in accept(text, label)


def test_nothing_is_offered_outside_quotes_or_twice(labels):
    assert labels(CULL.replace("count(*) > 3", '"count(*) > max(qty)"$0')) == []
    assert "s.id" not in labels(COMBINE.replace("== s.id", "==$0 s.id"))


def test_statements_start_a_line(labels):
    assert labels(transform("emit a = 1\n$0"))[:3] == ["emit", "let", "filter"]
    assert labels(transform("$0"))[:3] == ["emit", "let", "filter"]


def test_locals_then_columns(labels):
    found = labels(transform("let a = 1\nemit n = a + $0\nlet later = 2"))
    assert found[:7] == ["a", *COLUMNS]
    assert not {"later", "n", "sum", "emit", "$window"} & set(found)


@pytest.mark.parametrize(
    ("cxl", "offered", "withheld"),
    [
        ("emit n = id.$0", "upper", "abs"),
        ("emit n = id.length().$0", "abs", "upper"),
        ("emit n = coupon.a$0 + 1", "abs", "upper"),
        ("emit n = if placed.$0", "year", "abs"),
        ("emit n = id.concat((qty + 1).$0", "round", "upper"),
        ("let parts = id.split('-')\nemit n = parts.$0", "flat_map", "upper"),
        ("emit n = id.split('-').map(it => $0", "it", "emit"),
        ("emit n = [$0 for part in id.split('-')]", "part", "emit"),
        ("emit each part in id.split('-') {\n  emit p = $0\n}", "part", "emit"),
        ("emit each part in id.split('-') {\n  $0\n}", "emit", "part"),
        ("emit n = $$0", "$source", "qty"),
        ("emit n = $source.$0", "row", "upper"),
        ("emit n = if qty > 1 $0", "then", "qty"),
        ("use $0", "money", "qty"),
        ("use money as m\nemit n = m.$0", "tax", "upper"),
    ],
)
def test_cxl(labels, cxl, offered, withheld):
    found = labels(transform(cxl) + SINK)
    assert offered in found
    assert withheld not in found


@pytest.mark.parametrize("cxl", ["emit n = 'q$0'", "# q$0", "emit n = 1.$0", "let $0"])
def test_nothing_where_no_name_can_stand(labels, cxl):
    assert labels(transform(cxl)) == []


@pytest.mark.parametrize(
    "scalar",
    [
        "emit n = id.up$0",
        '"emit s = \\"é\\"\\nemit n = id.up$0"',
        "'emit n = ''é''.concat(id).up$0'",
        '"emit n = id.up$0',
        ">-\n      emit n =\n      id.up$0",
    ],
)
def test_every_scalar_style(accept, scalar):
    text = f"- type: transform\n  name: t\n  input: orders\n  config:\n    cxl: {scalar}\n{SINK}"
    assert accept(text, "upper") == pipeline(text).replace("up$0", "upper()")


def test_aggregates_are_offered_only_where_they_can_stand(labels):
    outside, inside = labels(CULL.replace("count(*) > 3", "$0")), labels(CULL.replace("count(*)", "sum($0)"))
    assert {"sum", "id"} <= set(outside) and "qty" not in outside
    assert "qty" in inside and "sum" not in inside


def test_a_combine_has_the_columns_of_each_input(labels):
    assert labels(COMBINE.replace("s.id", "s.$0")) == ["id", "total"]
    assert {"o", "s", "s.total"} <= set(labels(COMBINE.replace("s.id", "$0")))


def test_window_functions(labels):
    window = "    analytic_window: {group_by: [id]}\n"
    assert "lag" in labels(transform("emit n = $window.$0") + window)
    assert labels(transform("emit n = $window.lag(1).$0") + window) == COLUMNS


def test_a_composition_file(labels):
    assert labels(COMPOSITION.replace("input: rows", "input: $0"), "fees.comp.yaml") == ["rows"]
    assert labels(COMPOSITION.replace(".each", ".$0"), "fees.comp.yaml") == ["each"]
    assert labels(COMPOSITION.replace("out: charged", "out: $0"), "fees.comp.yaml")[0] == "charged"


def test_a_module(labels):
    assert labels(MODULE + "fn net(gross) = $0", "rules/money.cxl")[:2] == ["gross", "rate"]


def test_doc_offers_what_the_sources_upstream_have(labels):
    text = """\
pipeline: {name: sample}
nodes:
  - type: source
    name: claims
    config:
      name: claims
      type: x12
      path: claims.x12
      schema: {generated: {}}
      options: {max_elements: 2, group_section: {name: group, fields: {e06: int}}}
  - type: source
    name: lots
    config:
      name: lots
      type: json
      path: lots.json
      schema: [{name: id, type: string}]
      envelope: {sections: {head: {extract: {json_pointer: /head}, fields: {lot: string}}}}
  - {type: transform, name: tag, input: claims, config: {cxl: "emit it = $doc.PATH$0"}}
"""
    assert set(labels(text.replace("PATH", ""))) == {"group", "transaction_set"}
    assert labels(text.replace("PATH", "group.")) == ["e06"]
    assert labels(text.replace("PATH", "transaction_set.")) == ["e01", "e02"]
