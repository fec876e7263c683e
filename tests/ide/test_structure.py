"""Outline, workspace symbols, folding, links and semantic tokens."""

from clinker_lsp.ide.document_symbols import outline
from clinker_lsp.ide.folding import folds
from clinker_lsp.ide.navigation import links
from clinker_lsp.ide.semantic_tokens import semantic_tokens
from tests.ide.support import CALL, COLUMNS, COMPOSITION, MODULE, transform


def names(items):
    return {item.name: [child.name for child in item.children] for item in items}


def test_outline_of_a_pipeline(project):
    cull = "- {type: cull, name: flag, input: calc, config: {removed_to: review, rules: [{name: many}]}}\n"
    found = outline(project.open(transform("let a = 1\nemit n = a") + cull + "- type: sink\n"))
    assert names(found) == {"orders": COLUMNS, "calc": ["n"], "flag": ["review", "many"], "(sink)": []}
    assert (found[1].detail, found[1].children[0].detail) == ("transform", "int")


def test_outline_of_a_composition_and_of_a_module(project):
    assert names(outline(project.open(COMPOSITION, "fees.comp.yaml"))) == {
        "rows": COLUMNS,
        "out": [],
        "each": [],
        "charged": ["fee"],
    }
    assert names(outline(project.open(MODULE, "rules/money.cxl"))) == {"rate": [], "tax": []}


def test_folds(project):
    text = "# a\n# b\nnodes:\n- type: transform\n  config:\n    cxl: |\n      emit a = 1\n\n- type: sink\n"
    assert folds(project.open(text)) == [
        (0, 1, True),
        (2, 8, False),
        (3, 6, False),
        (4, 6, False),
        (5, 6, False),
    ]


def test_links_lead_to_files_that_exist(project):
    analysis = project.open(transform("use money\nemit n = money.rate") + CALL)
    assert [(link.span.of(analysis.source.text), link.path.name) for link in links(analysis)] == [
        ("orders.csv", "orders.csv"),
        ("money", "money.cxl"),
        ("fees.comp.yaml", "fees.comp.yaml"),
    ]


def test_cxl_is_coloured_through_quotes_and_folds(project):
    cxl = '"emit n = id.concat(\\"a\n      b\\") # c"'
    analysis = project.open(f"- type: transform\n  name: t\n  input: orders\n  config:\n    cxl: {cxl}")
    found = [(one.span.of(analysis.source.text), one.token_type.value) for one in semantic_tokens(analysis)]
    assert found[-13:] == [
        ("t", "class"),
        ("orders", "class"),
        ("emit", "keyword"),
        ("n", "property"),
        ("=", "operator"),
        ("id", "property"),
        (".", "operator"),
        ("concat", "method"),
        ("(", "operator"),
        ('\\"a', "string"),
        ('b\\"', "string"),
        (")", "operator"),
        ("# c", "comment"),
    ]
