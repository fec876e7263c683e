"""Lowers expressions to statements.

Each step is a generator that yields the steps it needs and is sent their results, so that a tree of any
depth uses no Python stack.
"""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

from clinker_engine.cxl import syntax
from clinker_engine.cxl.builtins.base import ArgumentKind
from clinker_engine.cxl.builtins.table import METHODS, WINDOW_FUNCTIONS
from clinker_engine.cxl.builtins.windows import POSITIONAL, ColumnReader, ask_every_row
from clinker_engine.cxl.checker.resolve import reads_neighbour
from clinker_engine.cxl.compiler import operations
from clinker_engine.cxl.compiler.ast_builder import AstBuilder, Block, Operand, either
from clinker_engine.cxl.compiler.bindings import Bindings, Cell, Computed, Fixed, Slot
from clinker_engine.cxl.compiler.branches import BranchKind, Witnesses, another
from clinker_engine.cxl.compiler.emitter import Emitter
from clinker_engine.cxl.semantic_model import Checked, ColumnRef, Local, Member, Module
from clinker_engine.record import Record
from clinker_engine.text.source import Span
from clinker_engine.values.dates import Date, DateTime
from clinker_engine.values.errors import ErrorSite
from clinker_engine.values.regex.matching import Regex
from clinker_engine.values.types import ANY, ARRAY, BOOL, DATE_TIME, INT, MAP, NULL

LoweringStep: TypeAlias = Generator["LoweringStep", Operand, Operand]

_MOST_NESTED_VALUES = 64
# Branches nest in Python, so a long `match` starts a new `if` after this many.
_BRANCHES_A_CHAIN = 32
_UNDECIDED = object()


class Deferred(Record):
    """A `let` that is computed where it is used, as in an aggregate node."""

    value: syntax.Expr
    names: "Names"


Names: TypeAlias = dict[str, Operand | Deferred]


class _Arm(NamedTuple):
    # One without a pattern always holds.
    pattern: syntax.Expr | None
    value: syntax.Expr
    witnesses: Witnesses | None


def witnessing(code: AstBuilder, witnesses: Witnesses | None, tag: Slot) -> Block:
    """The code that notes a row as having taken a branch."""
    if not witnesses:
        return []
    holes = {"TAGS": Fixed(witnesses.tags), "MOST": witnesses.most, "TAG": tag}
    return code.block("if len(TAGS) < MOST: TAGS.append(TAG)", **holes)


def compile_expression(
    code: AstBuilder, checked: Checked, bindings: Bindings, owner: object = None
) -> Operand:
    """Compile CXL that is used as one condition or one value."""
    lowering = Lowering(code, checked, bindings, owner)
    value = lowering.value(checked.value) if checked.value else lowering.null
    return value.replace(setup=tuple(lowering.block))


class Lowering(Emitter):
    def __init__(self, code: AstBuilder, checked: Checked, bindings: Bindings, owner: object) -> None:
        super().__init__(code)
        self.checked, self.bindings, self.owner = checked, bindings, owner
        self.names: Names = {}
        self.references = checked.references
        # The name that the current statement emits.
        self.emit: str | None = None
        # Inside a module, errors are blamed on the call in the pipeline.
        self._module: Module | None = None
        self._nested_values = 0

    def value(self, expr: syntax.Expr) -> Operand:
        steps: list[LoweringStep] = [self.lower(expr)]
        result: Any = None
        while steps:
            try:
                steps.append(steps[-1].send(result))
                result = None
            except StopIteration as done:
                steps.pop()
                result = done.value
        assert isinstance(result, Operand)
        return result

    @contextmanager
    def blaming(self, span: Span) -> Iterator[None]:
        outer = self.code.line
        if not self._module:
            self.code.line = self.code.line_for(ErrorSite(self.checked.text, span, self.emit, self.owner))
        yield
        self.code.line = outer

    def lower(self, expr: syntax.Expr) -> LoweringStep:
        with self.blaming(expr.span):
            if not (observer := self.bindings.observer):
                return (yield from self.lower_here(expr))
            part = observer.enter(expr, self.references.get(expr))
            self.write("OBSERVER.forget(PART)", OBSERVER=observer, PART=part)
            value = self.stored((yield from self.lower_here(expr)))
            self.write("OBSERVER.values[PART] = VALUE", OBSERVER=observer, PART=part, VALUE=value)
            observer.leave()
            return value

    def lower_all(self, exprs: Sequence[syntax.Expr]) -> Generator[LoweringStep, Operand, list[Operand]]:
        values = []
        for expr in exprs:
            values.append(self.simple((yield self.lower(expr))))
        return values

    def lower_with(self, names: Names, expr: syntax.Expr) -> LoweringStep:
        outer, self.names = self.names, names
        value = yield self.lower(expr)
        self.names = outer
        return value

    def lower_here(self, expr: syntax.Expr) -> LoweringStep:
        referent = self.references.get(expr)
        match expr:
            case syntax.Literal():
                return self.code.operand(expr.value)
            case syntax.Name() if expr.name in self.names:
                found = self.names[expr.name]
                return (
                    (yield self.lower_with(found.names, found.value))
                    if isinstance(found, Deferred)
                    else found
                )
            case _ if isinstance(referent, Member):
                return (yield from self._member(referent, expr))
            case syntax.Name() if isinstance(referent, Local) and isinstance(referent.binder, syntax.Let):
                return (yield self.lower_with({}, referent.binder.value))
            case syntax.Name():
                qualifier = referent.qualifier if isinstance(referent, ColumnRef) else None
                return self.read(self._slot(qualifier, expr.name))
            case syntax.Dotted():
                qualifier = ".".join(word.text for word in expr.parts[:-1])
                return self.read(self._slot(qualifier, expr.parts[-1].text) if len(expr.parts) <= 3 else None)
            case syntax.Variable():
                return self.read(self.bindings.slots.get(spelling(expr)))
            case syntax.DateLiteral():
                return self.code.operand(Date.of(expr.year, expr.month, expr.day))
            case syntax.Wildcard():
                return self.code.operand(True)
            case syntax.Now():
                fixed = self.bindings.slots.get("$now")
                return self.read(fixed) if fixed else self.compute("NOW()", DATE_TIME, NOW=DateTime.now)
            case syntax.Unary():
                return self.unary(expr.operator.text, self.simple((yield self.lower(expr.operand))))
            case syntax.Binary():
                return (yield from self._binary(expr))
            case syntax.If():
                arms = [_Arm(expr.condition, expr.then, self._witnesses("then", expr.then.outer))]
                if other := expr.otherwise:
                    is_chained = isinstance(other, syntax.If)
                    arms.append(
                        _Arm(None, other, None if is_chained else self._witnesses("else", other.outer))
                    )
                return (yield from self._choice(expr, None, arms))
            case syntax.Match():
                subject = self.simple((yield self.lower(expr.subject))) if expr.subject else None
                arms = [
                    _Arm(
                        None if isinstance(arm.pattern, syntax.Wildcard) else arm.pattern,
                        arm.value,
                        self._witnesses("arm", arm.span),
                    )
                    for arm in expr.arms
                ]
                return (yield from self._choice(expr, subject, arms))
            case syntax.ArrayLiteral() | syntax.MapLiteral() | syntax.Comprehension():
                if self._nested_values == _MOST_NESTED_VALUES:
                    return self.fail(f"arrays and maps may be nested {_MOST_NESTED_VALUES} deep")
                self._nested_values += 1
                value = yield from self._collection(expr)
                self._nested_values -= 1
                return value
            case syntax.Subscript():
                return (yield from self._index(expr))
            case syntax.MethodCall():
                return (yield from self._method(expr))
            case syntax.WindowCall():
                return (yield from self._window(expr, None))
        return self.fail("this cannot be evaluated for a single row")

    def _witnesses(self, kind: BranchKind, span: Span) -> Witnesses | None:
        if not (self.bindings.branches and self.owner is not None):
            return None
        return self.bindings.branches.in_cxl(
            kind, span, self.owner, self._module.source if self._module else None
        )

    def _taken(self, witnesses: Witnesses | None, value: Operand) -> Operand:
        """Notes that a branch was taken, and gives its value."""
        self.block += witnessing(self.code, witnesses, self.bindings.tag)
        if witnesses and witnesses.altered:
            return self.compute("ANOTHER(VALUE)", ANY, ANOTHER=another, VALUE=value)
        return value

    def filtering(self, test: Operand, statement: syntax.Statement) -> Operand:
        """Notes the outcome of a `filter` or a `distinct`, and gives whether it keeps the row."""
        keeps, drops = self._witnesses("keeps", statement.span), self._witnesses("drops", statement.span)
        if not (keeps and drops):
            return test
        test = self.simple(test)
        for witnesses, block in zip((keeps, drops), self.branch(test.replace(type=BOOL)), strict=True):
            block += witnessing(self.code, witnesses, self.bindings.tag)
        return self.code.operand(drops.altered) if keeps.altered or drops.altered else test

    def _slot(self, qualifier: str | None, name: str) -> Slot | None:
        if qualifier is not None and self.bindings.qualified is not None:
            return self.bindings.qualified.get((qualifier, name))
        return self.bindings.slots.get(name)

    def read(self, slot: Slot | None) -> Operand:
        value = self.code.operand(slot)
        # A later statement may change what it computes.
        return self.stored(value) if isinstance(slot, Computed) else value

    def _member(self, member: Member, use: syntax.Expr) -> LoweringStep:
        """A module's constant or function, written out in place."""
        definition = member.definition
        names: Names = {}
        if isinstance(definition, syntax.Function):
            arguments = yield from self.lower_all(use.arguments if isinstance(use, syntax.MethodCall) else ())
            names = {word.text: given for word, given in zip(definition.parameters, arguments, strict=False)}
        outer = self.references, self._module
        self.references, self._module = member.module.checked.references, member.module
        value = yield self.lower_with(names, member.body)
        self.references, self._module = outer
        return value

    def _binary(self, expr: syntax.Binary) -> LoweringStep:
        symbol = expr.operator.text
        left = self.simple((yield self.lower(expr.left)))
        if symbol == "??":
            return (yield from self._fallback(left, expr.right))
        if symbol in syntax.LOGICAL:
            return (yield from self.logical(left, symbol, expr.right))
        return self.binary(left, symbol, self.simple((yield self.lower(expr.right))))

    def binary(self, a: Operand, symbol: str, b: Operand) -> Operand:
        if symbol in syntax.ARITHMETIC:
            return self.arithmetic(a, symbol, b)
        return self.order(a, symbol, b) if symbol in operations.ORDERS else self.equality(a, symbol, b)

    def _fallback(self, left: Operand, other: syntax.Expr) -> LoweringStep:
        witnesses = self._witnesses("fallback", other.outer)
        if not left.may_be_null:
            return left
        result = self.code.variable()
        with self.inside([]) as otherwise:
            right = self._taken(witnesses, (yield self.lower(other)))
            self.write("RESULT = RIGHT", RESULT=result, RIGHT=right)
        self.write(
            "RESULT = LEFT\nif RESULT is None: OTHERWISE", RESULT=result, LEFT=left, OTHERWISE=otherwise
        )
        return result.replace(
            type=right.type if left.type == NULL else either(left.type.not_null(), right.type)
        )

    def logical(self, left: Operand, symbol: str, other: syntax.Expr) -> LoweringStep:
        """A lazy, three-valued `and` or `or`. A non-boolean gives null on the left, itself on the right."""
        with self.inside([]) as lazy:
            right = yield self.lower(other)
        if left.type == BOOL and not lazy:
            template = "A and B" if symbol == "and" else "A or B"
            return self.code.expression(template, either(BOOL, right.type), A=left, B=right)
        template = """
            RESULT = LEFT
            if RESULT is not DECISIVE:
                if RESULT is OPEN or RESULT is None:
                    LAZY
                    VALUE = RIGHT
                    if RESULT is OPEN or VALUE is DECISIVE: RESULT = VALUE
                else: RESULT = None
        """
        result = self.code.variable(either(BOOL, right.type, BOOL if left.type == BOOL else NULL))
        holes = {
            "RESULT": result,
            "VALUE": self.code.variable(),
            "DECISIVE": symbol == "or",
            "OPEN": symbol != "or",
        }
        self.write(template, LEFT=left, LAZY=lazy, RIGHT=right, **holes)
        return result

    def _choice(self, whole: syntax.Expr, subject: Operand | None, arms: Sequence[_Arm]) -> LoweringStep:
        """The value of the first arm whose pattern holds."""
        result, types, outer = self.code.variable(), [], self.block
        for number, (pattern, expr, witnesses) in enumerate(arms):
            if number and number % _BRANCHES_A_CHAIN == 0:
                self.write("RESULT = UNDECIDED", RESULT=result, UNDECIDED=_UNDECIDED)
                self.block = outer
                self.block = self.branch(self.code.expression("A is B", BOOL, A=result, B=_UNDECIDED))[0]
            rest: Block | None = None
            if pattern:
                test = yield self.lower(pattern)
                self.block, rest = self.branch(
                    self.equality(subject, "==", self.simple(test)) if subject else test
                )
            value = self._taken(witnesses, (yield self.lower(expr)))
            self.write("RESULT = VALUE", RESULT=result, VALUE=value)
            types.append(value.type)
            if rest is None:
                break
            self.block = rest
        else:
            value = self._taken(self._witnesses("no arm", whole.span), self.null)
            self.write("RESULT = VALUE", RESULT=result, VALUE=value)
            types.append(value.type)
        self.block = outer
        return result.replace(type=either(*types))

    def _function(self, parameter: Operand, names: Names, body: syntax.Expr) -> LoweringStep:
        function = self.code.variable()
        with self.inside([]) as block:
            value = yield self.lower_with({**self.names, **names}, body)
            self.write("return VALUE", VALUE=value)
        self.write("def FUNCTION(PARAMETER): BODY", FUNCTION=function, PARAMETER=parameter, BODY=block)
        return function

    def _closure(self, name: str, body: syntax.Expr) -> LoweringStep:
        parameter = self.code.variable()
        return self._function(parameter, {name: parameter}, body)

    def _collection(
        self, expr: syntax.ArrayLiteral | syntax.MapLiteral | syntax.Comprehension
    ) -> LoweringStep:
        if isinstance(expr, syntax.ArrayLiteral):
            return self.compute("[*ITEMS]", ARRAY, ITEMS=(yield from self.lower_all(expr.items)))
        if isinstance(expr, syntax.MapLiteral):
            pairs = yield from self.lower_all(
                [part for entry in expr.entries for part in (entry.key, entry.value)]
            )
            return self.compute("MAKE(*PAIRS)", MAP, MAKE=operations.make_map, PAIRS=pairs)
        items = self.simple((yield self.lower(expr.source)))
        test = yield self._closure(expr.binding.text, expr.condition or syntax.Literal(expr.span, True))
        make = yield self._closure(expr.binding.text, expr.item)
        return self.compute("RUN(*INPUTS)", ARRAY, RUN=operations.comprehend, INPUTS=[items, test, make])

    def _index(self, expr: syntax.Subscript) -> LoweringStep:
        holder, result = (yield self.lower(expr.receiver)), self.code.variable()
        with self.inside([]) as lazy:
            key = yield self.lower(expr.index)
            self.write("RESULT = INDEX(RESULT, KEY)", RESULT=result, INDEX=operations.index, KEY=key)
        self.write("RESULT = HOLDER\nif RESULT is not None: LAZY", RESULT=result, HOLDER=holder, LAZY=lazy)
        return result

    def _method(self, expr: syntax.MethodCall) -> LoweringStep:
        name, target = expr.method.text, expr.receiver
        if isinstance(target, syntax.WindowCall) and reads_neighbour(expr):
            return (yield from self._window(target, name))
        receiver, method = self.simple((yield self.lower(target))), METHODS.get(name)
        first = next(iter(expr.arguments), None)
        if method and method.each and isinstance(first, syntax.Closure):
            closure = yield self._closure("it", first.body)
            return self.call(method.with_closure, receiver, [closure])
        arguments = yield from self.lower_all(expr.arguments)
        if method is None or method.run is None:
            with self.inside(self.branch(self.equality(receiver, "!=", self.null))[0]):
                return self.fail(
                    f"`{name}` needs a closure: `it => ...`" if method else f"there is no method `{name}`"
                )
        if method.parameters and method.parameters[0].role is ArgumentKind.REGEX:
            literal = first.value if isinstance(first, syntax.Literal) else None
            arguments[0] = self.code.operand(Regex(literal) if isinstance(literal, str) else None)
        return self.call(method, receiver, arguments)

    def _column(self, name: str) -> ColumnReader:
        match self.bindings.slots.get(name, Fixed(None)):
            case Cell(index):
                return itemgetter(index)
            case Computed(read):
                return read
            case Fixed(value):
                return lambda _: value

    def _window(self, call: syntax.WindowCall, column: str | None) -> LoweringStep:
        """A `$window` call. `column` is the one that follows a positional call."""
        function = WINDOW_FUNCTIONS.get(call.function.text)
        if self.bindings.window is None or function is None:
            return self.fail("`$window` needs a transform with an `analytic_window`")
        window = self.read(self.bindings.window)
        with self.inside(self.branch(self.equality(window, "==", self.null))[0]):
            self.fail("this row has no window, since one of its `group_by` values is null")
        holes: dict[str, object] = {"RUN": function.run, "WINDOW": window}
        first = next(iter(call.arguments), None)
        if column is not None:
            offset = yield from self.lower_all(call.arguments[: len(function.parameters)])
            row = self.compute("RUN(WINDOW, *OFFSET)", ANY, OFFSET=offset, **holes)
            return self.compute("ROW and COLUMN(ROW)", ANY, ROW=row, COLUMN=self._column(column))
        if not function.parameters and function.name not in POSITIONAL:
            return self.compute("RUN(WINDOW)", INT, **holes)
        role = function.parameters[0].role if function.parameters else None
        if role is ArgumentKind.COLUMN and isinstance(first, syntax.Name):
            return self.compute("RUN(WINDOW, COLUMN)", ANY, COLUMN=self._column(first.name), **holes)
        if role is ArgumentKind.PREDICATE and first:
            test = yield self._function(self.code.name("row"), {}, first)
            key = None if any(map(self._varies, syntax.walk(first))) else call
            holes |= {"ASK": ask_every_row, "TEST": test, "KEY": key}
            return self.compute("ASK(WINDOW, RUN, TEST, KEY)", BOOL.or_null(), **holes)
        return self.null

    def _varies(self, node: syntax.SyntaxNode) -> bool:
        """Whether it may change from one row of a partition to the next, though it is no column."""
        if isinstance(node, syntax.Variable):
            return not isinstance(self.bindings.slots.get(spelling(node)), Fixed)
        return isinstance(node, syntax.Name) and node.name in self.names


def spelling(variable: syntax.Variable) -> str:
    """The variable's key in `Bindings.slots`."""
    return ".".join([f"${variable.namespace}", *(word.text for word in variable.path)])
