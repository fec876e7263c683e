"""The result of checking CXL: the type of each expression, and what each name refers to."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from clinker_engine.cxl import syntax
from clinker_engine.cxl.scope import Scope
from clinker_engine.cxl.syntax import Emit, Expr, Function, Let, Program, SyntaxNode, Variable
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.lazy import cached_property
from clinker_engine.record import Record
from clinker_engine.text.source import SourceText, Span
from clinker_engine.values.types import UNKNOWN, Type


class ColumnRef(NamedTuple):
    """A reference to a column. In a combine `qualifier` names the input, even if the text omits it."""

    name: str
    qualifier: str | None = None


class Local(Record):
    """A local variable. There is one object for each definition, so it can be a dictionary key."""

    word: syntax.Word
    # A `Let`, `EmitEach`, `Comprehension`, `Closure` or `Function`; or the `WindowCall` that offers `it`.
    binder: SyntaxNode
    # How many locals were in scope where it was defined. Clinker knows a local by this number.
    slot: int = 0


class Module(Record):
    """A `.cxl` file. If it cannot be used, it has no `source`, and `problem` says why."""

    name: str
    source: SourceText | None
    program: Program
    # Checking is deferred, because the names in a module refer to the module itself.
    check: "Callable[[Module], Checked]"
    # The end of a sentence that starts with the module's name.
    problem: str | None = None

    @cached_property
    def checked(self) -> "Checked":
        return self.check(self)

    @cached_property
    def constants(self) -> dict[str, "Member"]:
        return {s.name.text: Member(self, s) for s in self.program.statements if isinstance(s, Let)}

    @cached_property
    def functions(self) -> dict[str, "Member"]:
        return {s.name.text: Member(self, s) for s in self.program.statements if isinstance(s, Function)}

    @property
    def members(self) -> dict[str, "Member"]:
        return self.constants | self.functions

    @cached_property
    def errors(self) -> list[Diagnostic[Span]]:
        """The diagnostics for which Clinker refuses to load it."""
        return [found for found in self.checked.diagnostics if found.code.rejected]


class Member(Record):
    """A constant or a function of a module. `module.checked.references` resolves the names in its body."""

    module: Module
    definition: Let | Function

    @property
    def body(self) -> Expr:
        return self.definition.body if isinstance(self.definition, Function) else self.definition.value


Referent = ColumnRef | Local | Member | Module
Findings = Iterator[Diagnostic[Span]]


class Checked(Record):
    """A CXL program with its types, resolved names and diagnostics."""

    program: Program
    scope: Scope
    # Every expression has a type. In a module, a function's parameters are `any`.
    types: Mapping[Expr, Type]
    # A `Name` refers to a column, a local, a module or a member of its own module; a `Dotted` to a column or
    # a constant; a `MethodCall` to a module's function, or to the column of `$window.lag(1).column`; a `Use`
    # to its module; a binder with one name to its `Local`. What is unknown or built in has no entry.
    references: Mapping[SyntaxNode, Referent]
    diagnostics: tuple[Diagnostic[Span], ...]

    def in_scope(self, scope: Scope) -> "Checked":
        """The same for a scope that gives each of its names the same meaning. What is cached is kept."""
        checked = Checked.__new__(Checked)
        vars(checked).update(vars(self), scope=scope)
        return checked

    @property
    def text(self) -> str:
        return self.program.text

    @property
    def nodes(self) -> list[SyntaxNode]:
        return self.program.nodes

    @cached_property
    def parents(self) -> dict[SyntaxNode, SyntaxNode]:
        return {child: node for node in self.nodes for child in node.children}

    def is_guarded(self, node: SyntaxNode) -> bool:
        """Whether some rows may skip `node`, as it stands in an `if`, a `match`, a closure or the like."""
        while parent := self.parents.get(node):
            short_circuits = isinstance(parent, syntax.Binary) and parent.operator.text in (
                "??",
                *syntax.LOGICAL,
            )
            if short_circuits or isinstance(
                parent, syntax.If | syntax.Match | syntax.Closure | syntax.Comprehension
            ):
                return True
            node = parent
        return False

    def written(self, expr: Expr) -> str:
        """The text of `expr`, with any parentheses around it."""
        return expr.outer.of(self.text)

    def operand(self, expr: Expr) -> str:
        """The text of `expr`, in parentheses if it needs them before `.method()` or beside an operator."""
        binds_loosely = isinstance(expr, syntax.Binary | syntax.Unary | syntax.If) or (
            isinstance(expr, Variable) and expr.namespace == "source"
        )
        return f"({self.written(expr)})" if binds_loosely and not expr.parentheses else self.written(expr)

    @cached_property
    def value(self) -> Expr | None:
        """The program's expression, in a context that takes just one."""
        first = next(iter(self.program.statements), None)
        return first.value if isinstance(first, syntax.Bare) else None

    @property
    def emit_statements(self) -> Sequence[Emit]:
        """Every `emit` of a column, in source order, including those inside `emit each`."""
        return self.program.of(Emit)

    @cached_property
    def emits(self) -> dict[str, Type]:
        """The columns written, in the order of their first `emit`, with the type of their last."""
        return {emit.name.text: self.types.get(emit.value, UNKNOWN) for emit in self.emit_statements}

    @property
    def complete(self) -> bool:
        """Whether `emits` is complete. Text that did not parse may hold more."""
        return not self.program.errors

    @cached_property
    def columns_read(self) -> frozenset[ColumnRef]:
        return frozenset(found for found in self.references.values() if isinstance(found, ColumnRef))

    @property
    def variables_written(self) -> Sequence[syntax.EmitVariable]:
        return self.program.of(syntax.EmitVariable)

    @property
    def variables_read(self) -> Sequence[Variable]:
        variables = self.program.of(Variable)
        if not self.variables_written:
            return variables
        targets = {write.target for write in self.variables_written}
        return [variable for variable in variables if variable not in targets]

    @property
    def aggregate_calls(self) -> Sequence[syntax.AggregateCall]:
        return self.program.of(syntax.AggregateCall)

    @property
    def window_calls(self) -> Sequence[syntax.WindowCall]:
        return self.program.of(syntax.WindowCall)

    @property
    def has_imports(self) -> bool:
        return bool(self.program.of(syntax.Use))
