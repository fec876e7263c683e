"""Binding a node is checking its CXL against its inputs, and working out its columns."""

import re
from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any, Generic, NamedTuple, TypeVar

from clinker_engine.analysis.columns import UNKNOWN_COLUMNS, Column, Columns
from clinker_engine.analysis.node import Expression, Input, Node
from clinker_engine.analysis.variables import DeclaredVariables
from clinker_engine.config.document import Document
from clinker_engine.config.model import nodes as models
from clinker_engine.config.model.base import Text
from clinker_engine.config.tree import Place
from clinker_engine.cxl.checker.check import check
from clinker_engine.cxl.scope import CxlContext, Scope
from clinker_engine.cxl.semantic_model import Module
from clinker_engine.record import Record
from clinker_engine.text.source import Span
from clinker_engine.values.types import UNKNOWN

Model = TypeVar("Model", bound=models.NodeConfig, covariant=True)

_WORD = re.compile(r"[A-Za-z_]\w*", re.ASCII)


class Dependencies(NamedTuple):
    """All that a node's result depends on, besides its own text."""

    inputs: tuple[Input, ...]
    variables: DeclaredVariables
    # The modules that it imports, by name. None if it is not known which folder holds them.
    modules: Mapping[str, Module] | None = MappingProxyType({})
    schema_file: Document | None = None


class BindContext(Record, Generic[Model]):
    """What a binder is given, with the steps that all binders share."""

    model: Model
    dependencies: Dependencies
    # The same node as the last analysis bound it, if nothing but its input columns has changed since.
    earlier: Node[Any] | None = None

    @property
    def name(self) -> str:
        return str(self.model.name)

    @property
    def incoming(self) -> Columns:
        return self.dependencies.inputs[0].columns if self.dependencies.inputs else UNKNOWN_COLUMNS

    def check(self, text: Text, role: CxlContext, *, trusted: bool = True, **details: Any) -> Expression:
        """Checks some CXL against the first input. `details` are further fields of its `Scope`."""
        variables, modules = self.dependencies.variables, self.dependencies.modules
        scope = Scope(
            role,
            self.incoming.row,
            variables=variables.types,
            variables_complete=variables.complete,
            hidden_variables=variables.hidden,
            folds=_folds(text),
            load_module=None if modules is None else modules.get,
            **details,
        )
        if self.earlier and self._reads_the_same(old := self.earlier.expression(text), scope, self.earlier):
            return Expression(text, scope, old.checked.in_scope(scope), trusted and text.known)
        return Expression(text, scope, check(str(text), scope), trusted and text.known)

    def _reads_the_same(self, old: Expression, scope: Scope, earlier: Node[Any]) -> bool:
        """Whether the last check still holds. A new column then does not make a long chain check again."""
        then, now = earlier.incoming, self.incoming
        words = [*_WORD.findall(old.text), scope.target or ""]
        return (
            not (old.checked.diagnostics or scope.inputs)
            and (old.scope.group_keys, old.scope.row.widened) == (scope.group_keys, scope.row.widened)
            and (then.complete or not now.complete)
            and then.get_each(words) == now.get_each(words)
        )

    def emitting(self, base: Columns, program: Expression) -> Columns:
        """The columns of `base`, and those that a program emits."""
        checked, name = program.checked, self.name
        emitted = (
            Column(key, kind if program.trusted else UNKNOWN, name) for key, kind in checked.emits.items()
        )
        columns = base.adding(*emitted)
        return columns if program.trusted and checked.complete else columns.incomplete()

    def emit_places(self, program: Expression) -> Mapping[str, Place]:
        """Where each column is first emitted."""
        if self.earlier and self.earlier.expression(program.text).checked.program is program.checked.program:
            return self.earlier.definitions
        emits = reversed(program.checked.emit_statements)
        return {emit.name.text: program.at(emit.name.span) for emit in emits}

    def node(
        self,
        columns: Columns,
        expressions: Iterable[Expression] = (),
        ports: Iterable[str | None] = (None,),
        *,
        blocking: bool,
        **facts: Any,
    ) -> Node[Model]:
        """The bound node, with `columns` on each of its ports. `facts` are further fields of `Node`."""
        checked = tuple(expressions)
        return Node(
            self.name,
            self.model.kind,
            self.model,
            self.dependencies.inputs,
            dict.fromkeys(ports, columns),
            checked,
            tuple(
                one.text.scalar.embed(found)
                for one in checked
                if one.trusted
                for found in one.checked.diagnostics
            ),
            blocking,
            schema_file=self.dependencies.schema_file,
            **facts,
        )


def _folds(text: Text) -> tuple[int, ...]:
    if "#" not in text or text.scalar.style == "|" or "\n" not in text.place.text:
        return ()
    spaces = (at for at in range(text.index("#"), len(text)) if text[at] == " ")
    return tuple(at for at in spaces if "\n" in text.scalar.locate(Span(at - 1, at + 2)).text)
