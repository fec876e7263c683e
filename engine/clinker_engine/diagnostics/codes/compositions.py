"""Compositions."""

from clinker_engine.diagnostics.code import Code, NodesExample, Severity, rejection, trap
from clinker_engine.diagnostics.examples import nodes, sink, source, transform

_COLUMNS = "{name: id, type: string}, {name: qty, type: int}"


def _call(
    *keys: str,
    use: str = "double.comp.yaml",
    port: str = _COLUMNS,
    signature: str = "",
    output: str = "calc",
    body: str = "\n  " + transform("calc", "rows", "emit twice = qty * 2"),
    files: dict[str, str] | None = None,
) -> NodesExample:
    composition = (
        f"_compose:\n  name: double\n  inputs:\n    rows: {{schema: [{port}]}}\n"
        f"  outputs: {{out: {output}}}\n{signature}nodes:{body}\n"
    )
    call = ("name: doubled", "input: stock", f"use: {use}", "inputs: {rows: stock}", *keys)
    return nodes(
        source("stock", _COLUMNS),
        "\n  ".join(["- type: composition", *call]),
        sink("doubled"),
        sink("orders", "all"),
        files={"double.comp.yaml": composition, **(files or {})},
    )


_FACTOR = "  config_schema:\n    factor: {type: int, default: 2, range: [1, 10]}\n"

UNUSABLE_COMPOSITION = rejection(
    "unusable-composition",
    "`use` does not lead to a composition that can be called. The path is relative to the calling file, the "
    "name must end in `.comp.yaml`, and a composition cannot call itself.",
    _call(use="«twice¦double».comp.yaml"),
)
MISPLACED_COMPOSITION = Code(
    "misplaced-composition",
    Severity.INFO,
    "The folder in `use` is wrong. It works only because Clinker falls back on any file of that name below "
    "the pipeline's folder, and that may one day be a different file.",
    _call(use="«shared/¦»double.comp.yaml"),
)
BROKEN_NEIGHBOUR = rejection(
    "broken-neighbour",
    "A `.comp.yaml` file below the pipeline's folder is malformed. Clinker reads all of them for any "
    "pipeline that calls a composition, and stops at a bad one even if nothing uses it.",
    _call(files={"draft.comp.yaml": "_compose: {«¦name: draft»}\n"}),
)
INVALID_CALL = rejection(
    "invalid-call",
    "A call does not fit the composition's `_compose` block: it names a port, a parameter or a resource slot "
    "that is not declared there, or leaves out a required one.",
    _call("config: {«factr¦factor»: 3}", signature=_FACTOR),
    "E103",
    "E104",
)
PARAMETER_VALUE = trap(
    "parameter-value",
    "A parameter's value does not fit its declaration, and Clinker does not check. A value of another type "
    "becomes null; `enum` and `range` are not enforced.",
    _call("config: {factor: «30¦3»}", signature=_FACTOR),
)
PORT_COLUMNS = rejection(
    "port-columns",
    "The node that feeds an input port lacks a column of the port's `schema`, or has it with another type. "
    "Types must be the same, nullability included, unless one is `any`.",
    _call(port=_COLUMNS.replace("int", "«float¦int»")),
    "E102",
)
PORT_MISMATCH = trap(
    "port-mismatch",
    "An input port must declare exactly its caller's columns, in their order. With fewer, the dry run passes "
    "and the run fails with E314, or an aggregate in the body reads the *wrong* columns. Clinker's own "
    "hidden columns count too, so rows from a reshape, or that a transform has widened, never fit.",
    _call(port="«¦{name: id, type: string}, »{name: qty, type: int}"),
    "E314",
)
FAILING_BODY = trap(
    "failing-body",
    "Clinker's dry run accepts this composition, but its run fails. A body can hand back one stream, from a "
    "node that exists and is neither a route nor a cull. It cannot write files or read nodes that it lacks.",
    _call(output="«calculated¦calc»"),
).replace(stops_run=True)
EMPTY_BODY = rejection(
    "empty-body",
    "A composition that is called needs at least one node.",
    _call(body="« []¦\n  " + transform("calc", "rows", "emit twice = qty * 2") + "»"),
    "E111",
)
INVALID_RESOURCE = rejection(
    "invalid-resource",
    "A source in a composition reads a `resource` slot in place of a path. `_compose.resources_schema` "
    "declares the slot, and each call binds it to a readable file of `[catalog.resources]` in "
    "`clinker.toml`. A pipeline's own sources take no `resource`.",
    _call(
        "resources: {rates: «rats¦rates»}",
        signature="  resources_schema:\n    rates: {kind: file}\n",
        files={"clinker.toml": '[catalog.resources.rates]\nkind = "file"\npath = "orders.csv"\n'},
    ),
    "E103",
)
SCOPED_VARIABLE = rejection(
    "scoped-variable",
    "`scoped_vars` asks for a variable that no transform of the caller declares, or declares with another "
    "type.",
    _call(signature="«  scoped_vars:\n    pipeline: {rate: {type: float}}\n¦»"),
    "E174",
)
