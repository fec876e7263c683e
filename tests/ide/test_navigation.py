import pytest

from clinker_lsp.ide.navigation import definitions, highlights, references
from tests.ide.support import CALL, COMPOSITION, MODULE, marked, transform

CULL = """
- type: cull
  name: flag
  input: orders
  config: {partition_by: [id], removed_to: review, rules: [{name: many, drop_group_when: count(*) > 3}]}
- {type: sink, name: out, input: flag.review, config: {name: out, type: csv, path: out.csv}}
"""


def shown(found):
    return [(one.source.path.name, marked(one.source, one.span)) for one in found]


@pytest.mark.parametrize(
    ("text", "file", "line"),
    [
        (CULL.replace("input: flag", "input: fl$0ag"), "pipeline.yaml", "name: «flag»"),
        (CULL.replace(".review", ".rev$0iew"), "pipeline.yaml", "removed_to: «review»"),
        (CULL.replace("[id]", "[id$0]"), "pipeline.yaml", "{name: «id», type: string}"),
        (transform("emit n = $0qty + 1"), "pipeline.yaml", "{name: «qty», type: int}"),
        (transform("let qty = 1\nemit n = q$0ty"), "pipeline.yaml", "let «qty» = 1"),
        (transform("emit n = [x$0 for x in [1]]"), "pipeline.yaml", "for «x» in"),
        (transform("use money\nemit n = money.t$0ax(price, 1)"), "money.cxl", "fn «tax»("),
        (transform("use money as m\nemit n = m.rate$0"), "money.cxl", "let «rate» ="),
        (transform("use mo$0ney\nemit n = money.rate"), "money.cxl", "«»"),
        (CALL.replace("[fee", "[f$0ee"), "fees.comp.yaml", "emit «fee» ="),
        (CALL.replace("{rows", "{r$0ows"), "fees.comp.yaml", "«rows»:"),
        (CALL.replace("{each", "{e$0ach"), "fees.comp.yaml", "«each»: {type: int"),
        (CALL.replace("use: fees", "use: f$0ees"), "fees.comp.yaml", "«»"),
    ],
)
def test_definition(project, text, file, line):
    [(found_file, found_line)] = shown(definitions(*project.at(text)))
    assert found_file == file
    assert line in found_line


def test_a_column_is_defined_by_the_emit_that_last_made_it(project):
    text = transform("emit qty = qty + 1") + transform("emit n = qty$0").replace("calc", "b").replace(
        "orders", "calc"
    )
    assert shown(definitions(*project.at(text))) == [("pipeline.yaml", "emit «qty» = qty + 1")]


def test_a_variable_is_defined_in_the_header(project):
    analysis = project.open(transform("emit n = $vars.limit"))
    text = analysis.source.text.replace("sample}", "sample, vars: {limit: {type: int, default: 1}}}")
    [(_, line)] = shown(definitions(*project.at(text.replace("$vars.l", "$vars.l$0"))))
    assert "vars: {«limit»:" in line


def test_a_column_is_defined_in_its_schema_file(project):
    project.write({"orders.schema.yaml": "- {name: qty, type: int}\n"})
    text = """
    pipeline: {name: p}
    nodes:
      - {type: source, name: s, config: {name: s, type: csv, path: orders.csv, schema: orders.schema.yaml}}
      - {type: transform, name: t, input: s, config: {cxl: emit n = qty$0}}
    """
    assert shown(definitions(*project.at(text))) == [("orders.schema.yaml", "- {name: «qty», type: int}")]


def test_highlights_follow_a_column_but_not_its_namesakes(project):
    text = """
    - {type: aggregate, name: sums, input: orders, config: {group_by: [id], cxl: emit qty = sum(q$0ty)}}
    - {type: sink, name: out, input: sums, config: {name: out, type: csv, path: o.csv, sort_order: [qty]}}
    """
    found = highlights(*project.at(text))
    assert [occurrence.defines for occurrence in found] == [True, False]
    assert "sum(«qty»)" in shown(found)[1][1]


def test_references_from_a_module_reach_the_pipelines_that_use_it(project):
    project.open(transform("use money\nemit n = money.tax(price, 1)"))
    found = references(*project.at(MODULE.replace("fn tax", "fn t$0ax"), "rules/money.cxl"))
    assert shown(found) == [
        ("pipeline.yaml", "emit n = money.«tax»(price, 1)"),
        ("money.cxl", "fn «tax»(amount, extra) = amount * rate + extra"),
    ]


def test_references_from_a_composition_reach_its_callers(project):
    project.open(CALL)
    found = references(*project.at(COMPOSITION.replace("emit fee", "emit f$0ee"), "fees.comp.yaml"))
    assert [name for name, _ in shown(found)] == ["fees.comp.yaml", "pipeline.yaml"]


@pytest.mark.parametrize(
    "cxl",
    [
        "emit s = 'é🚚'.concat(custo$0mer)",
        '"emit a = \\"x\\"\\nemit s = custo$0mer"',
        "'emit s = ''x''.concat(custo$0mer)'",
        ">-\n      emit s =\n      custo$0mer",
        "|2\n      emit a = 1\n\n      emit s = custo$0mer",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_name_is_found_in_every_scalar_style(project, cxl, newline):
    analysis = project.open(f"- type: transform\n  name: t\n  input: orders\n  config:\n    cxl: {cxl}\n")
    analysis, offset = project.at(analysis.source.text.replace("\n", newline))
    found = highlights(analysis, offset)
    assert [occurrence.span.of(analysis.source.text) for occurrence in found] == ["customer", "customer"]
    assert found[1].span.touches(offset)
