"""Where Clinker itself fails, loses values or differs from us."""

from clinker_engine.diagnostics.code import trap
from clinker_engine.diagnostics.examples import node, nodes, one_node, reading, sink, transform

KEYED_AGGREGATE = trap(
    "keyed-aggregate",
    "Under a `correlation_key`, Clinker changes an aggregate's rows so that a later node fails or reads "
    "nulls. Grouped by the key, the rows gain a hidden column, and the run fails one node past a transform, "
    "a cull or the end of a composition, and at a merge. Grouped by anything else, they lose each column "
    "that no later transform reads and no sink writes under its own name, and a second aggregate fails. It "
    "is safe to write all of the aggregate's columns straight to a sink, and to go on in another pipeline.",
    reading(
        "type: csv\npath: orders.csv\n«correlation_key: customer\n¦»"
        "schema: [{name: customer, type: string}, {name: qty, type: int}]",
        node("aggregate", "totals", "orders", "group_by: [customer]", "cxl: emit total = sum(qty)"),
        transform("doubled", "totals", "emit twice = total * 2"),
        sink("doubled"),
    ),
    "E314",
)
RANGE_ON_GROUPED_INT = trap(
    "range-on-grouped-int",
    "A combine compares two ints by `<` or `>`, and one is a key of an aggregate's `group_by`. Clinker makes "
    "a float of such a key, and a range join of ints matches no float. Write `.to_float()` after the key.",
    nodes(
        node("aggregate", "sizes", "orders", "group_by: [qty]", "cxl: emit orders = count(*)"),
        node(
            "combine",
            "joined",
            "{a: orders, b: sizes}",
            "where: a.qty < b.qty«¦.to_float()»",
            'cxl: "emit id = a.id"',
            "match: all",
            "propagate_ck: driver",
        ),
        sink("joined"),
    ),
)
LONG_RANGE_KEY = trap(
    "long-range-key",
    "A combine compares a quotient of decimals by `<` or `>`. A division can give 28 places, and Clinker "
    "ends the run on a range key of more than 18. Round it first.",
    nodes(
        transform("thirds", "orders", "emit third = (qty.to_decimal() / 3)«¦.round_to(6)»"),
        node(
            "combine",
            "joined",
            "{a: thirds, b: orders}",
            "where: a.third < b.qty",
            'cxl: "emit id = a.id"',
            "match: all",
            "propagate_ck: driver",
        ),
        sink("joined"),
    ),
    "E326",
)
ON_MISS_IGNORED = trap(
    "on-miss-ignored",
    "With three inputs or more, Clinker applies `on_miss` only to the last lookup that it joins. A row that "
    "misses an earlier one is dropped without a word. Chain combines of two inputs each.",
    one_node(
        "combine",
        "joined",
        "where: a.id == b.id« and a.id == c.id¦»",
        'cxl: "emit id = a.id"',
        "on_miss: null_fields",
        "propagate_ck: driver",
        reads="{a: orders, b: orders«, c: orders¦»}",
    ),
)
UNWRITTEN_SORT_KEY = trap(
    "unwritten-sort-key",
    "Where a source has a `correlation_key`, Clinker applies a sink's `sort_order` after its `mapping` and "
    "`exclude`. A column that is renamed or left out then sorts nothing, and with `null_order: drop` every "
    "row is dropped. Write the column under its own name.",
    reading(
        "type: csv\npath: orders.csv\ncorrelation_key: customer\n"
        "schema: [{name: customer, type: string}, {name: qty, type: int}]",
        node(
            "sink",
            "out",
            "orders",
            "name: out\ntype: csv\npath: out.csv\nsort_order: [{field: qty}]",
            "mapping: [«{Quantity: qty}¦qty»]",
        ),
    ),
)
ORDER_LOST_IN_COMPOSITION = trap(
    "order-lost-in-composition",
    "Clinker assumes that a composition keeps its rows in order. If a source is sorted by an aggregate's "
    "`group_by`, and a composition between them moves rows, the aggregate rejects each row that comes too "
    "late. `strategy: hash` needs no order.",
    reading(
        "type: csv\npath: orders.csv\ncorrelation_key: customer\non_unmapped: {mode: drop}\n"
        "schema: [{name: customer, type: string}, {name: qty, type: int}]",
        "- {type: composition, name: large_first, input: orders, use: large_first.comp.yaml, "
        "inputs: {rows: orders}}",
        node(
            "aggregate",
            "totals",
            "large_first",
            "group_by: [customer]«¦\nstrategy: hash»",
            "cxl: emit total = sum(qty)",
        ),
        sink("totals"),
        files={
            "large_first.comp.yaml": """
                _compose:
                  name: large_first
                  inputs:
                    rows: {schema: [{name: customer, type: string}, {name: qty, type: int}]}
                  outputs: {out: both}
                  config_schema: {}
                nodes:
                  - type: route
                    name: size
                    input: rows
                    config: {conditions: {large: qty > 5}, default: small}
                  - {type: merge, name: both, inputs: [size.large, size.small]}
                """
        },
    ),
)
