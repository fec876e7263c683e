"""What Clinker does, every time, though nobody would expect it to. We do the same.

Each quirk of a run is named here and nowhere else, so that it can go when Clinker fixes it.
Those of a file format are with its reader or writer, and those of an aggregate under a correlation key,
which `check` must foresee, in `analysis/correlation.py`.

Some ops of channels are half wired. Besides `abandoned_sinks`, these have their code in `analysis/channels`:
- `keep_files_of_base`: a replacing source or sink keeps the pipeline's path.
- `has_no_file`: an added source or sink passes the dry run, and fails the run.
- `unloaded_modules`: a module that only an op imports is never loaded.
- `named_by`: `bypass` and `remove` see a composition's `input`, and leave its `inputs` dangling.
- `settings_of`: a fixed resource wins in silence, where a fixed parameter or variable is an error.
- `select`: of two groups with one name, `--group` applies only the first.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from clinker_engine.analysis.columns import CORRELATION, PROVENANCE, Columns
from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.node import Input, Node
from clinker_engine.config.model import common
from clinker_engine.config.model.nodes import SinkNode, SourceNode
from clinker_engine.config.model.sink import SinkConfig
from clinker_engine.run.errors import Status
from clinker_engine.run.ordering import SortKey
from clinker_engine.run.origins import Origins, row_number
from clinker_engine.run.plan.clinker_order import fused_sources
from clinker_engine.run.rows import Row, RowSchema, origin_of, retagged, tag_of
from clinker_engine.run.step import Step
from clinker_engine.values.errors import EvalError
from clinker_engine.values.types import Kind
from clinker_engine.values.values import CLASSES, Value, group_key, to_literal, to_text

# A reshape's or a cull's expression that fails ends the run as an internal error, under any strategy.
GROUP_RULE_FAILURE = Status.INVALID
# Whatever fails inside a composition ends the run as if the pipeline were invalid.
COMPOSITION_FAILURE = Status.INVALID
# Every failed expression is filed under this category, division by zero too.
EVALUATION_CATEGORY = "type_coercion_failure"
# A source whose files may be missing, and are, reads this in their place. A CSV reader refuses it.
CONTENT_OF_NO_FILE = b""
# Under a split limit of 0 the first file is full before it has a row, so the first row goes to this one.
FIRST_FILE_AT_ZERO_LIMIT = 2
# Why one failed row ends the run, under any strategy, where `Step.cannot_rerun`.
RERUN_FAILS = (
    "Clinker then works out again the totals that group across the correlation key, and fails because the "
    "rows that they are joined or merged with are gone"
)


class RangeKeyError(EvalError):
    """A decimal that a range join cannot hold."""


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


def keys_of_new_rows(keys: Iterable[str], columns: Columns) -> tuple[str, ...]:
    """A reshape or a combine loses the correlation key that an aggregate above it has passed on."""
    return tuple(key for key in keys if CORRELATION + key in columns.system_columns)


def range_key_classes(kinds: set[Kind]) -> tuple[type, ...]:
    """The values that a range join can match, by the static kinds of its two sides.

    Between two ints it matches no float, which is what an aggregate makes of an int key.
    """
    if Kind.DECIMAL in kinds:
        return int, Decimal
    return (
        (CLASSES[next(iter(kinds))],)
        if kinds in ({Kind.INT}, {Kind.DATE}, {Kind.DATE_TIME})
        else (int, float)
    )


def decimal_range_key(value: Value) -> Value:
    """A range join holds a decimal as a 128-bit count of 10**-18, and ends the run if it does not fit."""
    if type(value) is Decimal:
        above, below = value.as_integer_ratio()
        count, rest = divmod(above * 10**18, below)
        if rest or abs(count) >= 2**127:
            raise RangeKeyError(
                f"Clinker cannot join by range on {to_text(value)} (E326): a decimal key may have 18 places "
                "and 20 digits before them, so `round` it first"
            )
    return value


def blames_driver_row(driver: Row, match: Row) -> Row:
    """In a range join, the dead letter of a lookup row has the `source_row` of the driving row."""
    origin = origin_of(match)
    return retagged(match, origin=origin - row_number(origin) + row_number(origin_of(driver)))


def short_rows_status(step: Step[Any], count: int) -> Status:
    """An `emit each` over nothing leaves a row short of a column, which fails the next node.

    A sink that streams from a fused transform gathers those errors.
    """
    readers = [reader for reader, _ in step.analysis.readers[step.node.name]]
    sinks = [reader.model.config for reader in readers if reader.kind == "sink"]
    streams = step.fused and len(readers) == len(sinks) == 1 and not (sinks[0].sort_order or sinks[0].split)
    return gathered_status(count) if streams else Status.INVALID


def gathered_status(count: int) -> Status:
    """Where a sink gathers its errors, one makes the pipeline invalid, but several count as an I/O error."""
    return Status.IO if count > 1 else Status.INVALID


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


def forgets_source(columns: Columns) -> bool:
    """Past a combine's `cxl` a row's source and file read as `<merged>`, though its document goes on."""
    return columns.complete and PROVENANCE[0] not in columns.system_columns


def loses_sink_rows(sink: Node[SinkNode]) -> bool:
    """Clinker opens a sink's file under its `config.name`, and looks for it under the node's name."""
    return sink.model.config.name != sink.name


def writes_by_group(sink: Node[SinkNode], graph: Graph) -> bool:
    """Whether Clinker hands the sink whole correlation groups or documents, so that no row fails alone."""
    sources = (node.model.config for node in graph.of(SourceNode))
    return sink.model.config.reconstruct_envelope or any(
        source.correlation_key or source.dlq_granularity == "document" for source in sources
    )


def is_streamed(sink: Node[SinkNode], graph: Graph) -> bool:
    """Whether Clinker hands the sink its rows as they come, rather than all at once.

    If so, it takes the header from the first row alone.
    """
    config, [producer] = sink.model.config, graph.producers(sink)
    if config.has("sort_order") or config.split or len(graph.readers[producer.name]) > 1:
        return False
    if any(writes_by_group(other, graph) for other in graph.of(SinkNode)):
        return False
    return producer.traits.streams_to_sink or producer in fused_sources(graph)


def forks_between(source: Node[SourceNode], sink: Node[SinkNode], graph: Graph) -> bool:
    """Whether a node between the two has another reader. A sink with a file per input then opens none."""
    forks = (name for name in graph.downstream(source) - {source.name} if len(graph.readers[name]) > 1)
    return any(sink.name in graph.downstream(graph.by_name[name]) for name in forks)


def sorts_as_written(keys: Iterable[SortKey], sources: Mapping[str, str]) -> list[SortKey]:
    """Under a correlation key a sink sorts after `mapping` and `exclude`, so a lost key sorts nothing.

    `sources` has the column behind each written name.
    """
    return [key._replace(column=sources[key.column]) for key in keys if key.column in sources]


def sorts_each_document(sink: SinkConfig, rejects_documents: bool) -> bool:
    """Where Clinker writes one document after another, it applies `sort_order` to each on its own."""
    return sink.reconstruct_envelope or rejects_documents


def has_header(sink: SinkConfig, file_number: int) -> bool:
    """`repeat_header: false` takes no header away; `true` adds one to the later files of a split."""
    return sink.include_header or (file_number > 1 and sink.split is not None and sink.split.repeat_header)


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


def abandoned_sinks(graph: Graph) -> Sequence[SinkNode]:
    """Clinker creates the file of a sink that an op has removed, and leaves it empty."""
    return graph.tenant.removed_sinks if graph.tenant else ()
