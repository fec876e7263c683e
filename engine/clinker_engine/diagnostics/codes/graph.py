"""The graph and its ports."""

from clinker_engine.diagnostics.code import Code, CodeExample, Severity, rejection, trap
from clinker_engine.diagnostics.examples import node, nodes, sink, source, transform

_ID = "{name: id, type: string}"
_RULES = 'rules:\n  - {name: busy, drop_group_when: "count(*) > 1"}'
_CULL = node("cull", "flag", "orders", "partition_by: [customer]", "removed_to: review", _RULES)


def _route(default: str = "small", conditions: str = 'large: "qty > 5"') -> str:
    return node("route", "size", "orders", f"conditions: {{{conditions}}}", f"default: {default}")


NO_SOURCE = rejection(
    "no-source",
    "A pipeline needs at least one `source` node.",
    CodeExample(f"pipeline: {{name: sample}}\nnodes:« []¦\n{source('stock', _ID)}\n{sink('stock')}»"),
)
DUPLICATE_NODE = rejection(
    "duplicate-node",
    "Two nodes have the same name, so an `input` could mean either. Names that differ in case are different.",
    nodes(sink("orders", "«orders¦out»")),
    "E001",
)
DOTTED_NODE_NAME = rejection(
    "dotted-node-name",
    "A node's name holds a dot. In an `input`, the dot separates a node from its port.",
    nodes(sink("orders", "«orders.out¦orders_out»")),
    "E010",
)
UNKNOWN_NODE = rejection(
    "unknown-node",
    "An input names no node. It takes a node's `name`, not a file, and a branch or a side port needs its "
    "node in front: `size.large`. A composition's body sees only its own nodes and input ports.",
    nodes(sink("«order¦orders»")),
    "E004",
    "E102",
    "E108",
)
CYCLE = rejection(
    "cycle",
    "A node reads its own output, directly or through other nodes. Rows flow one way: to repeat a step, "
    "add a second node.",
    nodes(transform("calc", "«calc¦orders»", "emit total = qty * price"), sink("calc")),
    "E002",
    "E003",
    "E107",
)
UNKNOWN_PORT = Code(
    "unknown-port",
    Severity.ERROR,
    "An input names a port that the node does not have, and Clinker does not notice. After a cull it hands "
    "over the *kept* rows and loses the removed ones. After a route the run fails. After any other node it "
    "ignores the port.",
    nodes(_CULL, sink("flag"), sink("flag.«reviw¦review»", "review")),
    stops_run=True,
)
MADE_UP_PORT = Code(
    "made-up-port",
    Severity.INFO,
    "An input gives a cull's kept rows a name of its own. That works only because Clinker takes every "
    "unknown port for the main one. The node's bare name says the same.",
    nodes(_CULL, sink("flag«.kept¦»"), sink("flag.review", "review")),
)
MISSING_BRANCH = trap(
    "missing-branch",
    "A node reads a route without naming a branch. Clinker gives it no rows, or fails the run. Only a node "
    "that has the name of a branch may leave the branch out.",
    nodes(_route(), sink("size«¦.large»"), sink("size.small", "rest")),
)
READS_SINK = trap(
    "reads-sink",
    "A node reads a sink, which passes nothing on. Clinker's dry run accepts it, and the run fails. Read "
    "the sink's own input: one node may feed many.",
    nodes(sink("orders"), sink("«out¦orders»", "copy")),
).replace(stops_run=True)
LISTED_BEFORE_INPUT = trap(
    "listed-before-input",
    "A node is listed above the node that it reads. Clinker works out columns from the top down, so it "
    "skips this node in the dry run, and the run fails. Only a sink may come early.",
    nodes(
        transform("«second¦first»", "«first¦orders»", "emit a = 1"),
        transform("«first¦second»", "«orders¦first»", "emit b = 2"),
        sink("second"),
    ),
).replace(stops_run=True)
_PAID = transform("paid", "orders", "filter qty > 0")
_JOIN = ("where: o.id == p.id", "cxl: emit id = o.id", "propagate_ck: driver")
INPUT_LISTED_LATER = rejection(
    "input-listed-later",
    "A combine or a composition is listed above one of its inputs. Clinker works out columns from the top "
    "down, so it knows none of that input's.",
    nodes(
        f"«¦{_PAID}\n»" + node("combine", "joined", "{o: orders, p: paid}", *_JOIN),
        f"«{_PAID}\n¦»" + sink("joined"),
    ),
    "E102",
    "E304",
)
UNREAD_PORT = trap(
    "unread-port",
    "Nothing reads a route's branch or a cull's port, so its rows are silently dropped. They do not "
    "go to the dead-letter queue. It is only a hint for a cull whose removed groups alone are read.",
    nodes(_CULL, sink("flag") + "«¦\n" + sink("flag.review", "review") + "»"),
)
UNREAD_NODE = trap(
    "unread-node",
    "Nothing reads a node, so its work reaches no output. Often the next node skips it by mistake.",
    nodes(transform("masked", "orders", "emit customer = '*'"), sink("«orders¦masked»")),
)
REPEATED_INPUT = trap(
    "repeated-input",
    "A merge is given the same rows twice, so they come out twice. It lists one input twice, a node beside "
    "the one that it only filters or tidies up, or two branches of an inclusive route that overlap.",
    nodes("- {type: merge, name: all, inputs: [orders«, orders¦»]}", sink("all")),
)
DEFAULT_IS_BRANCH = trap(
    "default-is-branch",
    "A route's `default` has the name of a condition. Rows that match nothing are then mixed with the rows "
    "that match it.",
    nodes(_route("«large¦small»"), sink("size.large") + "«¦\n" + sink("size.small", "rest") + "»"),
)
SHADOWED_BRANCH = trap(
    "shadowed-branch",
    "Earlier conditions take every row that this one would, so its branch stays empty. An exclusive route "
    "sends a row to the first branch that matches: put the narrower condition first, or set "
    "`mode: inclusive`.",
    nodes(
        _route(conditions='«large: "qty > 5", huge: "qty > 10"¦huge: "qty > 10", large: "qty > 5"»'),
        "- {type: merge, name: all, inputs: [size.huge, size.large, size.small]}",
        sink("all"),
    ),
)
NAME_MISMATCH = trap(
    "name-mismatch",
    "A source's or a sink's `config.name` differs from the node's `name`. Clinker looks the file up by one "
    "and the rows by the other, so the run fails or the file comes out empty.",
    nodes("- {type: sink, name: out, input: orders, config: {name: «result¦out», type: csv, path: out.csv}}"),
)
OLD_SPELLING = Code(
    "old-spelling",
    Severity.HINT,
    "Older Clinker calls the last node `type: output`. Current Clinker calls it `type: sink`, and refuses "
    'the other. Set `dialect = "output"` in `clinker-lsp.toml` if you run the older one.',
    nodes(sink("orders").replace("sink", "«output¦sink»")),
    ("E376",),
)
WRONG_DIALECT = rejection(
    "wrong-dialect",
    "A file mixes `type: output` with `type: sink`, or departs from the `dialect` of `clinker-lsp.toml`. "
    "No version of Clinker takes both.",
    nodes(sink("orders"), sink("orders", "copy").replace("sink", "«output¦sink»")),
    "E376",
)
