"""The `config` of a transform."""

from typing import ClassVar, Literal

from clinker_engine.config.model.annotated import Annotated
from clinker_engine.config.model.base import (
    NO_KEYS,
    NOT_NULL,
    ColumnName,
    Cxl,
    NodeReference,
    Retired,
    Section,
    Text,
    VariableName,
)
from clinker_engine.config.model.common import SortKeyConfig, VariableType
from clinker_engine.config.tree import YamlNode
from clinker_engine.values.errors import MAX_EXPANSION


class Declaration(Section):
    """A variable that this transform writes, with `emit $SCOPE.NAME = ...`, for later nodes to read."""

    name: Annotated[VariableName, "Its name."]
    scope: Annotated[
        Literal["pipeline", "source", "record"], "Whether it has one value a run, a source file or a row."
    ]
    type: Annotated[VariableType, "Its type. Here a date with a time is spelt `datetime`."]
    default: Annotated[YamlNode | None, "Its value until it is written."] = None


class AnalyticWindow(Section):
    """The rows that `$window` functions see: those that share the current row's `group_by` values."""

    group_by: Annotated[tuple[ColumnName, ...], "The columns that make a partition; `[]` for all rows."]
    sort_by: Annotated[
        tuple[SortKeyConfig, ...], "The order within a partition.", "sort_by: [{field: day, order: asc}]"
    ] = ()
    source: Annotated[NodeReference | None, "Another source whose rows fill the window."] = None
    on: Annotated[Text | None, "With `source`: what in this row picks the partition."] = None
    requires_buffer_recompute: Annotated[
        bool, "Keep the rows, to compute again after a retraction.", NOT_NULL
    ] = False


class Validation(Section):
    """A test of each row. Clinker accepts it and never runs it: use `filter`, or a route."""

    check: Annotated[Text, "The test."]
    name: Annotated[Text | None, "Its name."] = None
    field: Annotated[ColumnName | None, "The column that it is about."] = None
    args: Annotated[dict[Text, YamlNode], "Its arguments."] = NO_KEYS
    severity: Annotated[Literal["error", "warn"], "How grave a failure is.", NOT_NULL] = "error"
    message: Annotated[Text | None, "What to say of a failure."] = None


class LogEvent(Section):
    """An event for the run's log."""

    name: Annotated[Text, "The event's name: identifiers joined by dots.", "name: orders.large"]
    level: Annotated[Literal["trace", "debug", "info", "warn", "error"], "How important it is."]
    when: Annotated[
        Literal["before_transform", "after_transform", "per_record", "on_error"], "When it is logged."
    ]
    message: Annotated[Text, "Fixed text, without braces. Values go in `fields`."]
    fields: Annotated[tuple[ColumnName, ...] | None, "With `per_record` or `on_error`: columns to log."] = (
        None
    )
    every: Annotated[int | None, "Required with `per_record`: log one row in this many."] = None
    condition: Annotated[Cxl | None, "With `per_record`: log only the rows that pass this test."] = None

    retired: ClassVar = {"log_rule": Retired("give the event its own `name`, `level`, `when` and `message`")}


class TransformConfig(Section):
    """What a transform does to each row."""

    cxl: Annotated[
        Cxl,
        "The CXL that runs on each row. `emit` adds or replaces a column, `filter` drops the row, "
        "and every other column passes through.",
        "cxl: |\n  filter qty > 0\n  emit total = qty * price",
    ]
    analytic_window: Annotated[
        AnalyticWindow | None, "The rows that `$window` functions see.", "analytic_window: {group_by: [shop]}"
    ] = None
    declares: Annotated[tuple[Declaration, ...], "The variables that this transform writes."] = ()
    phase: Annotated[
        Literal["runtime", "init"], "An `init` transform runs to its end first, to set variables.", NOT_NULL
    ] = "runtime"
    log: Annotated[tuple[LogEvent, ...], "Events for the run's log."] = ()
    validations: Annotated[tuple[Validation, ...], "Accepted, but never run: use `filter`, or a route."] = ()
    max_expansion: Annotated[int, "The most rows that `emit each` may make of one.", NOT_NULL] = MAX_EXPANSION
    batch_size: Annotated[int | None, "How many rows it passes on at a time; at least 1."] = None
