"""The `config` of the nodes that work on groups of rows: reshape, cull and aggregate."""

from typing import ClassVar, Literal

from clinker_engine.config.model.annotated import Annotated
from clinker_engine.config.model.base import (
    NO_KEYS,
    NOT_NULL,
    ColumnName,
    Cxl,
    PortName,
    Retired,
    Section,
    Text,
)
from clinker_engine.config.model.common import Milliseconds, SortKeyConfig

PartitionBy = Annotated[
    tuple[ColumnName, ...],
    "The columns whose values make a group. Groups come out whole, in order of first appearance.",
    "partition_by: [employee_id]",
]
OrderBy = Annotated[
    tuple[SortKeyConfig, ...],
    "The order of the rows in each group, which is also their order in the output.",
    "order_by: [{field: start, order: asc}]",
]
_NO_CASCADE = {
    "cascade": Retired(
        "rules never cascade: each sees the original row, so chain a second reshape to act on the result"
    )
}


class Mutation(Section):
    """Changes to the row that fired the rule."""

    set: Annotated[
        dict[ColumnName, Cxl],
        "The new value of each column, as CXL over the original row. It cannot add a column or change one of "
        "`partition_by`. If two rules set one cell, the whole group is dead-lettered.",
        "set:\n  end: start + 365",
    ]


class Synthesis(Section):
    """One new row for each row that fires the rule. It follows the group's original rows."""

    copy_from: Annotated[
        Literal["trigger", "none"],
        "`trigger` starts from the original row, before any `mutate`. `none` starts from nothing, "
        "so `overrides` must give every column.",
    ]
    overrides: Annotated[
        dict[ColumnName, Cxl],
        "The new row's values, as CXL over the original row. A string needs quotes inside YAML's.",
        "overrides:\n  status: \"'added'\"",
    ] = NO_KEYS


class ReshapeRule(Section):
    """A test of each original row, and what to do when it passes."""

    name: Annotated[Text, "The rule's name, in dead letters and previews."]
    when: Annotated[
        Cxl,
        "A CXL test of one row, as it came in: no rule sees another's changes, or a synthesized row.",
        'when: "end - start > 365"',
    ]
    mutate: Annotated[Mutation | None, "Change the row.", "mutate:\n  set: {end: start + 365}"] = None
    synthesize: Annotated[Synthesis | None, "Add a row.", "synthesize: {copy_from: trigger}"] = None

    retired: ClassVar = _NO_CASCADE


class ReshapeConfig(Section):
    """How a reshape groups its rows, and the rules that change and add to them."""

    partition_by: PartitionBy
    order_by: OrderBy = ()
    rules: Annotated[
        tuple[ReshapeRule, ...],
        "Every rule is tried on every original row. Nothing cascades: "
        "to build on a result, add a second reshape.",
    ]

    retired: ClassVar = _NO_CASCADE


class CullRule(Section):
    """A test of a whole group."""

    name: Annotated[Text, "The rule's name, in previews."]
    drop_group_when: Annotated[
        Cxl,
        "A CXL test of the whole group, over aggregates such as `count(*)`, `sum` and `max`. "
        'For "any row", write `sum(if test then 1 else 0) > 0`. '
        "To drop single rows, use `filter` in a transform.",
        'drop_group_when: "count(*) > 3"',
    ]


class CullConfig(Section):
    """How a cull groups its rows, which groups it removes, and where they go."""

    partition_by: PartitionBy
    order_by: OrderBy = ()
    removed_to: Annotated[
        PortName,
        "The port on which removed groups leave, read as `input: NODE.PORT`. It is no dead-letter queue: "
        "the rows are valid and unchanged, and are lost unless a node reads them.",
        "removed_to: review",
    ]
    rules: Annotated[tuple[CullRule, ...], "At least one. A group is removed if any rule is true of it."]


class Tumbling(Section):
    """Windows of one length that do not overlap, aligned to the clock."""

    size: Annotated[Milliseconds, "The length of a window.", "size: 1h"]


class Hopping(Section):
    """Windows of one length that may overlap."""

    size: Annotated[Milliseconds, "The length of a window.", "size: 1h"]
    slide: Annotated[Milliseconds, "The time from one window's start to the next.", "slide: 15m"]


class SessionWindows(Section):
    """Windows that last while rows keep coming."""

    gap: Annotated[Milliseconds, "The longest pause within a session.", "gap: 30m"]


class TimeWindow(Section):
    """Groups by event time as well. Give one of its keys."""

    exclusive = True
    tumbling: Annotated[Tumbling | None, "Windows that do not overlap.", "tumbling: {size: 1h}"] = None
    hopping: Annotated[Hopping | None, "Windows that overlap.", "hopping: {size: 1h, slide: 15m}"] = None
    session: Annotated[SessionWindows | None, "Windows that a pause ends.", "session: {gap: 30m}"] = None


class AggregateConfig(Section):
    """How an aggregate groups its rows, and what it computes of each group."""

    group_by: Annotated[
        tuple[ColumnName, ...],
        "The columns whose values make a group; `[]` for one group.",
        "group_by: [shop]",
    ]
    cxl: Annotated[
        Cxl,
        "What to emit for each group, from aggregates and the `group_by` columns.",
        "cxl: |\n  emit orders = count(*)\n  emit total = sum(amount)",
    ]
    strategy: Annotated[
        Literal["auto", "hash", "streaming"],
        "`streaming` holds one group at a time, and needs sorted input.",
        NOT_NULL,
    ] = "auto"
    time_window: Annotated[
        TimeWindow | None,
        "Group by event time as well. Every source needs a `watermark`.",
        "time_window:\n  tumbling: {size: 1h}",
    ] = None
    allowed_lateness: Annotated[Milliseconds | None, "How long a window stays open for late rows."] = None
