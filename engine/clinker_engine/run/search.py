"""Finding the rows of a port that meet a condition or hold some text, and a page of them in some order."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import compress
from operator import itemgetter
from typing import Literal, NamedTuple

from clinker_engine.analysis.variables import pipeline_variables
from clinker_engine.cxl import syntax
from clinker_engine.cxl.checker.check import check
from clinker_engine.cxl.compiler.ast_builder import AstBuilder
from clinker_engine.cxl.compiler.expressions import Lowering, LoweringStep
from clinker_engine.cxl.scope import CxlContext, RowType, Scope
from clinker_engine.cxl.semantic_model import Checked
from clinker_engine.diagnostics.code import Severity
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.run.ordering import Ordering, SortKey
from clinker_engine.run.rows import Batch, Port, Row, RowSchema, tag_of
from clinker_engine.run.trace.builder import column_types
from clinker_engine.run.trace.recording import Recording
from clinker_engine.text.source import Span
from clinker_engine.values.types import ANY, STRING, Kind
from clinker_engine.values.values import Value, to_text

_LOOKS_LIKE_CXL = re.compile(r"==|!=|[<>]|\.[a-z_]+\(")
_PART_OF_A_NUMBER_OR_DATE = re.compile(r"[-+.:\d et]*|nan|-?inf")
_NUMBERS_AND_DATES = (Kind.INT, Kind.FLOAT, Kind.DECIMAL, Kind.DATE, Kind.DATE_TIME)
# The matches past the page are dropped once there are this many of them.
_SPARE_ROWS = 10_000
_TEST = """
    def matching(rows):
        found = []
        for at, row in enumerate(rows):
            try:
                SETUP
                if TEST: found.append(at)
            except EvalError:
                pass
        return found
"""

# Gives the places of the matching rows in a batch, in order.
Matcher = Callable[[Batch], Iterable[int]]


class Query(NamedTuple):
    node: str
    port: Port
    text: str
    # How many matches to give, after leaving out `offset`.
    rows: int
    offset: int = 0
    sort: SortKey | None = None
    # Whether `text` must be CXL. Otherwise that is guessed.
    is_condition: bool = False


class BadCondition(NamedTuple):
    text: str
    errors: tuple[Diagnostic[Span], ...]


class Search:
    """Give it each batch of the port, unless it has `errors`. It holds little more than its page."""

    def __init__(self, query: Query, recording: Recording) -> None:
        self.query, self._schema = query, recording.operator.schemas[query.port]
        self.matched = 0
        self.errors: BadCondition | None = None
        self.searched: Literal["condition", "text"] | None = None
        self._matching = self._matcher(query.text.strip(), recording)
        self._seen = 0
        # Each match after its value in the sorted column, and its place in the port.
        self._found: list[tuple[Value, int, Row]] = []

    def add(self, rows: Batch) -> None:
        places, wanted = list(self._matching(rows)), self.query.offset + self.query.rows
        if self.query.sort or len(self._found) < wanted:
            self._found += ((self._sort_value(rows[at]), self._seen + at, rows[at]) for at in places)
            if len(self._found) > 2 * wanted + _SPARE_ROWS:
                self._trim()
        self.matched += len(places)
        self._seen += len(rows)

    def page(self) -> dict[int, Row]:
        """The rows by their place in the port."""
        self._trim()
        return {at: row for _, at, row in self._found[self.query.offset :]}

    def _trim(self) -> None:
        if sort := self.query.sort:
            schema = RowSchema({sort.column: self._schema.types.get(sort.column, ANY)})
            Ordering(schema, [sort]).sort(self._found)
        del self._found[self.query.offset + self.query.rows :]

    def _sort_value(self, row: Row) -> Value:
        if not (sort := self.query.sort):
            return None
        at = self._schema.index.get(sort.column)
        return (tag_of(row).extras or {}).get(sort.column) if at is None else row[at]

    def _matcher(self, text: str, recording: Recording) -> Matcher:
        if not (text or self.query.is_condition):
            return lambda rows: range(len(rows))
        context, is_quoted = recording.operator.context, bool(re.fullmatch(r'"[^"]*"', text))
        variables = pipeline_variables(context.pipeline).types
        row = RowType(column_types(recording, self.query.port))
        checked = check(text, Scope(CxlContext.SEARCH, row, variables=variables))
        errors = tuple(found for found in checked.diagnostics if found.code.severity is Severity.ERROR)
        seems_one = _LOOKS_LIKE_CXL.search(text) or (not errors and _tests_a_column(checked))
        if not self.query.is_condition and (is_quoted or not seems_one):
            self.searched = "text"
            return _holding((text[1:-1] if is_quoted else text).casefold(), self._schema)
        self.searched = "condition"
        if errors or not checked.value:
            self.errors = BadCondition(text, errors)
            return lambda rows: ()
        bindings = context.variables.bindings(recording.step, self._schema)
        lowering = _AsTyped(AstBuilder(), checked, bindings, None)
        test = lowering.value(checked.value).truth
        return lowering.code.function(_TEST, SETUP=lowering.block, TEST=test)


class _AsTyped(Lowering):
    """In a pipeline, Clinker garbles a string such as "Müller". In a search it means what it says."""

    def lower_here(self, expr: syntax.Expr) -> LoweringStep:
        if isinstance(expr, syntax.Literal) and isinstance(expr.value, str):
            with suppress(UnicodeError):
                return self.code.operand(expr.value.encode("latin-1").decode())
        return (yield from super().lower_here(expr))


def _tests_a_column(checked: Checked) -> bool:
    return bool(checked.value and checked.columns_read and checked.types[checked.value].kind is Kind.BOOL)


def _holding(text: str, schema: RowSchema) -> Matcher:
    """For the rows with `text` in a cell. It goes column by column, as most have it nowhere in a batch."""
    columns = [
        (itemgetter(at), kind == STRING)
        for at, kind in enumerate(schema.types.values())
        if kind.kind not in _NUMBERS_AND_DATES or _PART_OF_A_NUMBER_OR_DATE.fullmatch(text)
    ]

    def places(cells: Sequence[str]) -> Iterable[int]:
        if text not in "\n".join(cells).casefold():
            return ()
        return compress(range(len(cells)), (text in cell.casefold() for cell in cells))

    def matching(rows: Batch) -> list[int]:
        found = set[int]()
        for read, is_text in columns:
            found.update(places(list(map(read, rows) if is_text else map(_text, map(read, rows)))))
        if set(map(type, map(itemgetter(-1), rows))) != {int}:
            extras = (tag_of(row).extras or {} for row in rows)
            found.update(places(["\n".join(map(_text, cells.values())) for cells in extras]))
        return sorted(found)

    return matching


def _text(value: Value) -> str:
    return repr(value) if type(value) in (int, float) else "" if value is None else to_text(value)
