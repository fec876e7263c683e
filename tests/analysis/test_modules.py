"""Where modules are found."""

from tests.analysis.support import check_nodes, columns, lines, sink, transform
from tests.support import analyse_file, write_files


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
