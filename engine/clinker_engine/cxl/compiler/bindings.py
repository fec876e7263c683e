"""Where compiled CXL finds what it reads, and what it makes of a row."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeAlias

from clinker_engine.cxl.compiler.branches import CxlBranches
from clinker_engine.cxl.compiler.observer import Observer
from clinker_engine.record import Record
from clinker_engine.values.types import ANY, Type
from clinker_engine.values.values import Value

Row: TypeAlias = tuple[Any, ...]


class Cell(Record):
    """`row[index]`. `row` names a variable of the generated function: a join has two."""

    index: int
    # Give a type only if every value surely has it: the compiler then drops its checks. `ANY` may be null.
    type: Type = ANY
    row: str = "row"


class Fixed(Record):
    """The same value on every row."""

    value: Value


class Computed(Record):
    """`read(row)`, called at each use."""

    read: Callable[[Any], Value]
    type: Type = ANY
    row: str = "row"


Slot: TypeAlias = Cell | Fixed | Computed


class Bindings(Record):
    # Columns by name, and `$` variables as written: `$vars.rate`, `$source.row`. What is missing is null.
    slots: Mapping[str, Slot]
    # A combine's `orders.id`, keyed by ("orders", "id"). Anywhere else `a.b` reads the column `b`.
    qualified: Mapping[tuple[str, str], Slot] | None = None
    # Called as `store("$pipeline.seen", row, value)` by an emit to `$pipeline` or `$source`.
    store: Callable[[str, Any, Value], None] | None = None
    # The part of a row that a bare `distinct` compares. By default, the cells of `slots` without a `$`.
    distinct_values: Callable[[Any], Any] | None = None
    # Called as `is_new(row, key)` by a `distinct`, which then remembers nothing itself.
    is_new: Callable[[Any, Hashable], bool] | None = None
    # The row's place in its analytic window: a `builtins.windows.Window`, or None if it has none.
    window: Slot | None = None
    # Is told the value of every expression.
    observer: Observer | None = None
    # Is given the `tag` of the rows that take each branch.
    branches: CxlBranches | None = None
    tag: Slot = Cell(-1)


class Emitted(Record):
    """In an output row: what was emitted to a column or to `$record.x`, or `otherwise` if nothing was."""

    name: str
    # Without one, a row that did not emit the name raises `MissingColumnError`.
    otherwise: Slot | None = None


class Rest(Record):
    """In an output row: `*row[start:stop]`."""

    start: int
    row: str = "row"
    stop: int | None = None


OutputItem: TypeAlias = Slot | Emitted | Rest
