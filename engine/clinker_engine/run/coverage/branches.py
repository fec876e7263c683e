"""The branches of one node, as its operator meets them in a preview."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from clinker_engine.config.model.base import Text
from clinker_engine.config.tree import Place
from clinker_engine.cxl.compiler.branches import BranchKind, Witnesses
from clinker_engine.run.step import Step
from clinker_engine.text.source import SourceText, Span
from clinker_engine.text.wording import shortened

_MOST_CHARACTERS = 50


class Branch(NamedTuple):
    """One way that a row can go, in the file where it is written. All calls of a composition share it."""

    path: Path | None
    span: Span
    kind: BranchKind
    # What is written there, in short.
    text: str
    # Line and column, from 1.
    start: tuple[int, int]
    end: tuple[int, int]


class BranchId(NamedTuple):
    """Names a branch in every run of one analysis. In a composition, each call has its own."""

    step: str
    kind: BranchKind
    # In YAML, or in a module.
    at: Place | tuple[SourceText, Span]


class Branches:
    def __init__(self, step: Step[Any], most: int, altered: Collection[BranchId]) -> None:
        self._step, self._most, self._altered = step.name, most, altered
        self.witnesses: dict[BranchId, Witnesses] = {}
        # In a join, for the origin of a lookup row, that of a row which it matches.
        self.askers: dict[int, int] = {}

    def at(self, kind: BranchKind, place: Place | tuple[SourceText, Span]) -> Witnesses:
        """Declare a branch. Its operator must give each row that takes it to the result."""
        id = BranchId(self._step, kind, place)
        return self.witnesses.setdefault(id, Witnesses(self._most, altered=id in self._altered))

    def in_cxl(self, kind: BranchKind, span: Span, owner: Text, module: SourceText | None) -> Witnesses:
        return self.at(kind, (module, span) if module else owner.scalar.locate(span))


def located(id: BranchId, step: Step[Any]) -> Branch:
    """The branch as the user is shown it: in the file where it is written."""
    if isinstance(id.at, Place):
        assert step.analysis.document
        document = step.analysis.document.layer_of(id.at) or step.analysis.document
        source, span = document.source, document.span(id.at)
    else:
        source, span = id.at
    start, end = source.position(span.start), source.position(span.end)
    text = shortened(" ".join(span.of(source.text).split()), _MOST_CHARACTERS)
    return Branch(source.path, span, id.kind, text, (start[0] + 1, start[1] + 1), (end[0] + 1, end[1] + 1))
