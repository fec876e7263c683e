"""Finds every check: each function named `check_...` in this package. Its parameter says what it is run on.

- `Node[SomeNode]`, or `Node[One | Other]`: each node of that kind. It may look at nothing but the node,
  since it runs again only when that changes.
- `Graph`: pipelines and compositions alike. It runs on every keystroke, so take the nodes that it
  is about from `graph.where(...)` or `graph.of(...)`, which look again only at nodes that have changed.
- `PipelineGraph`: the same, but only pipelines.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib import import_module
from types import UnionType
from typing import Any, get_args

from clinker_engine.analysis.checks.workspace import workspace_problems
from clinker_engine.analysis.graph import Graph, PipelineGraph
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.config.model.base import Section
from clinker_engine.config.model.nodes import SinkNode, SourceNode
from clinker_engine.formats.registry import FORMATS
from clinker_engine.lazy import modules_below

Check = Callable[[Any], Iterable[Problem]]

# These modules are imported and run only for a file that has one of their topics: a kind of node, a key of a
# node's `config`, or `edi`. A composition's own file has the topic `composition` too.
TOPICS = {
    "aggregates": {"aggregate"},
    "clinker_faults": {"aggregate", "combine", "correlation_key"},
    "combine": {"combine"},
    "composition_bodies": {"composition", "resource"},
    "composition_calls": {"composition"},
    "cxl_in_context": {"transform", "route"},
    "data.join_values": {"combine"},
    "data.lookups": {"combine"},
    "data.sections": {"envelope", "edi"},
    "doubled_rows": {"merge"},
    "edi.comparisons": {"edi"},
    "edi.sink_columns": {"edi"},
    "edi.sink_headers": {"edi"},
    "edi.sources": {"edi"},
    "join_keys": {"combine"},
    "options.envelopes": {"envelope"},
    "options.transforms": {"transform"},
    "reshape_cull": {"reshape", "cull"},
    "route_merge": {"route", "merge"},
    "window_calls": {"analytic_window"},
    "windows": {"analytic_window"},
}
_NO_TOPICS = frozenset[str]()
_ALL_TOPICS = _NO_TOPICS.union(*TOPICS.values())


def node_checks(node: Node[Any]) -> Sequence[Check]:
    return _checks(node.model.__class__, _topics(node))


def file_checks(graph: Graph) -> Sequence[Check]:
    topics = _NO_TOPICS.union(*set(graph.table.memo.map(_topics)))
    match graph.kind:
        case "pipeline":
            return _checks(Graph, topics) + _checks(PipelineGraph, topics)
        case "composition":
            return _checks(Graph, topics | {"composition"})
        case "workspace":
            return [workspace_problems]
    return ()


def _topics(node: Node[Any]) -> frozenset[str]:
    config = getattr(node.model, "config", None)
    topics = [node.kind, *(vars(config) if isinstance(config, Section) else ())]
    if isinstance(node.model, (SourceNode, SinkNode)) and FORMATS[node.model.config.type].edi:
        topics.append("edi")
    return _ALL_TOPICS.intersection(topics)


@cache
def _checks(subject: object, topics: frozenset[str]) -> list[Check]:
    """Those that are run on `subject`: the class of a node's model, `Graph` or `PipelineGraph`."""
    wanted = (name for name in module_names() if name not in TOPICS or TOPICS[name] & topics)
    return [check for name in wanted for check, subjects in _declared(name) if subject in subjects]


@cache
def module_names() -> list[str]:
    return modules_below(os.path.dirname(__file__))


@cache
def _declared(module: str) -> list[tuple[Check, tuple[object, ...]]]:
    """The checks of a module, each with what it is run on."""
    found = []
    for name, check in vars(import_module(f"{__package__}.{module}")).items():
        if name.startswith("check_"):
            parameter, _ = check.__annotations__.values()
            subject = parameter if parameter in (Graph, PipelineGraph) else get_args(parameter)[0]
            found.append((check, get_args(subject) if isinstance(subject, UnionType) else (subject,)))
    return found
