"""Reshape, cull, aggregate and windows."""

from clinker_engine.diagnostics.code import Code, NodesExample, Severity, rejection, trap
from clinker_engine.diagnostics.examples import node, nodes, one_node, sink, source, transform

_TIMED = "{name: customer, type: string}, {name: placed, type: date}"


def _reshape(*config: str) -> NodesExample:
    return one_node("reshape", "adjust", "partition_by: [customer]", *config)


def _cull(removed_to: str, rules: str) -> NodesExample:
    config = ("partition_by: [customer]", f"removed_to: {removed_to}", f"rules: [{rules}]")
    return nodes(node("cull", "flag", "orders", *config), sink("flag"), sink("flag.review", "review"))


def _count(reads: str, *config: str) -> str:
    return node("aggregate", "totals", reads, "group_by: [customer]", "cxl: emit n = count(*)", *config)


def _window(name: str, reads: str, cxl: str) -> str:
    return node("transform", name, reads, "analytic_window: {group_by: [customer]}", f"cxl: {cxl}")


_BUSY = '{name: busy, drop_group_when: "count(*) > 1"}'

FIXED_COLUMN = rejection(
    "fixed-column",
    "`mutate.set` writes a column that a reshape cannot change: one of `partition_by`, which would move the "
    "row out of its group, or one of Clinker's own.",
    _reshape("rules:", "  - {name: cap, when: qty > 9, mutate: {set: {«customer¦id»: \"'x'\"}}}"),
    "E200",
)
INCOMPLETE_ROW = rejection(
    "incomplete-row",
    "With `copy_from: none` a new row starts empty, so `overrides` must give every column a value. "
    "`copy_from: trigger` starts from the row that matched.",
    _reshape(
        "rules:",
        "  - name: extra",
        "    when: qty > 9",
        '    synthesize: {copy_from: «none¦trigger», overrides: {qty: "1"}}',
    ),
    "E200",
)
RULE_CONFLICT = trap(
    "rule-conflict",
    "Two rules of a reshape set the same column, and one row can match both. Clinker then drops that row's "
    "*whole group* and exits with 2, even if both write the same value. Every rule sees the original row, "
    "so make the conditions exclude each other, or use one rule with an `if`. It is only a hint where "
    "the rules test computed columns, which may exclude each other already.",
    _reshape(
        "rules:",
        '  - {name: bulk, when: qty > 10, mutate: {set: {price: "price * 0.8"}}}',
        '  - {name: some, when: qty > 5«¦ and qty <= 10», mutate: {set: {price: "price * 0.9"}}}',
    ),
)
IGNORED_NULL_ORDER = trap(
    "ignored-null-order",
    "A reshape or a cull ignores `null_order`. Nulls come last under `asc` and first under `desc`, and none "
    "is dropped. A sink's `sort_order` honours it. It is only a hint for a column that is not nullable.",
    _reshape("order_by: [{field: coupon«, null_order: first¦»}]", "rules: []"),
)
INVALID_SIDE_PORT = rejection(
    "invalid-side-port",
    "`removed_to` names the port on which a cull's removed groups leave. It cannot be blank, nor the node's "
    "own name.",
    _cull("«flag¦review»", _BUSY),
    "E200",
)
CULL_WITHOUT_RULES = rejection(
    "cull-without-rules",
    "A cull needs at least one rule that says which groups to remove.",
    _cull("review", f"«¦{_BUSY}»"),
    "E200",
)
AGGREGATE_PER_FILE = trap(
    "aggregate-per-file",
    "An aggregate starts afresh for each input file, so over a glob, a `paths` list or merged sources a "
    "group comes out once *per file*. An envelope with `strategy: concat` in front joins the files. It is "
    "not reported where the keys tell the files apart, as `$source.file` does, or another aggregate follows.",
    nodes(
        source("more", "{name: customer, type: string}"),
        source("less", "{name: customer, type: string}"),
        "- {type: merge, name: both, inputs: [more, less]}«¦",
        "- {type: envelope, name: whole, body: both, config: {strategy: concat}}»",
        _count("«both¦whole»"),
        sink("totals"),
        sink("orders", "all"),
    ),
)
CANNOT_STREAM = rejection(
    "cannot-stream",
    "`strategy: streaming` needs rows that are sorted by the `group_by` columns, and those must include "
    "every correlation key. Only a source's `sort_order` sorts; a merge, a combine, a reshape, a cull, a "
    "`distinct` or an `emit` of a sort column loses the order. `strategy: auto` streams where it can.",
    nodes(_count("orders", "strategy: «streaming¦auto»"), sink("totals")),
    "E003",
    "E15Y",
)
MISSING_WATERMARK = rejection(
    "missing-watermark",
    "A `time_window` closes when event time moves on, so every source that feeds it needs a `watermark`.",
    nodes(
        source("events", _TIMED) + "«¦\n    watermark: {column: placed}»",
        _count("events", "time_window: {tumbling: {size: 7d}}"),
        sink("totals"),
        sink("orders", "all"),
    ),
    "E156",
)
UNFILLED_WINDOW = trap(
    "unfilled-window",
    "An `analytic_window` sits where Clinker's dry run accepts it, but its run goes wrong. Right on a "
    "reshape, a cull or an envelope, the run fails. Right on a route's branch, the window holds the rows of "
    "every branch, and takes the wrong row for the current one. A transform between the two fixes both. "
    "And a `source` that is the first one listed is ignored.",
    nodes(
        node("route", "sized", "orders", "conditions: {large: qty > 5}", "default: small"),
        transform("large", "sized.large", "emit qty = qty"),
        _window("totals", "«sized.large¦large»", "emit total = $window.sum(qty)"),
        sink("totals"),
        sink("large", "plain"),
        sink("sized.small", "small"),
    ),
)
WINDOW_INPUT = rejection(
    "window-input",
    "An `analytic_window` cannot read these rows. It cannot sit right on a merge, nor on a source with a "
    "`correlation_key`: put a transform between. It cannot take a `match: collect` array. Its `source` must "
    "be a source, and in a composition it reads only its own input. Its CXL cannot read a `let` or a "
    "closure's `it`.",
    nodes(
        "- {type: merge, name: all, inputs: [orders]}",
        _window("ranked", "«all¦orders»", "emit n = $window.count()"),
        sink("ranked"),
        sink("all", "plain"),
    ),
    *("E003", "E150", "E150b", "E150d", "E150e", "E165", "E166"),
)
_BY_DAY = "analytic_window: {group_by: [customer], sort_by: [{field: placed}]}"
UNSORTED_RANK = trap(
    "unsorted-rank",
    "`rank` and `dense_rank` go by the window's `sort_by`. Without one, every row ranks 1.",
    one_node(
        "transform",
        "ranked",
        "analytic_window: {group_by: [customer]«¦, sort_by: [{field: qty}]»}",
        "cxl: emit place = $window.rank()",
    ),
)
UNFILTERED_WINDOW = trap(
    "unfiltered-window",
    "A `filter` or `distinct` takes no row out of its own transform's window. Move it to a transform before, "
    "or, if the dropped rows should count, below the use of `$window`.",
    one_node(
        "transform",
        "totals",
        "analytic_window: {group_by: [customer]}",
        "cxl: |\n«  filter qty > 5\n¦»  emit units = $window.sum(qty)«¦\n  filter qty > 5»",
    ),
)
NOT_A_RUNNING_TOTAL = Code(
    "not-a-running-total",
    Severity.HINT,
    "`sort_by` does not make `$window.sum` a running total, as it would in SQL. Write `cumulative_sum` for "
    "one, or else remove the `sort_by`, which does nothing here.",
    one_node("transform", "running", _BY_DAY, "cxl: emit so_far = $window.«sum¦cumulative_sum»(qty)"),
)
