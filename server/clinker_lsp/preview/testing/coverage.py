"""The branches that some runs take between them, and each in words."""

from collections.abc import Iterable, Mapping

from clinker_engine.run.coverage.branches import Branch
from clinker_engine.run.trace.model import Trace

_WORDS = {
    "then": "the arm `then {}`",
    "else": "the arm `else {}`",
    "arm": "the arm `{}`",
    "no arm": "the way past every arm of `{}`",
    "fallback": "the fallback `?? {}`",
    "keeps": "the side of `{}` that keeps a row",
    "drops": "the side of `{}` that drops a row",
    "rule": "the rule `{}`",
    "route": "the route `{}`",
    "hit": "a hit of the join with `{}`",
    "miss": "a miss of the join with `{}`",
}

# Whether each branch was taken.
Coverage = Mapping[Branch, bool]


def coverage_of(traces: Iterable[Trace]) -> Coverage:
    """In the order of the text."""
    taken: dict[Branch, bool] = {}
    for node in (node for trace in traces for node in trace.nodes.values()):
        for branch, is_taken in node.branches.items():
            taken[branch] = taken.get(branch) or is_taken
    return dict(sorted(taken.items(), key=lambda entry: (str(entry[0].path), entry[0].span)))


def not_taken(coverage: Coverage) -> list[Branch]:
    return [branch for branch, is_taken in coverage.items() if not is_taken]


def described(branch: Branch) -> str:
    return _WORDS[branch.kind].format(branch.text)
