"""Gives every expression the type that Clinker gives it, and finds the type errors.

What is in error gets `UNKNOWN`, which passes every later test.
"""

from collections.abc import Generator, Iterable, Mapping
from typing import NamedTuple

from clinker_engine.cxl import syntax
from clinker_engine.cxl.checker import signatures
from clinker_engine.cxl.checker.operators import Operators
from clinker_engine.cxl.checker.signatures import Mismatch, expect_condition, expect_kind
from clinker_engine.cxl.scope import CxlContext
from clinker_engine.cxl.semantic_model import Checked, ColumnRef, Local, Member
from clinker_engine.cxl.syntax import Expr, SyntaxNode, bottom_up
from clinker_engine.diagnostics.codes import cxl as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic, Edit, Elsewhere, Fix, Related
from clinker_engine.record import Record
from clinker_engine.text.source import Span
from clinker_engine.text.wording import counted
from clinker_engine.values.types import ANY, ARRAY, BOOL, NULL, UNKNOWN, Kind, Type, unify
from clinker_engine.values.values import kind_of

_FIXED: dict[type, Kind] = {
    syntax.DateLiteral: Kind.DATE,
    syntax.Now: Kind.DATE_TIME,
    syntax.ArrayLiteral: Kind.ARRAY,
    syntax.MapLiteral: Kind.MAP,
    syntax.Wildcard: Kind.ANY,
    syntax.Subscript: Kind.ANY,
    syntax.Closure: Kind.ANY,
}


class _Use(NamedTuple):
    """A use of a module's member. Clinker checks a function's body again for each call's argument types."""

    member: Member
    arguments: tuple[Type, ...]


class _Outcome(Record):
    type: Type
    error: Related[Span] | None = None


_Steps = Generator[_Use, _Outcome, None]


def infer(checked: Checked, types: dict[Expr, Type]) -> list[Diagnostic[Span]]:
    """Fills in `types`, which is `checked.types`, and returns the type errors."""
    top = _Inference(checked, types, {})
    # A stack of our own, since a module's functions may call each other to any depth.
    frames: list[tuple[_Use | None, _Inference, _Steps]] = [(None, top, top.steps(checked.nodes))]
    outcomes: dict[_Use | None, _Outcome] = {}
    waiting: _Use | None = None
    while frames:
        use, inference, steps = frames[-1]
        try:
            waiting = steps.send(outcomes[waiting]) if waiting else next(steps)
        except StopIteration:
            frames.pop()
            if waiting := use:
                outcomes[use] = inference.outcome(waiting.member)
            continue
        if waiting not in outcomes:
            outcomes[waiting] = _Outcome(UNKNOWN)  # ends a recursive call
            frames.append((waiting, *_enter(checked, waiting)))
            waiting = None
    return top.errors


def _enter(caller: Checked, use: _Use) -> tuple["_Inference", _Steps]:
    module, definition = use.member.module, use.member.definition
    is_own_member = module.program is caller.program and caller.scope.role is CxlContext.MODULE
    home = caller if is_own_member else module.checked
    types: dict[Expr, Type] = {}
    inside = home.replace(types=types, scope=home.scope.replace(variables=caller.scope.variables))
    parameters = definition.parameters if isinstance(definition, syntax.Function) else ()
    inference = _Inference(inside, types, dict(zip(parameters, use.arguments, strict=True)))
    return inference, inference.steps(bottom_up(use.member.body))


class _Inference:
    def __init__(
        self, checked: Checked, types: dict[Expr, Type], parameters: Mapping[syntax.Word, Type]
    ) -> None:
        self.checked, self.types, self.parameters = checked, types, parameters
        self.operators = Operators(checked)
        self.errors: list[Diagnostic[Span]] = []
        self.in_module = checked.scope.role is CxlContext.MODULE
        self.top_level = set(() if self.in_module else checked.program.statements)

    def outcome(self, member: Member) -> _Outcome:
        if not (self.errors and member.module.source):
            return _Outcome(self.types[member.body])
        first = self.errors[0]
        deeper = next((note for note in first.related if isinstance(note.at, Elsewhere)), None)
        return _Outcome(UNKNOWN, deeper or Related(Elsewhere(member.module.source, first.at), first.message))

    def steps(self, nodes: Iterable[SyntaxNode]) -> _Steps:
        references = self.checked.references
        for node in nodes:
            try:
                if not isinstance(node, Expr):
                    self.statement(node)
                elif isinstance(member := references.get(node), Member):
                    self.types[node] = yield from self.member(node, member)
                else:
                    self.types[node] = self.expression(node)
            except Mismatch as mismatch:
                self.errors.append(mismatch.diagnostic)
                if isinstance(node, Expr):
                    self.types[node] = UNKNOWN

    def member(self, node: Expr, member: Member) -> Generator[_Use, _Outcome, Type]:
        definition, name = member.definition, member.definition.name.text
        arguments: tuple[Type, ...] = ()
        if isinstance(node, syntax.MethodCall) and isinstance(definition, syntax.Function):
            arguments = tuple(self.types[argument] for argument in node.arguments)
            if isinstance(definition.body, syntax.Broken):
                return UNKNOWN
            if len(arguments) != len(definition.parameters):
                signature = f"{name}({', '.join(word.text for word in definition.parameters)})"
                wanted = counted(len(definition.parameters), "argument")
                message = f"`{signature}` takes {wanted}, not {len(arguments)}"
                raise Mismatch(node.span, message, code=codes.WRONG_ARGUMENTS)
        elif isinstance(definition, syntax.Function) or not self.in_module:
            # Only inside a module does Clinker look at a constant's value.
            return ANY
        outcome = yield _Use(member, arguments)
        if outcome.error:
            given = f" for {', '.join(f'`{argument}`' for argument in arguments)}" if arguments else ""
            message = f"`{name}` does not check{given}: {outcome.error.message}"
            raise Mismatch(node.span, message, related=(outcome.error,))
        return outcome.type

    def statement(self, node: SyntaxNode) -> None:
        checked = self.checked
        match node:
            case syntax.Filter(condition=condition):
                expect_condition(checked, condition, "`filter`")
            case syntax.Bare(value=value) if checked.scope.role.tests_rows and value is checked.value:
                expect_condition(checked, value, checked.scope.role.value)
                if checked.scope.role is CxlContext.COMBINE_WHERE:
                    self.residual(value)
            case syntax.EmitEach(source=source, outer=outer) if not (outer and self.types[source] == NULL):
                expect_kind(checked, source, Kind.ARRAY, "`emit each` goes through an array")
            case syntax.MapEntry(key=key, computed=True):
                expect_kind(checked, key, Kind.STRING, "a map's key is a string")

    def residual(self, where: Expr) -> None:
        """Clinker takes the equalities out of a `where`, and checks what is left as a condition."""
        tests = syntax.operands(where, "and")
        left = [
            test for test in tests if not (isinstance(test, syntax.Binary) and test.operator.text == "==")
        ]
        if len(left) == 1:
            expect_condition(self.checked, left[0], "each test of a `where`")

    def expression(self, node: Expr) -> Type:
        checked, types = self.checked, self.types
        match node:
            case syntax.Name():
                return self.name(node)
            case syntax.Literal(value=value):
                return Type(kind_of(value))
            case syntax.Binary():
                return self.operators.binary(node)
            case syntax.MethodCall():
                return self.method(node)
            case syntax.Unary(operator=operator, operand=operand):
                if operator.text == "-" or types[operand] == UNKNOWN:
                    return types[operand]
                return BOOL.or_null() if types[operand].may_be_null else BOOL
            case syntax.If(then=then, otherwise=otherwise):
                return (unify(types[then], types[otherwise]) or ANY) if otherwise else types[then].or_null()
            case syntax.Match():
                return self.match(node)
            case syntax.Dotted():
                column = checked.references.get(node)
                if isinstance(column, ColumnRef) and column.qualifier:
                    return self.column(column)
                return UNKNOWN if checked.scope.inputs or self.in_module else ANY
            case syntax.Variable():
                known = checked.scope.variable_type(node.key)
                return known or (ANY if node.namespace == "doc" or self.in_module else UNKNOWN)
            case syntax.AggregateCall():
                return signatures.aggregate(checked, node)
            case syntax.WindowCall():
                return signatures.window(checked, node)
            case syntax.Comprehension(source=source, condition=condition):
                expect_kind(checked, source, Kind.ARRAY, "a comprehension goes through an array")
                if condition:
                    expect_condition(checked, condition, "a comprehension's `if`")
                return ARRAY
        return Type(_FIXED.get(type(node), Kind.UNKNOWN))

    def column(self, column: ColumnRef) -> Type:
        return self.checked.scope.row_of(column.qualifier).types[column.name]

    def name(self, node: syntax.Name) -> Type:
        found = self.checked.references.get(node)
        if isinstance(found, ColumnRef):
            return self.column(found)
        if not isinstance(found, Local):
            return UNKNOWN
        if isinstance(found.binder, syntax.Let):
            # Clinker keeps no type for a `let` inside `emit each`.
            value = self.types[found.binder.value]
            return value if found.binder in self.top_level or value == UNKNOWN else ANY
        return self.parameters.get(found.word, ANY)

    def method(self, node: syntax.MethodCall) -> Type:
        if isinstance(column := self.checked.references.get(node), ColumnRef):
            return self.column(column).or_null()
        return signatures.method(self.checked, node)

    def match(self, node: syntax.Match) -> Type:
        if not any(isinstance(arm.pattern, syntax.Wildcard) for arm in node.arms):
            keyword = Span(node.span.start, node.span.start + len("match"))
            end = node.arms[-1].span.end if node.arms else node.span.end - 1
            fix = Fix("Add `_ => null`", (Edit(Span(end, end), ", _ => null" if node.arms else "_ => null"),))
            message = "this `match` needs a last arm `_ => value`, for whatever no other arm takes"
            raise Mismatch(keyword, message, fix, code=codes.MATCH_WITHOUT_DEFAULT)
        result = ANY
        for arm in node.arms:
            result = unify(result, self.types[arm.value]) or ANY
        return result
