"""A module of checks is left out only for files in which it would find nothing."""

from clinker_engine.analysis.checks import registry
from clinker_engine.analysis.graph import Graph, PipelineGraph
from tests.conformance import cases
from tests.support import analyse_file


def test_each_module_with_topics_exists():
    assert registry.TOPICS.keys() <= set(registry.module_names())


def test_the_checks_that_are_left_out_find_nothing(tmp_path, fuzzing):
    every, left_out = registry._ALL_TOPICS, 0
    for case in cases.load()[:: 1 if fuzzing else 7]:
        folder = tmp_path / case["id"]
        graph = analyse_file(cases.materialise(case, folder), root=folder)
        if not (graph and graph.kind == "pipeline"):
            continue
        whole = {*registry._checks(Graph, every), *registry._checks(PipelineGraph, every)}
        trials = [(check, graph) for check in whole - set(registry.file_checks(graph))]
        for node in graph.nodes:
            own = set(registry._checks(type(node.model), every)) - set(registry.node_checks(node))
            trials += ((check, node) for check in own)
        assert not [check for check, subject in trials if list(check(subject))], case["id"]
        left_out += len(trials)
    assert left_out > 1000
