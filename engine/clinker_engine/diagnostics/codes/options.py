"""Options of the pipeline, its sources and its sinks."""

from clinker_engine.diagnostics.code import SAMPLE_PIPELINE, CodeExample, NodesExample, rejection, trap
from clinker_engine.diagnostics.examples import one_node, reading, sink_with


def _header_with(keys: str) -> CodeExample:
    return CodeExample(
        SAMPLE_PIPELINE.replace("{name: sample}", f"\n  name: sample\n  {keys}").replace(": \n", ":\n")
    )


def _handling(keys: str) -> CodeExample:
    return CodeExample(f"{SAMPLE_PIPELINE}error_handling:\n  {keys}")


def source_with(config: str, schema: str = "[{name: id, type: string}]") -> CodeExample:
    """A pipeline of one CSV source, with more lines in its `config`."""
    return reading(f"type: csv\n{config}\nschema: {schema}")


def _transform_with(keys: str) -> NodesExample:
    return one_node("transform", "calc", "cxl: emit total = qty * price", keys)


OUT_OF_RANGE = rejection(
    "out-of-range",
    "A number is outside the range of its setting. Thresholds and rates are shares of 1, not percentages.",
    _handling("type_error_threshold: «10¦0.1»"),
    *("E318", "E324", "E368"),
)
DEFAULT_TYPE = rejection(
    "default-type",
    'A variable\'s `default` is not of its `type`. Here YAML decides what a scalar is: `"10"` is a string, '
    "and a bare `NO` or `2025` is not. Any string passes for a date.",
    _header_with('vars:\n    country: {type: string, default: «NO¦"NO"»}'),
)
RESERVED_VARIABLE = rejection(
    "reserved-variable",
    "A transform declares a variable that Clinker has already, such as `$source.row` or `$pipeline.name`.",
    _transform_with("declares: [{name: «row¦first_row», scope: source, type: int, default: 0}]"),
)
MEMORY_LIMIT = trap(
    "memory-limit",
    "`memory.limit` does not mean what it seems to. Bare digits are bytes, and a limit below what Clinker "
    "needs to start fails the run. Any unit but `K`, `M` and `G` silently gives the default of 512M, "
    "which is only a hint where that is the size meant.",
    _header_with("memory: {limit: «512¦512M»}"),
)
INERT_SETTING = trap(
    "inert-setting",
    "Clinker accepts this setting and never acts on it. This applies to `date_formats`, `validations`, a "
    "column's `default`, `enum` and `required`, `trim` outside fixed-width files, `repeat_header: false` "
    "beside a header, and `options.envelope` without `reconstruct_envelope`.",
    source_with("path: orders.csv", "[{name: id, type: string«, trim: true¦»}]"),
)
LOST_DEAD_LETTERS = trap(
    "lost-dead-letters",
    "The run goes on past failed rows, but has no file to keep them in. It ends with status 2, and nothing "
    "says which rows are missing. With no `dlq` at all it is only an info, until the data at hand has a row "
    "that fails.",
    _handling("strategy: continue\n  dlq: {«include_reason: true¦path: rejected.csv»}"),
)
UNUSED_DEAD_LETTERS = trap(
    "unused-dead-letters",
    "A dead-letter file is set, but the strategy is `fail_fast`, which is the default. The first failed row "
    "stops the run, and nothing at all is written. It is only a hint where the strategy comes from a "
    "`${VARIABLE}`.",
    _handling("«¦strategy: continue\n  »dlq: {path: rejected.csv}"),
)
UNKNOWN_SOURCE = rejection(
    "unknown-source",
    "A key of `dlq.per_source` is not the name of a source.",
    _handling("strategy: continue\n  dlq:\n    per_source:\n      «order¦orders»: {path: rejected.csv}"),
    "E317",
)
CONFLICTING_SETTINGS = rejection(
    "conflicting-settings",
    "Two settings cannot go together. `dlq_granularity: document` rules out `fail_fast`, any "
    "`correlation_key` and one output for each input file; and the EDI formats cannot be `split`.",
    source_with("path: orders.csv\ndlq_granularity: «document¦record»"),
    *("E323", "E338", "E339", "E342", "E343", "E344", "E370"),
)
SOURCE_LOCATION = rejection(
    "source-location",
    "A source names its input in no way, or in several. One that reads files has exactly one of `path`, "
    "`paths`, `glob` and `regex`. A REST source has none of them, and reads JSON or XML.",
    source_with('path: orders.csv«\nglob: "*.csv"¦»'),
    *("E210", "E211", "E219", "E220"),
)
SOURCE_ORDER = rejection(
    "source-order",
    "A source's `sort_order` cannot be verified. It needs at least one column, each once and without "
    "`null_order: drop`; X12 and HL7 take none; and `on_unsorted` means nothing without it.",
    source_with("path: orders.csv\n«¦sort_order: [id]\n»on_unsorted: error"),
    *("E003", "E366"),
)
INVALID_SCHEMA = rejection(
    "invalid-schema",
    "A schema is malformed, or has a type that a source cannot read. It is a list of columns, the name "
    "of a file, `discriminator` with `records`, or for the EDI formats `generated: {}`.",
    source_with("path: orders.csv", "[{name: price, type: «numeric¦float»}]"),
    *("E158", "E159"),
)
FORMAT_OPTION = rejection(
    "format-option",
    "An option of a format is malformed. A CSV delimiter or quote is one ASCII character. `record_path` is "
    "plain names joined by `.` for JSON and by `/` for XML. HL7's `split_fields` names each field once, as "
    "`fNN`.",
    sink_with("path: out.csv\noptions: {delimiter: «'\\t'¦\"\\t\"»}"),
    "E363",
)
UNKNOWN_ENCODING = trap(
    "unknown-encoding",
    "Clinker reads only UTF-8 and ISO-8859-1, and finds out only when it runs. For Windows-1252, "
    "`iso-8859-1` is right but for `€` and curly quotes.",
    source_with("path: orders.csv\noptions: {encoding: «windows-1252¦iso-8859-1»}"),
)
HEADERLESS_COLUMNS = trap(
    "headerless-columns",
    "With `has_header: false`, columns are not matched by position. The cells are called `col_0`, `col_1` "
    "and so on, and a column of any other name is null in every row, which fails the run unless it is "
    "nullable.",
    source_with(
        "path: codes.csv\noptions: {has_header: false}", "[{name: id, «¦source_name: col_0, »type: string}]"
    ).replace(files={"codes.csv": "A1\nA2\n"}),
)
INVALID_SPLIT = rejection(
    "invalid-split",
    "An entry of `split_to_rows` or `split_values` cannot work. Each names a field once, as the file does. "
    "`split_to_rows` is for JSON and XML; `split_values` fills a column that has `multiple: true`.",
    source_with("path: orders.csv\nsplit_values: [id]", "[{name: id, type: string«¦, multiple: true»}]"),
    "E358",
)
INVALID_JOIN = rejection(
    "invalid-join-values",
    "An entry of `join_values` cannot work. It is for CSV, with a delimiter and an escape of one character "
    "each, and for XML, with `repeat_as` and `wrap_in`.",
    sink_with('path: out.csv\njoin_values: [{field: customer, delimiter: "«, ¦,»"}]'),
    "E362",
)
CANNOT_HOLD_SEVERAL = rejection(
    "cannot-hold-several",
    "A column has `multiple: true`, but its source cannot fill it or a sink cannot write it. CSV and fixed "
    "width fill it only through `split_values`. Fixed width, the EDI formats and XML attributes cannot "
    "write it, and Clinker refuses them even if a node in between drops the column.",
    source_with("path: orders.csv«¦\nsplit_values: [id]»", "[{name: id, type: string, multiple: true}]"),
    *("E359", "E361"),
)
INVALID_MAPPING = rejection(
    "invalid-mapping",
    "A sink's `mapping` is malformed. It is a list that is not empty, of columns and single `new: old` "
    "pairs. It writes each name once, and reads nothing that `exclude` removes.",
    sink_with("path: out.csv\nmapping: [id, {«id¦buyer»: customer}]"),
    "E364",
)
PATH_TEMPLATE = rejection(
    "path-template",
    "A token in a sink's `path` or `split.naming` is malformed. A path takes `{source_name}`, "
    "`{source_file}`, `{source_path}`, `{channel}`, `{pipeline_hash}`, `{timestamp}`, `{execution_id}`, "
    "`{batch_id}` and `{n}`; `naming` takes `{stem}`, `{ext}` and exactly one `{seq:WIDTH}`.",
    sink_with('path: "out_{«date¦timestamp»}.csv"'),
    "E367",
)
SHARED_OUTPUT = rejection(
    "shared-output",
    "Two sinks or dead-letter queues write the same file. To get one file, merge the streams first.",
    NodesExample(
        "- {type: sink, name: all, input: orders, config: {name: all, type: csv, path: out.csv}}\n"
        "- {type: sink, name: copy, input: orders, config: {name: copy, type: csv, path: «out¦copy».csv}}"
    ),
    *("E318", "E322"),
)
INVALID_LOG = rejection(
    "invalid-log",
    "An event of a transform's `log` is malformed. Its name is a dotted identifier and unique, and its "
    "message has no braces. `per_record` needs `every`, and alone takes `condition`; `fields` also goes "
    "with `on_error`.",
    _transform_with("log: [{name: seen, level: info, when: per_record, «¦every: 1, »message: a row}]"),
)
