"""What analysis knows about one node."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import wraps
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar, TypeVarTuple

from clinker_engine.analysis.columns import UNKNOWN_COLUMNS, Columns
from clinker_engine.config.document import Document
from clinker_engine.config.model.base import Text
from clinker_engine.config.model.traits import Traits
from clinker_engine.config.tree import Place
from clinker_engine.cxl.scope import Scope
from clinker_engine.cxl.semantic_model import Checked
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.lazy import cached_property
from clinker_engine.record import Record
from clinker_engine.text.source import Span

if TYPE_CHECKING:
    from clinker_engine.analysis.graph import Analysis

Model = TypeVar("Model", covariant=True)
More = TypeVarTuple("More")
Answer = TypeVar("Answer")
Problem = Diagnostic[Place]


class Input(NamedTuple):
    """One edge into a node."""

    # As written: `node` or `node.port`.
    reference: Text
    # A combine's qualifier, a composition's port, an envelope's `body` or `header`. Otherwise None.
    alias: str | None
    # None where there is no such node, or the edge closes a cycle.
    node: str | None
    # The port that Clinker reads, or None for the main one. A reader named like a branch gets that branch.
    port: str | None
    columns: Columns


class Expression(Record):
    """One piece of a node's CXL, checked. Spans in `checked` count from the start of `text`."""

    text: Text
    scope: Scope
    checked: Checked
    # False if its text or its scope is a guess. What the check found is then not reported.
    trusted: bool = True

    @property
    def sound(self) -> bool:
        """Whether Clinker would compile it."""
        return self.trusted and not any(found.code.rejected for found in self.checked.diagnostics)

    def at(self, span: Span) -> Place:
        return self.text.scalar.locate(span)


class Node(Record, Generic[Model]):
    """A node of the pipeline with its inputs resolved, its CXL checked and its columns worked out.

    It depends only on its own text, its inputs and the files that it uses, so an edit elsewhere reuses it.
    """

    name: str
    # Its `type`, with `sink` for both spellings; `port` for an input port of a composition's body.
    kind: str
    model: Model
    # In the order written.
    inputs: tuple[Input, ...] = ()
    # The main port is None. A route has only its branches; a sink has one, the columns that reach it.
    ports: Mapping[str | None, Columns] = MappingProxyType({})
    # All its CXL, including what is empty or broken.
    expressions: tuple[Expression, ...] = ()
    # The problems that need no other node to be seen. `Analysis.diagnostics` adds the rest.
    diagnostics: tuple[Problem, ...] = ()
    # Whether it must hold rows back until its input ends.
    blocking: bool = False
    # Where each column that it makes is written, unless that is in another file.
    definitions: Mapping[str, Place] = MappingProxyType({})
    # A source's or a sink's schema file.
    schema_file: Document | None = None
    # A composition's file, analysed with this call's inputs and parameters.
    body: Analysis | None = None
    # The qualifier of the input that drives a combine.
    driver: str | None = None

    @property
    def traits(self: Node[Any]) -> Traits:
        traits: Traits = self.model.traits
        return traits

    @property
    def incoming(self) -> Columns:
        """The columns of its first input."""
        return self.inputs[0].columns if self.inputs else UNKNOWN_COLUMNS

    @property
    def outgoing(self) -> Columns:
        """The columns that leave it, which are the same on every port."""
        return next(iter(self.ports.values()), UNKNOWN_COLUMNS)

    @cached_property
    def program(self) -> Expression | None:
        """The `cxl` of a transform, an aggregate or a combine."""
        return next((found for found in self.expressions if found.scope.role.takes_statements), None)

    def expression(self, text: Text) -> Expression:
        """The expression for a CXL text of its model."""
        return self._by_text[id(text)]

    @cached_property
    def _by_text(self) -> dict[int, Expression]:
        return {id(expression.text): expression for expression in self.expressions}

    @cached_property
    def _answers(self) -> dict[object, Any]:
        return {}


def cached_on_node(function: Callable[[Node[Any], *More], Answer]) -> Callable[[Node[Any], *More], Answer]:
    """As `functools.cache`, but the answers are kept in the node, so that they do not keep it alive."""

    @wraps(function)
    def cached(node: Node[Any], *more: *More) -> Answer:
        answers, key = node._answers, (function, more)
        if key not in answers:
            answers[key] = function(node, *more)
        answer: Answer = answers[key]
        return answer

    return cached


def has_window(node: Node[Any]) -> bool:
    return node.kind == "transform" and node.model.config.analytic_window is not None
