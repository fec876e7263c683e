"""What Clinker does, every time, though nobody would expect it to. We do the same.

Each has a name and this one home, so that it can go when Clinker mends it.
"""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from clinker_engine.analysis.columns import PROVENANCE, Columns
from clinker_engine.analysis.node import Input, Node
from clinker_engine.config.model import common
from clinker_engine.config.model.nodes import SinkNode
from clinker_engine.run.errors import Status
from clinker_engine.run.ordering import SortKey
from clinker_engine.run.origins import Origins
from clinker_engine.run.rows import Row, RowSchema, tag_of
from clinker_engine.run.step import Step
from clinker_engine.values.errors import EvalError
from clinker_engine.values.values import Value, group_key, to_literal

# A reshape's or a cull's expression that fails ends the run as an internal error, under any strategy.
GROUP_RULE_FAILURE = Status.INVALID
# Whatever fails inside a composition ends the run as if the pipeline were invalid.
COMPOSITION_FAILURE = Status.INVALID
# Every failed expression is filed under this category, division by zero too.
EVALUATION_CATEGORY = "type_coercion_failure"


def nulls_follow_direction(order_by: Iterable[common.SortKeyConfig]) -> list[SortKey]:
    """A reshape or a cull ignores `null_order`: null is the greatest value, and first under `desc`."""
    return [SortKey(key.field, key.order == "desc", nulls_first=key.order == "desc") for key in order_by]


def blank_key_is_null(value: Value) -> Hashable:
    """For a reshape or a correlation key, `""` and whatever cannot be a key all count as null."""
    try:
        return None if value == "" else group_key(value)
    except EvalError:
        return None


def null_vetoes_removal(verdicts: Sequence[Value]) -> Value:
    """Cull rules are joined by an `or` that gives null if either side is null, though the other be true."""
    removed, *others = verdicts
    for verdict in others:
        if removed is None or verdict is None:
            removed = None
        elif type(removed) is type(verdict) is bool:
            removed |= verdict
        else:
            odd = verdict if type(removed) is bool else removed
            raise EvalError(
                f"a rule gives {to_literal(odd)}, but with several rules each must give a boolean"
            )
    return removed


def forget_record_variables(schema: RowSchema) -> RowSchema:
    """A row that is built anew loses its `$record` variables, and their defaults.

    That happens in a merge, a reshape, and a transform that adds a column.
    """
    return schema.replace(variables={})


def short_rows_status(step: Step[Any], count: int) -> Status:
    """An `emit each` over nothing leaves a row short of a column, which fails the next node.

    A sink that streams from a fused transform gathers those errors, and several count as one of I/O.
    """
    readers = [reader for reader, _ in step.analysis.readers[step.node.name]]
    sinks = [reader.model.config for reader in readers if reader.kind == "sink"]
    streams = step.fused and len(readers) == len(sinks) == 1 and not (sinks[0].sort_order or sinks[0].split)
    return Status.IO if streams and count > 1 else Status.INVALID


def tolerates_short_rows(step: Step[Any]) -> bool:
    """A reshape does not look at the shape of its rows, and reads a missing column as null."""
    return all(reader.kind == "reshape" for reader, _ in step.analysis.readers[step.node.name])


def whole_row(row: Row, width: int, origins: Origins) -> Row:
    """What a bare `distinct` compares: Clinker's hidden columns too.

    So rows of two files never match, nor does a row match what a reshape made of it. Undeclared columns
    are held as one map, which cannot be compared at all.
    """
    tag = tag_of(row)
    if tag.extras:
        message = (
            "a bare `distinct` fails on a row with undeclared columns; write `distinct by`, or declare them"
        )
        raise EvalError(message)
    file = origins.file(tag.origin)
    return (*row[:width], str(file.source), file.name, *tag.keys, tag.event_time, *tag.rules)


def leave_documents(schema: RowSchema) -> RowSchema:
    """A reshape takes rows out of their files' documents, which go on empty."""
    return schema.replace(outside_documents=True)


def with_hidden_columns(columns: Columns) -> list[str]:
    """Where two shapes of row must agree, Clinker's own columns count too, and their places."""
    names = list(columns)
    for name, place in reversed(list(columns.system_columns.items())):
        names.insert(place, name)
    return names


def forgets_source(columns: Columns) -> bool:
    """Past a combine's `cxl` a row's source and file read as `<merged>`, though its document goes on."""
    return columns.complete and PROVENANCE[0] not in columns.system_columns


def loses_sink_rows(sink: Node[SinkNode]) -> bool:
    """Clinker opens a sink's file under its `config.name`, and looks for it under the node's name."""
    return sink.model.config.name != sink.name


def repeats_side_by_side(inputs: Sequence[Input]) -> list[int]:
    """A merge takes an input that is listed twice both times at the place of the first."""
    first: dict[str, int] = {}
    return sorted(
        range(len(inputs)), key=[first.setdefault(e.reference, n) for n, e in enumerate(inputs)].__getitem__
    )


def misfit_port_reads(given: list[str], declared: list[str], readers: set[str]) -> list[str] | None:
    """Which of the caller's columns a body sees through a port of another shape. None: the run fails.

    A reshape or a combine finds them by name, but an aggregate by position, and so reads the wrong ones.
    """
    if readers == {"aggregate"}:
        return [*given, *[""] * len(declared)][: len(declared)]
    return declared if readers <= {"reshape", "combine"} else None
