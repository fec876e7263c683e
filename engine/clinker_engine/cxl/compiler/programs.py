"""Lowers the statements of a transform or of a combine's body."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from clinker_engine.cxl import syntax
from clinker_engine.cxl.compiler.ast_builder import AstBuilder, Block, Operand, either
from clinker_engine.cxl.compiler.bindings import Bindings, Cell, Computed, Emitted, Fixed, OutputItem, Row
from clinker_engine.cxl.compiler.expressions import Lowering, spelling
from clinker_engine.cxl.compiler.operations import elements
from clinker_engine.cxl.semantic_model import Checked
from clinker_engine.text.source import Span
from clinker_engine.values.errors import MAX_EXPANSION, EvalError, ExpansionError, MissingColumnError
from clinker_engine.values.types import ANY, BOOL, Type
from clinker_engine.values.values import Value, group_key

# `Emitted(BARE_VALUE)` is the value of the last expression that stands on its own.
BARE_VALUE = ""


class Probe:
    """What a preview learns of a program as it runs, by the span of each statement."""

    VALUES_KEPT = 3

    def __init__(self) -> None:
        # How many rows passed, and how many came.
        self.filters: dict[Span, list[int]] = {}
        self.emits: dict[Span, list[Value]] = {}


class CompiledProgram(NamedTuple):
    # For the body of a loop over rows: it appends tuples to `out`, and drops a row with `continue`.
    block: Block
    # The runtime type of each item of the output.
    types: tuple[Type, ...]


def compile_program(
    code: AstBuilder,
    checked: Checked,
    bindings: Bindings,
    output: Sequence[OutputItem],
    *,
    max_expansion: int = MAX_EXPANSION,
    probe: Probe | None = None,
    owner: object = None,
) -> CompiledProgram:
    return _Statements(Lowering(code, checked, bindings, owner), output, max_expansion, probe).program()


def compile_transform(
    checked: Checked, bindings: Bindings, output: Sequence[OutputItem], **options: Any
) -> tuple[Callable[[Iterable[Row], Callable[[Row, EvalError], None]], list[Row]], tuple[Type, ...]]:
    """Gives `run(rows, fail)`, which hands a failing row to `fail` and goes on, and the output's types."""
    code = AstBuilder()
    program = compile_program(code, checked, bindings, output, **options)
    template = """
        def transform(rows, fail):
            out = []
            for row in rows:
                try:
                    PROGRAM
                except EvalError as error:
                    fail(row, error)
            return out
    """
    return code.function(template, PROGRAM=program.block), program.types


def is_new(seen: set[Hashable], key: Hashable) -> bool:
    before = len(seen)
    seen.add(key)
    return len(seen) > before


class _Statements:
    def __init__(
        self, lowering: Lowering, output: Sequence[OutputItem], limit: int, probe: Probe | None
    ) -> None:
        self.lowering, self.code, self.write = lowering, lowering.code, lowering.write
        self.output, self.limit, self.probe = output, limit, probe
        self.emitted: dict[str, Operand] = {}
        self.row_types: list[list[Type]] = []
        # The rows of `emit each`. They wait here, since a later statement may still drop them all.
        self.fanned = self.code.variable()
        self.seen: set[Hashable] = set()
        # Inside `emit each`, a `let` outlives its element: these variables carry it on.
        self.carried: dict[str, Operand] = {}
        self.depth = 0

    def program(self) -> CompiledProgram:
        statements = self.lowering.checked.program.statements
        fans_out = _fans_out(statements)
        if fans_out:
            self.write("FANNED = []", FANNED=self.fanned)
        self.statements(statements)
        with self.lowering.blaming(self.lowering.checked.program.span), self.lowering.inside([]) as plain:
            self.append_row(self.code.name("out"))
        template = "if FANNED: out.extend(FANNED)\nelse: PLAIN" if fans_out else "PLAIN"
        self.write(template, FANNED=self.fanned, PLAIN=plain)
        types = tuple(either(*column) for column in zip(*self.row_types, strict=True))
        return CompiledProgram(self.lowering.block, types or (ANY,) * len(self.output))

    def append_row(self, rows: Operand) -> None:
        items = []
        for item in self.output:
            if not isinstance(item, Emitted):
                items.append(self.code.operand(item))
            elif item.name in self.emitted or item.otherwise is not None:
                items.append(self.code.operand(self.emitted.get(item.name, item.otherwise)))
            else:
                message = f"this row lacks the column `{item.name}`, which only an `emit each` writes"
                self.lowering.fail(f"{message}; add `outer`, or filter out empty arrays", MissingColumnError)
                return
        self.row_types.append([item.type for item in items])
        self.write("ROWS.append(ROW)", ROWS=rows, ROW=items)

    def statements(self, statements: Iterable[syntax.Statement]) -> None:
        for statement in statements:
            with self.lowering.blaming(statement.span):
                self.statement(statement)

    def statement(self, statement: syntax.Statement) -> None:
        lowering = self.lowering
        match statement:
            case syntax.Let():
                value = lowering.stored(lowering.value(statement.value))
                lowering.names[statement.name.text] = value
                if statement.name.text in self.carried:
                    self.write("CARRIED = VALUE", CARRIED=self.carried[statement.name.text], VALUE=value)
            case syntax.Emit():
                self.emitted[statement.name.text] = self.emit(statement, statement.name.text)
            case syntax.EmitVariable():
                value, name = self.emit(statement, statement.target.path[-1].text), spelling(statement.target)
                if statement.target.namespace == "record":
                    self.emitted[name] = value
                elif lowering.bindings.store:
                    self.write(
                        "STORE(NAME, row, VALUE)", STORE=lowering.bindings.store, NAME=name, VALUE=value
                    )
            case syntax.EmitEach():
                self.each(statement)
            case syntax.Filter() | syntax.Distinct() if self.depth:
                lowering.fail("`filter` and `distinct` cannot stand inside `emit each`")
            case syntax.Filter():
                self.keep_if(lowering.value(statement.condition).truth, statement)
            case syntax.Distinct():
                self.keep_if(self.is_new(statement), statement)
            case syntax.TraceStatement() if not self.depth:
                # Nothing is logged, but a message that cannot be computed still fails the row.
                test = lowering.value(statement.condition) if statement.condition else self.code.operand(True)
                with lowering.inside(lowering.branch(test)[0]):
                    lowering.value(statement.message)
            case syntax.Bare():
                self.emitted[BARE_VALUE] = lowering.value(statement.value)

    def emit(self, statement: syntax.Emit | syntax.EmitVariable, name: str) -> Operand:
        self.lowering.emit = name
        value = self.lowering.value(statement.value)
        # A variable that carries a `let` may change before the row is made.
        value = self.lowering.stored(value) if self.carried else self.lowering.simple(value)
        self.lowering.emit = None
        if self.probe:
            holes = {
                "FIRST": Fixed(self.probe.emits.setdefault(statement.span, [])),
                "MOST": Probe.VALUES_KEPT,
            }
            self.write("if len(FIRST) < MOST: FIRST.append(VALUE)", VALUE=value, **holes)
        return value

    def keep_if(self, test: Operand, statement: syntax.Statement) -> None:
        test = self.lowering.filtering(test, statement)
        if self.probe:
            counts = Fixed(self.probe.filters.setdefault(statement.span, [0, 0]))
            self.write("COUNTS[1] += 1\nif not TEST: continue\nCOUNTS[0] += 1", TEST=test, COUNTS=counts)
        else:
            self.write("if not TEST: continue", TEST=test)

    def is_new(self, statement: syntax.Distinct) -> Operand:
        holes = {"GROUP_KEY": group_key, "VALUES": self.distinct_values(statement)}
        key = self.code.expression("(*map(GROUP_KEY, VALUES),)", ANY, **holes)
        if given := self.lowering.bindings.is_new:
            return self.code.expression("IS_NEW(row, KEY)", ANY, IS_NEW=given, KEY=key)
        return self.code.expression("IS_NEW(SEEN, KEY)", ANY, IS_NEW=is_new, SEEN=self.seen, KEY=key)

    def distinct_values(self, statement: syntax.Distinct) -> object:
        bindings = self.lowering.bindings
        if statement.by:
            return [self.lowering.value(statement.by)]
        if bindings.distinct_values:
            return Computed(bindings.distinct_values)
        return [slot for name, slot in bindings.slots.items() if isinstance(slot, Cell) and name[:1] != "$"]

    def each(self, statement: syntax.EmitEach) -> None:
        lowering = self.lowering
        items = lowering.stored(lowering.value(statement.source))
        for let in syntax.walk(statement):
            if isinstance(let, syntax.Let):
                self.carry(let.name.text)
        names, emitted, element = dict(lowering.names), dict(self.emitted), self.code.variable()
        lowering.names[statement.binding.text] = element
        self.depth += 1
        with lowering.inside([]) as body:
            makes_rows = not _fans_out(statement.body)
            if makes_rows:
                full = self.code.expression(
                    "len(FANNED) >= LIMIT", BOOL, FANNED=self.fanned, LIMIT=self.limit
                )
                with lowering.inside(lowering.branch(full)[0]):
                    message = (
                        f"`emit each` makes more rows from one than `max_expansion`, {self.limit:,}, allows"
                    )
                    lowering.fail(message, ExpansionError)
            self.statements(statement.body)
            if makes_rows:
                self.append_row(self.fanned)
        self.depth -= 1
        lowering.names, self.emitted = names, emitted
        holes = {"ELEMENTS": _elements, "ITEMS": items, "OUTER": statement.outer}
        self.write("for ELEMENT in ELEMENTS(ITEMS, OUTER): BODY", ELEMENT=element, BODY=body, **holes)

    def carry(self, name: str) -> None:
        lowering = self.lowering
        if name not in self.carried:
            self.carried[name] = self.code.variable()
        before = lowering.names.get(name) or lowering.bindings.slots.get(name)
        self.write("CARRIED = VALUE", CARRIED=self.carried[name], VALUE=before)
        lowering.names[name] = self.carried[name]


def _fans_out(statements: Iterable[syntax.Statement]) -> bool:
    return any(isinstance(statement, syntax.EmitEach) for statement in statements)


def _elements(items: Value, outer: bool) -> list[Value]:
    return (items is not None and elements(items, "`emit each`")) or [None] * outer
