"""How an operator says which rows it decides together."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import repeat
from operator import itemgetter
from typing import NamedTuple

from clinker_engine.cxl import syntax
from clinker_engine.cxl.compiler.ast_builder import AstBuilder
from clinker_engine.cxl.compiler.bindings import Bindings
from clinker_engine.cxl.compiler.expressions import Lowering
from clinker_engine.cxl.semantic_model import Checked
from clinker_engine.run.documents import frame_key
from clinker_engine.run.origins import ROW_BITS, file_number
from clinker_engine.run.rows import Batch, Row, RowSchema, origin_of, tag_of
from clinker_engine.values.types import STRING
from clinker_engine.values.values import Value

# Parts of a row's tag that a key may name like columns.
ROW, FILE, FRAME, CORRELATION_KEY = "$row", "$file", "$frame", "$key"
_ROW_MASK = (1 << ROW_BITS) - 1
_COMPUTE = """
    def compute(row):
        try:
            SETUP
            return VALUE
        except EvalError:
            return None
"""


class ComputedKey(NamedTuple):
    """A part of a key that is an expression."""

    text: str
    # The columns that it reads.
    columns: frozenset[str]
    compute: Callable[[Row], Value]

    def __str__(self) -> str:
        return self.text


# Its parts are columns or expressions. All rows have the empty key in common.
LinkKey = tuple[str | ComputedKey, ...]
KeyValue = tuple[Hashable, ...]


class Link(NamedTuple):
    """What becomes of a row of `input` depends on all the rows of `other` that have its key.

    A group links an input to itself, and a join links its driver to a lookup.
    """

    input: int
    key: LinkKey
    # None stands for every port of the pipeline.
    other: int | None
    other_key: LinkKey


def group_link(columns: Iterable[str | ComputedKey], schema: RowSchema) -> Link:
    """For an operator that takes the rows of its one input a group at a time."""
    key = tuple(part for part in columns if isinstance(part, ComputedKey) or part in schema.index)
    return Link(0, key, 0, key)


def computed(
    checked: Checked, expr: syntax.Expr, bindings: Bindings, before: Sequence[syntax.Let] = ()
) -> ComputedKey:
    """`expr` as a part of a key, after the `let`s that it needs. It is null where it fails."""
    lowering = Lowering(AstBuilder(), checked, bindings, None)
    for let in before:
        lowering.names[let.name.text] = lowering.stored(lowering.value(let.value))
    value = lowering.simple(lowering.value(expr))
    return ComputedKey(
        "; ".join(node.span.of(checked.text) for node in (*before, expr)),
        frozenset(column.name for column in checked.columns_read),
        lowering.code.function(_COMPUTE, SETUP=lowering.block, VALUE=value),
    )


def key_values(key: LinkKey, schema: RowSchema, rows: Batch) -> Iterable[KeyValue]:
    """Equal for any two rows that some operator would put together, and for a few more."""
    if not key:
        return repeat((), len(rows))
    return zip(*(_part_values(part, schema, rows) for part in key), strict=True)


def row_numbers(rows: Batch) -> Iterable[int]:
    """`$source.row` of each. Most tags are bare origins, which need no call."""
    tags = list(map(itemgetter(-1), rows))
    return map(_ROW_MASK.__and__, tags if set(map(type, tags)) == {int} else map(origin_of, rows))


def _part_values(part: str | ComputedKey, schema: RowSchema, rows: Batch) -> Iterable[Hashable]:
    if isinstance(part, ComputedKey):
        return map(_coarse, map(part.compute, rows))
    if part == ROW:
        return row_numbers(rows)
    if part == FILE:
        return map(file_number, map(origin_of, rows))
    if part == FRAME:
        return map(frame_key, rows)
    if part == CORRELATION_KEY:
        return (_coarse(next(iter(tag_of(row).keys), None)) for row in rows)
    cells = map(itemgetter(schema.index[part]), rows)
    return cells if schema.types[part] == STRING else map(_coarse, cells)


def _coarse(value: Value) -> Hashable:
    """Operators differ on blanks, NaN and whether 1 is 1.0. Here all that any of them equates is equal."""
    if isinstance(value, str):
        return value
    return "" if value is None or isinstance(value, list | dict) or value != value else float(value)
