"""Combine."""

from clinker_engine.diagnostics.code import NodesExample, rejection, trap
from clinker_engine.diagnostics.examples import nodes, one_node, transform


def _combine(
    *config: str,
    inputs: str = "a: orders, b: orders",
    where: str = "a.id == b.id",
    cxl: str = "emit id = a.id",
) -> NodesExample:
    lines = (f"where: {where}", f'cxl: "{cxl}"', "propagate_ck: driver", *config)
    return one_node("combine", "joined", *lines, reads=f"{{{inputs}}}")


COMBINE_INPUT_COUNT = rejection(
    "combine-input-count",
    "A combine joins 2 to 8 inputs. For more, chain a second combine.",
    _combine(inputs="a: orders«¦, b: orders»"),
    "E300",
)
INVALID_QUALIFIER = rejection(
    "invalid-qualifier",
    "The keys of a combine's `input` are the names by which its CXL tells the inputs apart. They cannot "
    "start with `$` or hold a dot.",
    _combine(inputs="a: orders, «$b¦b»: orders"),
    "E301",
)
UNJOINED_INPUT = rejection(
    "unjoined-input",
    "`where` does not link every input to the others. Each needs an `==`, `<`, `<=`, `>` or `>=` with one "
    "input on each side, written `qualifier.column` and joined to the rest by `and`. Tests under `or` and "
    "`not` link nothing.",
    _combine(where="a.id == b.id «or¦and» a.qty < b.qty"),
    "E305",
)
UNKNOWN_DRIVER = rejection(
    "unknown-driver",
    "`drive` takes a key of the combine's `input`, not the name of a node.",
    _combine("drive: «orders¦a»"),
    "E306",
)
COMBINE_BODY = rejection(
    "combine-body",
    "A combine passes no column on by itself, so its `cxl` must `emit` each one. `match: collect` is the "
    'exception: it keeps the driver\'s columns, adds the matches as an array, and needs `cxl: ""`.',
    _combine(cxl="«¦emit id = a.id»"),
    "E309",
    "E311",
)
RANGE_KEY_TYPE = rejection(
    "range-key-type",
    "A combine joins on `<` or `>` only between numbers of a known kind, between dates, or between "
    "date-times. Join on something else, and `filter` in `cxl`.",
    _combine(where="a.customer == b.customer and «a.id < b.id¦a.placed < b.placed»"),
    "E327",
)
JOIN_KEY_TYPES = trap(
    "join-key-types",
    "A join compares an int key with a float or a decimal. Elsewhere `1 == 1.0` holds, but a join hashes its "
    "keys with their types, so no row matches. An aggregate turns an int group key into a float, so "
    "this happens too when its totals are joined back. Convert one side.",
    _combine(where="a.qty«¦.to_float()» == b.price"),
)
COLLECT_MANY = trap(
    "collect-many",
    "`match: collect` gathers the rows of one other input. With three inputs the dry run passes and the run "
    "fails.",
    _combine(
        "match: collect",
        inputs="a: orders, b: orders«, c: orders¦»",
        where="a.id == b.id« and a.id == c.id¦»",
        cxl="",
    ),
).replace(stops_run=True)
KEY_LOST_ON_MISS = trap(
    "key-lost-on-miss",
    "A combine keeps the rows that have no match, but takes their key from the lookup, where it is null.",
    nodes(
        transform("large", "orders", "filter qty > 5"),
        _combine(inputs="a: orders, b: large", cxl="emit id = «b¦a».id").text,
    ),
)
