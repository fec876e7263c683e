"""Lowers an aggregate node's statements, or a cull's predicate.

The arguments of aggregate calls are ordinary CXL. What stands around the calls is not: Clinker evaluates
it by a smaller set of rules, which are in `post_aggregate`.
"""

from collections.abc import Callable, Sequence
from typing import Any

from clinker_engine.cxl import syntax
from clinker_engine.cxl.builtins.base import Accumulator
from clinker_engine.cxl.builtins.table import AGGREGATES
from clinker_engine.cxl.compiler import post_aggregate
from clinker_engine.cxl.compiler.ast_builder import AstBuilder, Block, Operand, either
from clinker_engine.cxl.compiler.bindings import Bindings, Cell, Row
from clinker_engine.cxl.compiler.expressions import Deferred, Lowering, LoweringStep, Names
from clinker_engine.cxl.compiler.operations import ORDERS
from clinker_engine.cxl.semantic_model import Checked
from clinker_engine.record import Record
from clinker_engine.text.source import Span
from clinker_engine.values.errors import FatalError
from clinker_engine.values.types import ANY, ARRAY, BOOL, FLOAT, INT, NULL, Kind, Type
from clinker_engine.values.values import Value, group_value

State = tuple[Any, ...]

_SALVAGE = """
    def salvage(state, rows):
        try:
            BODY
        except EvalError:
            pass
        return STATES
"""
_PER_GROUP = """
    def per_group(groups, key_of, fail):
        out = []
        for rows in groups:
            try:
                START
                FOLD
                key = key_of(rows[0])
                BODY
                out.append(RESULT)
            except EvalError as error:
                fail(rows, error)
                out.append(None)
        return out
"""


class Aggregation(Record):
    start: State
    # `fold(state, rows)` takes in a list of one group's rows. It raises at the first that fails.
    fold: Callable[[State, list[Row]], State]
    # `finish(state, key)` gives a value for each emit, or the one value of a predicate.
    # Where branches are noted, the tag of one of the group's rows must follow the key.
    finish: Callable[[State, Sequence[Value]], tuple[Value, ...]]
    # For a predicate: `per_group(groups, key_of, fail)` folds and finishes each of some whole groups.
    # It gives null for one that fails, and hands that to `fail`. `key_of` takes a row.
    per_group: Callable[..., list[Value]] | None
    # `calls(state)` gives the value of each aggregate call.
    calls: Callable[[State], dict[Span, Value]]
    # The runtime type of each value of `finish`.
    types: tuple[Type, ...]
    # `admit(rows, fail)` keeps the rows that pass the filters and whose arguments can be computed.
    # With `keep_failed=True` it reports a failing argument, but keeps the row.
    admit: Callable[..., list[Row]]
    # `salvage(state, [row])` folds a failing row into the calls before the one that fails.
    salvage: Callable[[State, list[Row]], State]


class _Call(Record):
    node: syntax.AggregateCall
    # The `let`s in force where it stands.
    names: Names
    state: Operand

    @property
    def fold(self) -> Accumulator:
        fold = AGGREGATES[self.node.function.text].fold
        assert fold
        return fold

    @property
    def counts_rows(self) -> bool:
        return self.node.function.text == "count" and isinstance(self.node.arguments[0], syntax.Wildcard)


def compile_aggregation(
    checked: Checked, bindings: Bindings, keys: Sequence[str], owner: object = None
) -> Aggregation:
    code = AstBuilder()
    rows = Lowering(code, checked, bindings, owner)
    around = _PostAggregate(rows, keys)
    lets: Names = {}
    filters, results = [], {}
    for statement in checked.program.statements:
        match statement:
            case syntax.Let():
                lets = {**lets, statement.name.text: Deferred(statement.value, lets)}
            case syntax.Filter():
                filters.append((statement, lets))
            case syntax.Emit():
                around.names, around.emit = lets, statement.name.text
                results[statement.name.text] = around.simple(around.value(statement.value))
            case syntax.Bare() if (
                statement.value is checked.value and not checked.scope.role.takes_statements
            ):
                results[""] = around.value(statement.value)
    calls = list(around.calls.values())
    states = [call.state for call in calls]
    unpack = code.block("(*STATES,) = state", STATES=states)
    template = "def finish(state, key): UNPACK; BODY; return RESULTS"
    fold = _folding(rows, calls)
    folding = {"BODY": unpack + fold, "STATES": states}
    per_group = None
    if not checked.scope.role.takes_statements:
        result = next(iter(results.values()), None)
        start = [one for call in calls for one in code.block("A = B", A=call.state, B=call.fold.start)]
        per_group = code.function(_PER_GROUP, START=start, FOLD=fold, BODY=around.block, RESULT=result)
    return Aggregation(
        start=tuple(call.fold.start for call in calls),
        fold=code.function("def fold(state, rows): BODY; return STATES", **folding),
        salvage=code.function(_SALVAGE, **folding),
        finish=code.function(template, UNPACK=unpack, BODY=around.block, RESULTS=list(results.values())),
        per_group=per_group,
        calls=lambda state: {c.node.span: c.fold.finish(part) for c, part in zip(calls, state, strict=True)},
        types=tuple(result.type for result in results.values()),
        admit=_admitter(rows, filters, calls),
    )


def _argument(rows: Lowering, call: _Call) -> Operand:
    """What one row gives to a call."""
    rows.names = call.names
    wanted = call.node.arguments[: len(AGGREGATES[call.node.function.text].parameters)]
    values = [
        rows.null if isinstance(one, syntax.Wildcard) else rows.simple(rows.value(one)) for one in wanted
    ]
    return values[0] if len(values) == 1 else rows.code.operand(values)


def _folding(rows: Lowering, calls: list[_Call]) -> Block:
    with rows.inside([]) as body:
        for call in calls:
            if call.counts_rows:
                rows.write("STATE += len(rows)", STATE=call.state)
                continue
            with rows.inside([]) as setup:
                value = _argument(rows, call)
            template = """
                values = []
                for row in rows:
                    SETUP
                    values.append(VALUE)
                STATE = STEP(STATE, values)
            """
            rows.write(template, SETUP=setup, VALUE=value, STATE=call.state, STEP=call.fold.step)
    return body


def _admitter(
    rows: Lowering, filters: list[tuple[syntax.Filter, Names]], calls: list[_Call]
) -> Callable[..., list[Row]]:
    with rows.inside([]) as tests:
        for statement, rows.names in filters:
            test = rows.filtering(rows.value(statement.condition).truth, statement)
            rows.write("if not TEST: continue", TEST=test)
    with rows.inside([]) as arguments:
        for call in calls:
            _argument(rows, call)
    if not tests and not arguments:
        return lambda rows, fail, keep_failed=False: list(rows)
    template = """
        def admit(rows, fail, keep_failed=False):
            kept = []
            for row in rows:
                passed = False
                try:
                    TESTS
                    passed = keep_failed
                    ARGUMENTS
                    passed = True
                except EvalError as error:
                    fail(row, error)
                if passed:
                    kept.append(row)
            return kept
    """
    return rows.code.function(template, TESTS=tests, ARGUMENTS=arguments)


_UNSUPPORTED: dict[type, str] = {
    syntax.MethodCall: "a method call",
    syntax.Match: "`match`",
    syntax.Subscript: "an index",
    syntax.Variable: "a `$` variable",
    syntax.Now: "`now`",
    syntax.Wildcard: "`_`",
    syntax.Dotted: "a dotted name",
    syntax.Name: "a column that is no group key",
    syntax.WindowCall: "`$window`",
}


class _PostAggregate(Lowering):
    """Lowers what stands around the aggregate calls, and gathers those."""

    def __init__(self, rows: Lowering, keys: Sequence[str]) -> None:
        observer, branches = rows.bindings.observer, rows.bindings.branches
        bindings = Bindings({}, observer=observer, branches=branches, tag=Cell(-1, row="key"))
        super().__init__(rows.code, rows.checked, bindings, rows.owner)
        self.rows, self.keys = rows, list(keys)
        # Calls that are written alike are computed once.
        self.calls: dict[object, _Call] = {}

    def lower_here(self, expr: syntax.Expr) -> LoweringStep:
        match expr:
            case syntax.AggregateCall():
                return self._result(_Call(expr, self.names, self.code.variable()))
            case syntax.Name() if expr.name in self.names:
                pass
            case syntax.Name() if expr.name in self.keys:
                return self.compute("VALUE(key[AT])", ANY, VALUE=group_value, AT=self.keys.index(expr.name))
            case _ if type(expr) in _UNSUPPORTED:
                what = _UNSUPPORTED[type(expr)]
                return self.fail(f"Clinker cannot evaluate {what} outside an aggregate call", FatalError)
        return (yield from super().lower_here(expr))

    def _result(self, call: _Call) -> Operand:
        lets = [self.names.get(part.name) for part in syntax.walk(call.node) if isinstance(part, syntax.Name)]
        call = self.calls.setdefault(call.counts_rows or (call.node.span.of(self.checked.text), *lets), call)
        name = call.node.function.text
        if name == "count":
            return call.state.replace(type=INT)
        with self.rows.inside([]):
            given = _argument(self.rows, call).type
        return self.compute(
            "FINISH(STATE)", _result_type(name, given), FINISH=call.fold.finish, STATE=call.state
        )

    def logical(self, left: Operand, symbol: str, other: syntax.Expr) -> LoweringStep:
        return self.binary(left, symbol, self.simple((yield self.lower(other))))

    def binary(self, a: Operand, symbol: str, b: Operand) -> Operand:
        if symbol in syntax.LOGICAL and a.type == b.type == BOOL:
            return self.compute("A and B" if symbol == "and" else "A or B", BOOL, A=a, B=b)
        if symbol in ORDERS:
            return self.compute("ORDER is True", BOOL, ORDER=self.order(a, symbol, b))
        result = BOOL if symbol in syntax.COMPARISONS else ANY
        return self.compute(
            "APPLY(A, SYMBOL, B)", result, APPLY=post_aggregate.binary, A=a, SYMBOL=symbol, B=b
        )

    def unary(self, symbol: str, value: Operand) -> Operand:
        return self.compute("APPLY(SYMBOL, A)", ANY, APPLY=post_aggregate.unary, SYMBOL=symbol, A=value)


def _result_type(function: str, given: Type) -> Type:
    if function == "collect":
        return ARRAY
    if function in ("min", "max") or given.kind in (Kind.FLOAT, Kind.DECIMAL):
        return either(given, NULL)
    return (INT if function == "sum" else FLOAT).or_null() if given.kind is Kind.INT else ANY
