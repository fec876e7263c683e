"""The `config` of a sink."""

from typing import Literal

from clinker_engine.config.model.annotated import Annotated
from clinker_engine.config.model.base import (
    NOT_NULL,
    Between,
    ChosenBy,
    ColumnName,
    NodeName,
    Notes,
    OutputPath,
    Rejected,
    Section,
    Text,
    Typing,
)
from clinker_engine.config.model.common import BriefSortKey, Fanout
from clinker_engine.config.model.formats import FormatName, Writing
from clinker_engine.config.model.schema import Schema


class Split(Section):
    """Write several files instead of one."""

    max_records: Annotated[int | None, "Start a new file after this many rows."] = None
    max_bytes: Annotated[int | None, "Start a new file after this many bytes."] = None
    group_key: Annotated[ColumnName | None, "Never part neighbouring rows that share this column."] = None
    naming: Annotated[
        Text | None,
        "The files' names, from `{stem}`, `{ext}` and one `{seq:WIDTH}`; "
        "`{stem}_{seq:04}.{ext}` if left out.",
        NOT_NULL,
    ] = None
    repeat_header: Annotated[
        bool, "Whether every file gets the header, which Clinker writes anyway.", NOT_NULL
    ] = True
    oversize_group: Annotated[
        Literal["warn", "error", "allow"], "What to do when one group alone is over the limit.", NOT_NULL
    ] = "warn"


class ValueJoin(Section):
    """How a column of several values is written."""

    shorthand = "field"
    field: Annotated[ColumnName, "The column."]
    delimiter: Annotated[Text | None, "CSV: what separates the values; `;` if left out.", NOT_NULL] = None
    on_conflict: Annotated[
        Literal["error", "escape", "encode_json"],
        "CSV, when a value holds the delimiter: fail the row, `escape` it, or write a JSON array.",
        NOT_NULL,
    ] = "error"
    escape: Annotated[Text | None, "CSV: the escape character; a backslash if left out.", NOT_NULL] = None
    repeat_as: Annotated[Text | None, "XML: the element of each value."] = None
    wrap_in: Annotated[Text | None, "XML: an element around all the values."] = None


class SinkConfig(Section):
    """What a sink writes."""

    open = True

    name: Annotated[NodeName, "The node's name again. The two must be the same."]
    type: Annotated[FormatName, "The format of the file."]
    path: Annotated[
        OutputPath,
        "The file to write, relative to the pipeline. "
        "It may hold tokens such as `{source_file}` and `{timestamp}`.",
    ]
    # None only where `type` is broken.
    options: Annotated[Writing | None, "The options of the format.", ChosenBy("type"), Typing.BY_SCALAR] = (
        None
    )
    mapping: Annotated[
        tuple[ColumnName | dict[Text, ColumnName], ...] | None,
        "The columns to write first, in order. `new: old` writes the column `old` under the name `new`.",
        "mapping:\n  - id\n  - total: amount",
        Rejected("E364"),
    ] = None
    exclude: Annotated[tuple[ColumnName, ...], "Columns to leave out."] = ()
    include_unmapped: Annotated[
        bool,
        "Write the other columns too. If not: those of `mapping`, or else what the last node emitted.",
        NOT_NULL,
    ] = True
    include_header: Annotated[bool, "CSV: begin with a line of column names."] = True
    preserve_nulls: Annotated[bool, "JSON and XML: write a null instead of leaving its key out."] = False
    sort_order: Annotated[
        tuple[BriefSortKey, ...], "Sort the rows first.", "sort_order: [region, {field: total, order: desc}]"
    ] = ()
    schema: Annotated[Schema | None, "The layout of a fixed-width file, or the `scale` of decimals."] = None
    split: Annotated[Split | None, "Write several files.", "split: {max_records: 10000}"] = None
    join_values: Annotated[tuple[ValueJoin, ...], "How columns of several values are written."] = ()
    if_exists: Annotated[
        Literal["overwrite", "error", "unique_suffix"], "What to do if the file is there already.", NOT_NULL
    ] = "overwrite"
    unique_suffix_width: Annotated[
        int, "Pad the suffix's number to this many digits.", Between(0, 255), NOT_NULL
    ] = 0
    include_correlation_keys: Annotated[
        bool, "Also write the hidden `$ck.` copies of correlation keys.", NOT_NULL
    ] = False
    correlation_fanout_policy: Fanout = None
    write_meta: Annotated[bool, "Write a `.meta.json` file of provenance beside the output.", NOT_NULL] = (
        False
    )
    reconstruct_envelope: Annotated[bool, "Write each document with its own header and footer.", NOT_NULL] = (
        False
    )
    _notes: Notes = None

    @property
    def mapped(self) -> list[tuple[Text, Text]]:
        """`mapping` as pairs: the name in the file, and the column."""
        return [
            pair
            for item in self.mapping or ()
            for pair in (item.items() if isinstance(item, dict) else [(item, item)])
        ]
