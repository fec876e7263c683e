"""The `config` of a source."""

import re
from datetime import date
from typing import ClassVar, Literal

from clinker_engine.config.model.annotated import Annotated
from clinker_engine.config.model.base import (
    NO_KEYS,
    NOT_NULL,
    ChosenBy,
    ColumnName,
    FilePath,
    NodeName,
    Notation,
    Notes,
    OneOf,
    OneOrMore,
    Retired,
    Section,
    Tagged,
    Text,
    Typing,
)
from clinker_engine.config.model.common import BriefSortKey, Bytes, FieldType, Milliseconds
from clinker_engine.config.model.formats import FormatName, Reading
from clinker_engine.config.model.schema import Schema
from clinker_engine.config.model.transport import FileTransport, RestTransport

# The keys that say which files a source reads.
MATCHERS = ("path", "paths", "glob", "regex")

_TIME = (
    r"^(\+?[0-9]+[smhd]|[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])[Tt ]"
    r"([01][0-9]|2[0-3]):[0-5][0-9]:([0-5][0-9]|60)(\.[0-9]+)?([Zz]|[-+]([01][0-9]|2[0-3]):[0-5][0-9]))$"
)


def _time_bound(text: str) -> str | None:
    if not re.match(_TIME, text):
        return None
    try:
        return text if text[-1] in "smhd" or date.fromisoformat(text[:10]) else None
    except ValueError:
        return None


TimeBound = Annotated[
    str,
    Notation(
        "an age such as `36h` (in `s`, `m`, `h` or `d`) or a time such as `2025-01-31T00:00:00Z`",
        _TIME,
        _time_bound,
    ),
]


class FileListing(Section):
    """Which of the matching files are read, and in what order."""

    sort_by: Annotated[Literal["name", "created", "modified"], "What the files are ordered by."] = "name"
    sort_order: Annotated[Literal["asc", "desc"], "The direction of that order."] = "asc"
    take_first: Annotated[int | None, "Read only this many from the start."] = None
    take_last: Annotated[int | None, "Read only this many from the end."] = None
    recursive: Annotated[bool | None, "Whether to look in subfolders."] = None
    on_no_match: Annotated[Literal["error", "warn", "skip"], "What to do if no file matches."] = "error"


class Unmapped(Section):
    """What becomes of the columns that the file has and the schema lacks."""

    open = True
    mode: Annotated[
        Literal["auto_widen", "drop", "reject"],
        "`auto_widen` carries them to the sinks unseen by CXL, `drop` loses them, `reject` fails the run.",
    ]


class Watermark(Section):
    """The column that gives each row its event time, for time windows."""

    column: Annotated[ColumnName, "A `date_time` or `date` column."]
    delay: Annotated[Milliseconds | None, "How far rows may be out of order.", "delay: 5m"] = None
    idle_timeout: Annotated[Milliseconds | None, "How long a quiet source may hold windows open."] = None


class RowSplitConfig(Section):
    """A repeated field that becomes one row for each of its values."""

    shorthand = "field"
    field: Annotated[Text, "The repeated field, as the file names it."]
    keep_empty: Annotated[bool, "Keep a record that has no value there, as one row.", NOT_NULL] = True
    mode: Annotated[
        Literal["extract", "split"],
        "`extract` lifts each value's fields into the row; `split` keeps them nested.",
        NOT_NULL,
    ] = "extract"
    position_column: Annotated[Text | None, "A column that numbers the values, from 1."] = None


class ValueSplitConfig(Section):
    """A cell that holds several values, read into a column with `multiple: true`."""

    shorthand = "field"
    field: Annotated[Text, "The cell's column, as the file names it."]
    delimiter: Annotated[Text | None, "What separates the values; `;` if left out.", NOT_NULL] = None
    escape: Annotated[Text | None, "CSV: the character that makes a delimiter part of a value.", NOT_NULL] = (
        None
    )
    json: Annotated[bool, "CSV: the cell is a JSON array.", NOT_NULL] = False


class Extract(Section):
    """Where a section lies in the file. Give the one key that suits the format."""

    exclusive = True
    xml_path: Annotated[Text | None, "XML: the elements down to it.", "xml_path: /Batch/Head"] = None
    json_pointer: Annotated[Text | None, "JSON: a pointer to it.", "json_pointer: /head"] = None
    segment: Annotated[Text | None, "EDI: its segment or block.", "segment: ISA"] = None
    record_type: Annotated[Text | None, "CSV and fixed width: the `tag` of its kind of record."] = None


class DocumentSection(Section):
    """A part of the file around the records, read in CXL as `$doc.SECTION.FIELD`."""

    extract: Annotated[Extract, "Where it lies in the file."]
    fields: Annotated[dict[Text, FieldType], "The type of each field that is read.", NOT_NULL] = NO_KEYS


class SourceEnvelope(Section):
    """The headers and trailers of each file."""

    sections: Annotated[dict[Text, DocumentSection], "Each section, by its name under `$doc`.", NOT_NULL] = (
        NO_KEYS
    )


class SourceConfig(Section):
    """What a source reads. Give exactly one of `path`, `paths`, `glob` and `regex`."""

    open = True
    typing = Typing.BY_SCALAR
    one_of = OneOf((*MATCHERS, "transport", "resource"), "E211")

    name: Annotated[NodeName, "The node's name again. The two must be the same."]
    type: Annotated[FormatName, "The format of the files."]
    path: Annotated[FilePath | None, "The one file to read, relative to the pipeline."] = None
    schema: Annotated[
        Schema,
        "The columns and their types, or the name of a schema file.",
        "schema:\n  - {name: id, type: string}\n  - {name: qty, type: int}",
        Typing.BY_KEY,
    ]
    # None only where `type` is broken.
    options: Annotated[Reading | None, "The options of the format.", ChosenBy("type")] = None
    paths: Annotated[tuple[FilePath, ...] | None, "Several files. They are read in name order."] = None
    glob: Annotated[Text | None, "A pattern of the files to read.", 'glob: "in/*.csv"'] = None
    regex: Annotated[Text | None, "A regular expression that the paths of the files match."] = None
    exclude: Annotated[tuple[Text, ...], "Glob patterns of files to skip."] = ()
    min_size: Annotated[Bytes | None, "Skip files smaller than this.", "min_size: 1KB"] = None
    max_size: Annotated[Bytes | None, "Skip files larger than this.", "max_size: 50MB"] = None
    modified_after: Annotated[TimeBound | None, "Skip files older than this.", "modified_after: 2d"] = None
    modified_before: Annotated[TimeBound | None, "Skip files newer than this.", "modified_before: 10m"] = None
    files: Annotated[FileListing, "Which of the matching files are read, and in what order."] = FileListing()
    correlation_key: Annotated[
        tuple[ColumnName, ...],
        "Rows that share these columns fail together. It also sorts the output by them.",
        "correlation_key: order_id",
        OneOrMore(),
        Typing.BY_KEY,
    ] = ()
    on_unmapped: Annotated[
        Unmapped, "What becomes of columns that the schema lacks.", "on_unmapped: {mode: drop}", NOT_NULL
    ] = Unmapped(mode="auto_widen")
    dlq_granularity: Annotated[
        Literal["record", "document"],
        "Whether a bad row is set aside alone or with its whole file.",
        NOT_NULL,
    ] = "record"
    watermark: Annotated[
        Watermark | None, "The column of event times, for time windows.", "watermark: {column: seen_at}"
    ] = None
    sort_order: Annotated[
        tuple[BriefSortKey, ...] | None, "The order that each file is said to be in. Clinker verifies it."
    ] = None
    on_unsorted: Annotated[
        Literal["warn", "error"], "If a file is not in `sort_order`: sort it and `warn`, or fail."
    ] = "warn"
    split_to_rows: Annotated[
        tuple[RowSplitConfig, ...], "JSON and XML: repeated fields that become rows."
    ] = ()
    split_values: Annotated[tuple[ValueSplitConfig, ...], "Cells that hold several values."] = ()
    envelope: Annotated[SourceEnvelope | None, "Headers and trailers that CXL reads through `$doc`."] = None
    transport: Annotated[
        FileTransport | RestTransport | None,
        "Files, which is the default, or a REST service.",
        Tagged("kind"),
        NOT_NULL,
    ] = None
    resource: Annotated[
        Text | None, "In a composition: the slot of `resources_schema` that names the file.", Typing.BY_KEY
    ] = None
    _notes: Notes = None

    retired: ClassVar = {
        "array_paths": Retired(
            "write `split_to_rows` for one row a value, or `multiple: true` on the column for one array",
            "E360",
            null_passes=True,
        )
    }
