"""A pipeline file, and its `pipeline` and `error_handling` blocks."""

from typing import ClassVar, Literal

from clinker_engine.config.model.annotated import Annotated
from clinker_engine.config.model.base import (
    NO_KEYS,
    NOT_NULL,
    FolderPath,
    NodeReference,
    Notes,
    OutputPath,
    Retired,
    Section,
    Text,
    VariableName,
)
from clinker_engine.config.model.common import Fanout, VariableType
from clinker_engine.config.model.nodes import AnyNode
from clinker_engine.config.tree import YamlNode


class VariableConfig(Section):
    """A constant of the run, read in CXL as `$vars.NAME`."""

    type: Annotated[VariableType, "Its type. Here a date with a time is spelt `datetime`."]
    default: Annotated[
        YamlNode | None, "Its value, of that type. Quote a string that looks like a number or like `no`."
    ] = None


class MemoryConfig(Section):
    """How much memory a run may use, and what it does near the limit."""

    limit: Annotated[Text | None, "The budget: digits, then `K`, `M` or `G`.", "limit: 512M"] = None
    backpressure: Annotated[
        Literal["spill", "pause", "both"],
        "Near the limit, `spill` held rows to disk, `pause` the sources, or do `both`.",
        NOT_NULL,
    ] = "pause"
    resume_threshold: Annotated[
        float | None, "The share of the limit below which paused sources go on: above 0 and below 0.8."
    ] = None


class Metrics(Section):
    """Where a run leaves its figures."""

    spool_dir: Annotated[FolderPath | None, "The folder that gets one file of metrics a run."] = None


class Concurrency(Section):
    """How work is shared among threads."""

    threads: Annotated[int | None, "How many threads to use."] = None
    chunk_size: Annotated[int | None, "How many rows a thread takes at a time."] = None


class Header(Section):
    """The pipeline's name, and what applies to all its nodes."""

    name: Annotated[Text, "The pipeline's name, in logs and as `$pipeline.name`."]
    vars: Annotated[
        dict[VariableName, VariableConfig],
        "Constants that CXL reads as `$vars.NAME`.",
        "vars:\n  threshold: {type: int, default: 100}",
    ] = NO_KEYS
    memory: Annotated[MemoryConfig, "The memory budget.", "memory: {limit: 512M, backpressure: spill}"] = (
        MemoryConfig()
    )
    batch_size: Annotated[int | None, "How many rows pass between streaming nodes at a time; at least 1."] = (
        None
    )
    date_formats: Annotated[
        tuple[Text, ...], "Accepted, but it has no effect: give a date column a `format` instead."
    ] = ()
    rules_path: Annotated[FolderPath | None, "The folder of the CXL modules that `use` loads."] = None
    metrics: Annotated[Metrics, "Where a run leaves its figures."] = Metrics()
    concurrency: Annotated[Concurrency, "How work is shared among threads."] = Concurrency()

    retired: ClassVar = {
        "date_locale": Retired("give each date column a `format` instead", "E119", null_passes=True),
        "log_rules": Retired("write `log` entries in a transform's `config`", "E124", null_passes=True),
        "include_provenance": Retired(
            "emit `$source.file` and `$source.row` in a transform instead", "E125", null_passes=True
        ),
    }


class DeadLetterQueue(Section):
    """Where failed rows go, and how many may fail."""

    path: Annotated[OutputPath | None, "The CSV file that gets the failed rows."] = None
    max_rate: Annotated[
        float | None, "Stop once this share of the rows read so far has failed: above 0, at most 1."
    ] = None
    min_records: Annotated[int | None, "How many rows must be read before `max_rate` applies."] = None


class DeadLetters(DeadLetterQueue):
    """The dead-letter queue: rows that failed under `strategy: continue`."""

    include_reason: Annotated[bool, "Write the category and the text of each error."] = True
    include_source_row: Annotated[bool, "Write the failed row's own columns."] = True
    per_source: Annotated[
        dict[NodeReference, DeadLetterQueue], "A file or a rate of its own for a source, by its name."
    ] = NO_KEYS


class ErrorHandling(Section):
    """What a run does with a row that fails."""

    strategy: Annotated[
        Literal["fail_fast", "continue"],
        "`fail_fast` stops at the first bad row and writes nothing; `continue` sets it aside and goes on.",
        NOT_NULL,
    ] = "fail_fast"
    dlq: Annotated[DeadLetters | None, "Where failed rows go.", "dlq: {path: rejected.csv}"] = None
    type_error_threshold: Annotated[
        float | None, "Stop once this share of the rows read so far has a cell of the wrong type: 0 to 1."
    ] = None
    max_group_buffer: Annotated[int, "The most rows held for one correlation group."] = 100_000
    correlation_fanout_policy: Fanout = None


class Pipeline(Section):
    """A Clinker pipeline: a graph of nodes that reads files, reworks their rows and writes files."""

    pipeline: Annotated[Header, "The pipeline's name and settings.", "pipeline:\n  name: daily_orders"]
    nodes: Annotated[tuple[AnyNode, ...], "The steps. List each node after the nodes that it reads."]
    error_handling: Annotated[
        ErrorHandling,
        "What a run does with a row that fails.",
        "error_handling:\n  strategy: continue\n  dlq: {path: rejected.csv}",
    ] = ErrorHandling()
    _notes: Notes = None
