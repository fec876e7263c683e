"""Nodes, ports and the order of a run."""

import pytest

from clinker_engine.analysis.analyse import analyse
from clinker_engine.diagnostics.code import SAMPLE_PIPELINE
from clinker_engine.text.source import SourceText
from clinker_engine.workspace.files import Workspace
from tests.analysis.support import CULL, ROUTE, check_nodes, lines, sink, transform
from tests.support import check


def test_a_made_up_name_for_the_kept_rows_is_only_advice():
    kept = sink("flag.kept")
    assert not check_nodes(CULL, kept, sink("flag.review", "audit")).blocking_errors


@pytest.mark.parametrize(
    ("nodes", "ports"),
    [
        ((CULL, sink("flag.main", "a"), sink("flag", "review")), [None, "review"]),
        ((ROUTE, sink("size", "large"), sink("size.small", "b")), ["large", "small"]),
    ],
)
def test_a_reader_finds_a_port_by_sharing_its_name(nodes, ports):
    assert [node.inputs[0].port for node in check_nodes(*nodes).nodes[-2:]] == ports


def test_an_unknown_input_silences_all_that_follows():
    analysis = check_nodes(
        "- {type: transform, name: calc, input: nope, config: {cxl: emit a = x + y}}",
        "#                                      ^^^^ unknown-node",
        transform("more", "calc", "emit b = z"),
        sink("more"),
    )
    assert set(analysis.stopped) == {"calc", "more", "out"}


def test_nodes_run_after_their_inputs_and_otherwise_as_listed():
    analysis = check_nodes(sink("calc"), sink("orders", "all"), transform("calc", "orders", "emit a = 1"))
    assert [node.name for node in analysis.nodes] == ["orders", "calc", "out", "all"]


def test_a_long_chain_works_whichever_way_it_is_listed():
    chain = [transform(f"t{n + 1}", f"t{n}" if n else "orders", f"emit c{n} = qty") for n in range(1500)]
    assert len(check(lines(*chain, sink("t1500"))).by_name["out"].incoming) == 1506
    backwards = SAMPLE_PIPELINE + "".join(f"  {line}\n" for line in reversed(chain))
    assert analyse(SourceText(backwards), Workspace(None)).nodes[-1].name == "t1500"
