"""Finds every check: each function named `check_...` in this package. Its parameter says what it is run on.

- `Node[SomeNode]`, or `Node[One | Other]`: each node of that kind. It may look at nothing but the node,
  since it runs again only when that changes.
- `Graph`: pipelines and compositions alike. It runs on every keystroke, so start from `graph.of(...)`.
- `PipelineGraph`: the same, but only pipelines.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from pathlib import Path
from types import UnionType
from typing import Any, get_args

from clinker_engine.analysis.checks.workspace import workspace_problems
from clinker_engine.analysis.graph import Graph, PipelineGraph
from clinker_engine.analysis.node import Problem

Check = Callable[[Any], Iterable[Problem]]


def _checks() -> Iterator[Check]:
    folder = Path(__file__).parent
    for path in sorted(folder.rglob("[a-z]*.py")):
        module = import_module(".".join([__package__, *path.relative_to(folder).with_suffix("").parts]))
        yield from (check for name, check in vars(module).items() if name.startswith("check_"))


def _by_subject() -> dict[object, list[Check]]:
    found: dict[object, list[Check]] = defaultdict(list)
    for check in _checks():
        parameter, _ = check.__annotations__.values()
        subject = parameter if parameter in (Graph, PipelineGraph) else get_args(parameter)[0]
        for one in get_args(subject) if isinstance(subject, UnionType) else [subject]:
            found[one].append(check)
    return found


# By what they are run on: the class of a node's model, `Graph` or `PipelineGraph`.
CHECKS = _by_subject()
# By the kind of file.
FILE_CHECKS: dict[str, list[Check]] = defaultdict(
    list,
    {
        "pipeline": CHECKS[Graph] + CHECKS[PipelineGraph],
        "composition": CHECKS[Graph],
        "workspace": [workspace_problems],
    },
)
