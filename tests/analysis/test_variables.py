"""Variables and modules, which link nodes and files."""

from tests.analysis.support import check_nodes, columns, lines, mark, node, sink, transform
from tests.support import analyse_file, write_files


def writer(*config):
    declares = "declares: [{name: top, scope: pipeline, type: int}]"
    return node("transform", "note", "orders", declares, "cxl: emit $pipeline.top = qty", *config)


def test_a_variable_reaches_every_node_downstream_and_no_other():
    aside = transform("aside", "orders", "emit a = $pipeline.top")
    check_nodes(
        writer(),
        transform("between", "note", "filter qty > 0"),
        transform("below", "between", "emit a = $pipeline.top"),
        mark(aside, "$pipeline.top", "variable-out-of-reach"),
        sink("below"),
        sink("aside", "other"),
    )


def test_an_init_variable_reaches_every_runtime_node():
    check_nodes(writer("phase: init"), transform("calc", "orders", "emit a = $pipeline.top"), sink("calc"))


def test_a_variable_without_a_value_may_have_a_fallback():
    declares = "declares: [{name: rate, scope: pipeline, type: int}]"
    check_nodes(
        node("transform", "calc", "orders", declares, "cxl: emit a = $pipeline.rate ?? 1"), sink("calc")
    )


def test_the_catalog_says_where_modules_are():
    files = {
        "clinker.toml": '[catalog]\nrules_root = "lib"\n[catalog.rules]\n"tax.vat" = "vat.cxl"\n',
        "lib/money.cxl": "let SCALE = 100\n",
        "vat.cxl": "let RATE = 0.2\n",
    }
    calc = transform("calc", "orders", "use money\\nuse tax.vat\\nemit a = money.SCALE * vat.RATE")
    assert columns(check_nodes(calc, sink("calc"), files=files), "calc")[-1] == "a: any"


def test_a_module_on_its_own_finds_its_imports_from_the_rules_folder(tmp_path):
    text = lines("use base", "fn twice(x) = x * base.TWO + nope")
    write_files(tmp_path, {"rules/base.cxl": "let TWO = 2\n", "rules/calc.cxl": text})
    analysis = analyse_file(tmp_path / "rules/calc.cxl")
    assert (analysis.kind, [found.at.of(text) for found in analysis.diagnostics]) == ("module", ["nope"])
