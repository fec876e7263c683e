"""A value that needs a `${VARIABLE}` that is not set is never guessed.

It stops a run, as in Clinker. Of a preview it stops only what depends on it.
"""

from collections.abc import Collection
from typing import Any

from clinker_engine.analysis.graph import Analysis
from clinker_engine.analysis.node import Node
from clinker_engine.config.model.pipeline import Pipeline
from clinker_engine.config.model.source import MATCHERS
from clinker_engine.config.tree import Scalar, YamlMap, YamlNode
from clinker_engine.diagnostics.codes.yaml import UNSET_ENVIRONMENT
from clinker_engine.run.errors import AbortRun, RowError, RunError, Status

# What says where a source's rows are, and so is not read where a fixture stands in.
_LOCATION = (*MATCHERS, "exclude", "files", "transport", "resource")
_NOTES = ("description", "_notes")


def unset_refusal(analysis: Analysis) -> RunError | None:
    for found in analysis.document.diagnostics if analysis.document else ():
        if found.code is UNSET_ENVIRONMENT:
            return RunError(found.message, Status.INVALID, span=analysis.span(found.at))
    return None


def require_known(value: YamlNode | None, *, but: Collection[YamlNode | None] = ()) -> None:
    """Raises `AbortRun` at the first unset variable in `value` that is in none of the parts `but`."""
    pending = [value]
    while pending:
        part = pending.pop()
        if part is None or part in but:
            continue
        if isinstance(part, YamlMap):
            pending += reversed([one for entry in part.entries.values() for one in (entry.key, entry.value)])
        elif not isinstance(part, Scalar):
            pending += reversed(part.items)
        elif not part.known:
            message = "this value depends on a `${VARIABLE}` that is not set"
            raise AbortRun(RowError(message, Status.INVALID, part.place, only_ours=True))


def require_known_node(node: Node[Any], pipeline: Pipeline, *, has_fixture: bool) -> None:
    """`require_known` for a node, except for its paths: a fixture can stand in, and a preview writes none."""
    if node.kind == "source":
        handling = pipeline.error_handling
        require_known(handling.yaml, but=[handling.dlq.yaml.get("path")] if handling.dlq else ())
    if node.model.broken:
        spared = {"source": _LOCATION if has_fixture else MATCHERS, "sink": ("path",)}.get(node.kind, ())
        notes = map(node.model.yaml.get, _NOTES)
        require_known(node.model.yaml, but=[*notes, *(node.model.config.yaml.get(key) for key in spared)])
