import difflib

import pytest

from clinker_engine.diagnostics.diagnostic import apply_edits
from clinker_engine.run.execute import run_pipeline
from clinker_lsp.ide.names.fragments import fragments
from clinker_lsp.ide.names.occurrences import occurrences
from clinker_lsp.ide.names.symbols import SymbolKind
from clinker_lsp.ide.rename.rename import rename
from clinker_lsp.ide.rename.result import Refusal
from tests.conformance import cases
from tests.ide.support import CALL, COMPOSITION, MODULE, transform
from tests.support import analyse_file

ROUTE = """
- {type: route, name: split, input: orders, config: {conditions: {big: qty > 5}, default: rest}}
- {type: sink, name: big, input: split, config: {name: big, type: csv, path: a.csv}}
- {type: sink, name: b, input: split.rest, config: {name: b, type: csv, path: b.csv}}
"""
COMBINE = """
- {type: transform, name: other, input: orders, config: {cxl: emit n = 1}}
- type: combine
  name: join
  input: {o: orders, p: other}
  config: {where: o.id == p.id, drive: o, propagate_ck: driver, cxl: emit id = o.id.concat(p.customer)}
"""


def renamed(place, new):
    """The lines that differ afterwards, by file."""
    found = {}
    for source, edits in rename(*place, new).edits.items():
        lines = difflib.ndiff(source.text.splitlines(), apply_edits(source, edits).text.splitlines())
        found[source.path.name] = [line[2:].strip() for line in lines if line.startswith("+ ")]
    return found


def test_a_node_with_its_config_name_and_its_readers(project):
    text = transform("filter $source.name == 'orders'").replace("input: orders", "input: ord$0ers")
    assert renamed(project.at(text), "sales")["pipeline.yaml"] == [
        "name: sales",
        "name: sales",
        "input: sales",
        "filter $source.name == 'sales'",
    ]


def test_a_reader_named_like_its_branch_gets_an_explicit_port(project):
    [line] = renamed(project.at(ROUTE.replace("name: big, i", "name: b$0ig, i")), "large")["pipeline.yaml"]
    assert "name: large, input: split.big, config: {name: large," in line


def test_so_does_the_reader_of_a_renamed_branch(project):
    route, reader = renamed(project.at(ROUTE.replace("{big:", "{b$0ig:")), "large")["pipeline.yaml"]
    assert "{large: qty > 5}" in route
    assert "name: big, input: split.large" in reader


def test_a_source_column_keeps_its_header(project):
    assert renamed(project.at(transform("emit qty = q$0ty + 1")), "units")["pipeline.yaml"] == [
        "- {name: units, source_name: qty, type: int}",
        "emit units = units + 1",
    ]


def test_in_a_block_the_header_gets_a_line_of_its_own(project):
    text = project.open(transform("emit n = qty")).source.text
    text = text.replace("{name: qty, type: int}", "name: q$0ty  # how many\n          type: int")
    assert renamed(project.at(text), "units")["pipeline.yaml"] == [
        "- name: units  # how many",
        "source_name: qty",
        "emit n = units",
    ]


def test_a_name_that_yaml_would_misread_is_quoted(project):
    text = "- {type: sink, name: o, input: orders, config: {sort_order: [q$0ty]}}"
    assert 'sort_order: ["no"]' in renamed(project.at(text), "no")["pipeline.yaml"][1]


def test_a_let_leaves_the_column_that_it_hides(project):
    assert renamed(project.at(transform("let q$0ty = qty * 2\nemit n = qty")), "twice") == {
        "pipeline.yaml": ["let twice = qty * 2", "emit n = twice"]
    }


def test_a_qualifier(project):
    assert renamed(project.at(COMBINE.replace("{o:", "{o$0:")), "sale")["pipeline.yaml"] == [
        "input: {sale: orders, p: other}",
        "config: {where: sale.id == p.id, drive: sale, propagate_ck: driver, "
        "cxl: emit id = sale.id.concat(p.customer)}",
    ]


def test_a_column_goes_through_a_composition_into_its_other_callers(project):
    project.open(CALL, "other.yaml")
    changed = renamed(project.at(CALL.replace("qty]", "q$0ty]")), "units")
    assert changed["fees.comp.yaml"] == ["- {name: units, type: int}", "cxl: emit fee = units * $config.each"]
    assert changed["other.yaml"] == changed["pipeline.yaml"]


def test_a_parameter_from_inside_its_composition(project):
    project.open(CALL)
    changed = renamed(project.at(COMPOSITION.replace(".each", ".e$0ach"), "fees.comp.yaml"), "per_unit")
    assert changed["pipeline.yaml"] == ["config: {per_unit: 3}"]
    assert len(changed["fees.comp.yaml"]) == 2


def test_a_constant_of_a_module(project):
    project.open(transform("use money\nemit n = money.rate"))
    assert renamed(project.at(MODULE.replace("* rate", "* r$0ate"), "rules/money.cxl"), "vat") == {
        "money.cxl": ["let vat = 0.2", "fn tax(amount, extra) = amount * vat + extra"],
        "pipeline.yaml": ["emit n = money.vat"],
    }


@pytest.mark.parametrize(
    ("text", "new", "reason"),
    [
        (ROUTE.replace("name: split", "name: s$0plit"), "orders", "there is a node `orders`"),
        (ROUTE.replace("name: split", "name: s$0plit"), "a.b", "cannot hold a dot"),
        (ROUTE.replace("name: split", "name: s$0plit"), "${HOME}", "keeps `$`"),
        (ROUTE.replace("name: split", "name: s$0plit"), "", "blank"),
        (ROUTE.replace("{big:", "{b$0ig:"), "rest", "has a port `rest`"),
        (transform("emit n = q$0ty"), "price", "have a column `price`"),
        (transform("emit n = q$0ty"), "n", "`calc` have a column `n`"),
        (transform("emit n = q$0ty"), "match", "cannot spell `match`"),
        (transform("let a = 1\nemit n = q$0ty + a"), "a", "`a` is a local name"),
        (transform("let a$0 = 1\nemit n = qty + a"), "qty", "`qty` is a column"),
        (transform("emit n = id.up$0per()"), "shout", "built in"),
        (transform("emit n = q$0ty\nemit m = (qty +"), "units", "syntax error"),
        (transform("emit n = 1$0"), "one", "there is no name"),
    ],
)
def test_refusals(project, text, new, reason):
    with pytest.raises(Refusal) as refusal:
        rename(*project.at(text), new)
    assert reason in str(refusal.value)


@pytest.mark.parametrize("case", cases.load("realistic/"), ids=lambda case: case["id"])
def test_every_name_of_a_realistic_pipeline(case, tmp_path):
    """One after another, so that each rename starts from the last one's result."""
    path = cases.materialise(case, tmp_path)
    analysis = analyse_file(path)
    codes = sorted(found.code.name for found in analysis.diagnostics)
    before = _run(analysis, tmp_path / "before")
    while occurrence := next(_not_yet_renamed(analysis), None):
        for source, edits in rename(
            analysis, occurrence.span.start, _new_name(occurrence.symbol.name)
        ).edits.items():
            source.path.write_bytes(apply_edits(source, edits).text.encode())
        analysis = analyse_file(path)
        assert sorted(found.code.name for found in analysis.diagnostics) == codes
    assert _run(analysis, tmp_path / "after") == before


def _new_name(name):
    return f"{name}_zz"


def _not_yet_renamed(analysis):
    for fragment in fragments(analysis):
        for occurrence in occurrences(fragment):
            named = occurrence.symbol.kind in (SymbolKind.NODE, SymbolKind.PORT, SymbolKind.COLUMN)
            if named and not occurrence.symbol.name.endswith("_zz"):
                yield occurrence


def _run(analysis, folder):
    outcome = run_pipeline(analysis, analysis.workspace, out_dir=folder)
    files = {name: cases.masked(text).replace("_zz", "") for name, text in cases.files_in(folder).items()}
    assert files
    return outcome.status, files
