"""Problems in text that several nodes share through a YAML alias. Each says which uses of the text fail."""

from collections.abc import Sequence
from typing import Any

from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.config.tree import Place
from clinker_engine.diagnostics.diagnostic import Related
from clinker_engine.text.wording import listed


def found_in(node: Node[Any], problem: Problem) -> Problem:
    """A problem of `node`, marked as such if its text is written elsewhere."""
    own = node.model.yaml.place
    is_shared = own.chunk is problem.at.chunk and not own.holds(problem.at)
    return problem.replace(nodes=(node.name,)) if is_shared else problem


def naming_uses(problems: Sequence[Problem], graph: Graph) -> Sequence[Problem]:
    """The problems, with those that several nodes find in the same text made one."""
    if not any(problem.nodes for problem in problems):
        return problems
    alike: dict[object, list[Problem]] = {}
    for problem in problems:
        alike.setdefault((problem.at, problem.code.name, problem.message, problem.origin), []).append(problem)
    return [_as_one(group, graph) for group in alike.values()]


def _as_one(group: list[Problem], graph: Graph) -> Problem:
    first, users = group[0], tuple(dict.fromkeys(name for problem in group for name in problem.nodes))
    if not users:
        return first
    owners = tuple(node.name for node in graph.nodes if node.model.yaml.place.holds(first.at))
    uses = (Related[Place](graph.by_name[name].model.name.place, f"`{name}` uses it") for name in users)
    first = first.replace(related=(*first.related, *uses))
    if not all(problem.nodes for problem in group):
        return first.replace(nodes=(*owners, *users))
    # A fix would change the text for the node in which it is right, too.
    message = f"where this text is used by {listed(users)}, {first.message}"
    return first.replace(message=message, nodes=users, fixes=() if owners else first.fixes)
