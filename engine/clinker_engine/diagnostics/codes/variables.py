"""Variables."""

from clinker_engine.diagnostics.code import rejection, trap
from clinker_engine.diagnostics.examples import node, nodes, one_node, sink, transform


def _writer(name: str, reads: str, variable: str = "last", *config: str) -> str:
    declares = f"declares: [{{name: {variable}, scope: pipeline, type: int}}]"
    return node("transform", name, reads, declares, f"cxl: emit $pipeline.{variable} = qty", *config)


DUPLICATE_VARIABLE = rejection(
    "duplicate-variable",
    "Two transforms declare the same variable. A scope is shared by the whole pipeline, so each variable has "
    "one owner.",
    nodes(_writer("first", "orders"), _writer("second", "first", "«last¦latest»"), sink("second")),
)
VARIABLE_OUT_OF_REACH = rejection(
    "variable-out-of-reach",
    "A node reads a variable whose value cannot reach it. The reader must be downstream of the transform "
    "that declares it, unless that one has `phase: init`. An init transform reads only what init transforms "
    "declare. A declared `$source` variable cannot be read after a merge or a combine.",
    nodes(
        _writer("note", "orders"),
        transform("calc", "«orders¦note»", "emit last = $pipeline.last"),
        sink("calc"),
    ),
    "E171",
    "E172",
    "E175",
)
INIT_FEEDS_RUNTIME = rejection(
    "init-feeds-runtime",
    "A transform with `phase: init` runs to its end before the rest starts, and only its variables outlive "
    "it. Only other init transforms may read its rows.",
    nodes(_writer("note", "orders", "last", "phase: init"), sink("«note¦orders»")),
    "E164",
)
UNSET_VARIABLE = trap(
    "unset-variable",
    "A variable is read, but it has no `default` and nothing writes it. It is null, whatever its type.",
    one_node(
        "transform",
        "calc",
        "declares: [{name: rate, scope: pipeline, type: float«¦, default: 0.2»}]",
        "cxl: emit tax = price * $pipeline.rate",
    ),
)
