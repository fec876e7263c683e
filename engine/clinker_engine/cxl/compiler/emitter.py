"""Writes the statements that compute values, and picks the fastest form that the runtime types allow."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from clinker_engine.cxl.builtins.base import Builtin, Parameter
from clinker_engine.cxl.compiler import operations
from clinker_engine.cxl.compiler.ast_builder import AstBuilder, Block, Operand, either, runtime_type
from clinker_engine.values.errors import EvalError
from clinker_engine.values.types import ANY, BOOL, DECIMAL, FLOAT, INT, NULL, STRING, Kind, Type
from clinker_engine.values.values import CLASSES, INT_MAX, INT_MIN, KINDS, ORDERED, equal

_ORDERED = frozenset(KINDS[held] for held in ORDERED)
_NUMBERS = {
    frozenset({Kind.INT}): INT,
    frozenset({Kind.FLOAT}): FLOAT,
    frozenset({Kind.INT, Kind.FLOAT}): FLOAT,
    frozenset({Kind.DECIMAL}): DECIMAL,
    frozenset({Kind.INT, Kind.DECIMAL}): DECIMAL,
}
# Our own spelling of each operator, so that no text from a file reaches a template.
_INFIX = {symbol: f"A {symbol} B" for symbol in (*operations.BINARY, "==", "!=")}


class Emitter:
    """Appends statements to a block.

    Whatever can fail becomes a statement at once, so errors keep their order and no tree grows deep.
    An operand that is returned may still be a small expression without effects.
    """

    def __init__(self, code: AstBuilder) -> None:
        self.code = code
        self.block: Block = []
        self.null = code.operand(None)

    @contextmanager
    def inside(self, block: Block) -> Iterator[Block]:
        outer, self.block = self.block, block
        yield block
        self.block = outer

    def write(self, template: str, /, **holes: object) -> None:
        self.block += self.code.block(template, **holes)

    def branch(self, test: Operand) -> tuple[Block, Block]:
        """Writes an `if`, and gives its two sides to be filled."""
        self.write("if TEST: pass", TEST=test.truth)
        statement = self.block[-1]
        assert isinstance(statement, ast.If)
        return statement.body, statement.orelse

    def compute(self, template: str, type: Type, /, **holes: object) -> Operand:
        return self.stored(self.code.expression(template, type, **holes))

    def stored(self, value: Operand) -> Operand:
        """The value in a variable of its own, unless it is a constant."""
        if isinstance(value.node, ast.Constant):
            return value
        variable = self.code.variable(value.type)
        self.write("VARIABLE = VALUE", VARIABLE=variable, VALUE=value)
        return variable

    def simple(self, value: Operand) -> Operand:
        """The value in a form that is cheap enough to compute twice."""
        return value if isinstance(value.node, ast.Name | ast.Subscript) else self.stored(value)

    def fail(self, message: str, error: type[EvalError] = EvalError) -> Operand:
        self.write("raise ERROR(MESSAGE)", ERROR=error, MESSAGE=message)
        return self.null

    def unless_null(self, inputs: Sequence[Operand], result: Operand) -> Operand:
        for given in inputs:
            if given.may_be_null:
                kind = either(result.type, NULL)
                result = self.code.expression("None if A is None else B", kind, A=given, B=result)
        return result

    def arithmetic(self, a: Operand, symbol: str, b: Operand) -> Operand:
        kinds = frozenset({a.type.kind, b.type.kind})
        result = STRING if kinds == {Kind.STRING} and symbol == "+" else _NUMBERS.get(kinds, ANY)
        general = self.code.expression("APPLY(A, B)", result, APPLY=operations.BINARY[symbol], A=a, B=b)
        native = self.code.expression(_INFIX[symbol], result, A=a, B=b)
        # Where Python's answer is not Clinker's, the general form runs after all, or raises the error.
        holes: dict[str, object] = {"A": a, "B": b, "NATIVE": native, "GENERAL": general}
        if result == INT and symbol in "/%":
            holes["NATIVE"] = self.code.expression("A // B", INT, A=a, B=b) if symbol == "/" else native
            template = "NATIVE if A >= 0 and B > 0 else GENERAL"
        elif result == INT:
            holes |= {"N": self.code.variable(), "MIN": INT_MIN, "MAX": INT_MAX}
            template = "N if MIN <= (N := NATIVE) <= MAX else GENERAL"
        elif result == FLOAT and symbol == "/":
            template = "NATIVE if B else GENERAL"
        else:
            template = "NATIVE" if result in (FLOAT, STRING) and symbol != "%" else "GENERAL"
        value = self.code.expression(template, result, **holes)
        return self.stored(value if result == ANY else self.unless_null([a, b], value))

    def order(self, a: Operand, symbol: str, b: Operand) -> Operand:
        kinds = frozenset({a.type.kind, b.type.kind})
        if kinds not in _NUMBERS and not (len(kinds) == 1 and kinds <= _ORDERED):
            result = BOOL.or_null() if a.may_be_null or b.may_be_null else BOOL
            return self.code.expression("APPLY(A, B)", result, APPLY=operations.BINARY[symbol], A=a, B=b)
        return self.unless_null([a, b], self._compared(a, symbol, b))

    def equality(self, a: Operand, symbol: str, b: Operand) -> Operand:
        kinds = frozenset({a.type.kind, b.type.kind})
        alike = len(kinds) == 1 and not kinds & {Kind.ANY, Kind.ARRAY, Kind.MAP}
        numbers = kinds in _NUMBERS and not (a.may_be_null or b.may_be_null)
        if alike or numbers or kinds & {Kind.STRING, Kind.NULL}:
            return self._compared(a, symbol, b)
        template = "EQUAL(A, B)" if symbol == "==" else "not EQUAL(A, B)"
        return self.code.expression(template, BOOL, EQUAL=equal, A=a, B=b)

    def _compared(self, a: Operand, symbol: str, b: Operand) -> Operand:
        if {a.type.kind, b.type.kind} == {Kind.INT, Kind.FLOAT}:
            # Python would compare them exactly; Clinker rounds the int first.
            a, b = (
                self.code.expression("N + 0.0", FLOAT, N=n) if n.type.kind is Kind.INT else n for n in (a, b)
            )
        return self.code.expression(_INFIX[symbol], BOOL, A=a, B=b)

    def unary(self, symbol: str, value: Operand) -> Operand:
        kind = value.type.kind
        if symbol == "not":
            if kind is Kind.BOOL:
                return self.unless_null([value], self.code.expression("not A", BOOL, A=value))
            return self.compute("not A if type(A) is bool else None", BOOL.or_null(), A=value)
        if isinstance(value.node, ast.Constant) and value.node.value != INT_MIN:
            return self.code.operand(operations.negate(value.node.value))
        result = value.type if frozenset({kind}) in _NUMBERS else ANY
        template = "-A if A != MIN else NEGATE(A)" if result in (INT, FLOAT) else "NEGATE(A)"
        return self.compute(template, result, NEGATE=operations.negate, A=value, MIN=INT_MIN)

    def call(self, method: Builtin, receiver: Operand, arguments: Sequence[Operand]) -> Operand:
        """The call, or null where the receiver is null or an input is of the wrong kind."""
        assert method.receiver
        result = runtime_type(method.real_type(receiver.type))
        run, inputs = method.run, [receiver, *arguments]
        if method.specialise:
            constants = [one.node.value for one in arguments if isinstance(one.node, ast.Constant)]
            if len(constants) == len(arguments) and (
                quicker := method.specialise(receiver.type.not_null(), *constants)
            ):
                run, inputs = quicker, [receiver]
        value = self.code.expression("RUN(*INPUTS)", result, RUN=run, INPUTS=inputs)
        for parameter, given in zip(method.parameters, arguments, strict=False):
            value = self.if_fits(parameter, given, value)
        if not method.receiver.strict and not method.takes_null:
            value = self.unless_null([receiver], value)
        return self.stored(self.if_fits(method.receiver, receiver, value))

    def if_fits(self, parameter: Parameter, given: Operand, result: Operand) -> Operand:
        if not parameter.strict:
            return result
        if given.type != ANY:
            return self.unless_null([given], result) if given.type.kind in parameter.kinds else self.null
        classes = tuple(CLASSES[kind] for kind in parameter.kinds)
        kind = either(result.type, NULL)
        return self.code.expression(
            "B if type(A) in CLASSES else None", kind, A=given, B=result, CLASSES=classes
        )
