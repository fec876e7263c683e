"""Columns between nodes."""

from clinker_engine.diagnostics.code import rejection, trap
from clinker_engine.diagnostics.examples import node, nodes, one_node, sink, sink_with, source, transform

_ID = "{name: id, type: string}"


def _logging(name: str, reads: str, field: str) -> str:
    log = f"log: [{{name: seen, level: info, message: hi, when: on_error, fields: [{field}]}}]"
    return node("transform", name, reads, "cxl: filter qty > 0", log)


UNKNOWN_KEY_COLUMN = rejection(
    "unknown-key-column",
    "A key such as `partition_by`, `group_by` or `sort_order` names a column that does not reach the node. "
    "Such keys take plain names: declare the column in the source's `schema`, or compute it in a transform.",
    one_node("aggregate", "totals", "group_by: [«costumer¦customer»]", "cxl: emit n = count(*)"),
    *("E003", "E150b", "E153", "E154", "E168", "E200", "E365", "E374"),
)
IGNORED_COLUMN = trap(
    "ignored-column",
    "A key names a column that does not exist, and Clinker goes on without it. `exclude` then hides nothing, "
    "`mapping` writes an empty column, and a value in `overrides` is dropped.",
    sink_with("path: out.csv\nexclude: [«Price¦price»]"),
)
REPEATED_COLUMN = trap(
    "repeated-column",
    "A schema declares one name twice. Clinker does not notice, and gives the column the last type.",
    nodes(
        source("again", f"{_ID}, {{name: «id¦customer», type: string}}"), sink("again"), sink("orders", "all")
    ),
)
MAPPING_COLLISION = rejection(
    "mapping-collision",
    "A sink's `mapping` gives a column the name of another that is written too. Choose another name, "
    "`exclude` the other column, or set `include_unmapped: false`.",
    sink_with("path: out.csv\nmapping: [{id: customer}]«¦\nexclude: [id]»"),
    "E364",
)
MERGE_MISMATCH = trap(
    "merge-mismatch",
    "The inputs of a merge differ in their columns, or in the order of them. The dry run passes, and the "
    "run fails with E314 at the first row of the input that differs. Clinker's hidden columns count too: a "
    "reshape adds some, and so does a `correlation_key`.",
    nodes(
        transform("small", "orders", "filter qty < 5\\nemit size = 'S'"),
        transform("large", "orders", "filter qty >= 5«¦\\nemit size = 'L'»"),
        "- {type: merge, name: all, inputs: [small, large]}",
        sink("all"),
    ),
    "E314",
)
MERGE_WIDENING = rejection(
    "merge-widening",
    "Some inputs of a merge carry their files' undeclared columns along and others do not. Give all their "
    "sources the same `on_unmapped`.",
    nodes(
        source("a", _ID, "on_unmapped: {mode: drop}"),
        source("b", _ID, "on_unmapped: {mode: «auto_widen¦drop»}"),
        "- {type: merge, name: both, inputs: [a, b]}",
        sink("both"),
        sink("orders", "all"),
    ),
    "E315",
)
WATERMARK_TYPE = rejection(
    "watermark-type",
    "A `watermark` reads a column that holds no time. It must be a `date` or a `date_time`, never null.",
    nodes(
        source("events", f"{_ID}, {{name: placed, type: date}}", "watermark: {column: «id¦placed»}"),
        sink("events"),
        sink("orders", "all"),
    ),
    "E155",
)
LOG_FIELDS_DIFFER = rejection(
    "log-fields-differ",
    "Two transforms log one event name with different `fields`. An event has one set of fields everywhere.",
    nodes(_logging("first", "orders", "id"), _logging("second", "first", "«qty¦id»"), sink("second")),
    "E375",
)
UNUSABLE_SCHEMA = rejection(
    "unusable-schema",
    "A `schema` names a file that cannot be read. The path is relative to the file that names it.",
    nodes(
        "- type: source",
        "  name: stock",
        "  config: {name: stock, type: csv, path: orders.csv, schema: «stok¦stock».schema.yaml}",
        sink("stock"),
        sink("orders", "all"),
        files={"stock.schema.yaml": f"[{_ID}]\n"},
    ),
    "E157",
)
