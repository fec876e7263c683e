"""Channels and groups."""

from clinker_engine.diagnostics.code import SAMPLE_PIPELINE, CodeExample, rejection, trap
from clinker_engine.diagnostics.examples import sink, transform

_PIPELINE = SAMPLE_PIPELINE.replace("{name: sample}", "{name: sample, vars: {rate: {type: int, default: 2}}}")
_WORKSPACE = {
    "clinker.toml": '[catalog.pipelines]\norders = "pipeline.yaml"\n[catalog.channels]\nacme = "acme"\n',
    "acme/channel.cfg.yaml": "channel: {name: acme, targets: [orders]}\nlabels: {plan: gold}\n",
    "acme/orders.yaml": "channel: {target: orders}\n",
}


class LayerExample(CodeExample):
    """The file `name` of a workspace in which the channel `acme` runs `orders` → `calc` → `out`."""

    name: str = "acme/orders.yaml"

    def folder(self, *, good: bool) -> dict[str, str]:
        return {**super().folder(good=good), **_WORKSPACE, self.name: self.shown(good=good)}

    def _pipeline(self, shown: str) -> str:
        return (
            f"{_PIPELINE}  {transform('calc', 'orders', 'emit due = qty * $vars.rate')}\n  {sink('calc')}\n"
        )


def _overlay(text: str) -> LayerExample:
    return LayerExample("channel: {target: orders}\n" + text)


def _selector(match: str) -> LayerExample:
    text = f"group:\n  name: gold\n  targets: {{pipelines: [orders]}}\n  match: {match}"
    return LayerExample(text, name="group/gold.group.yaml")


INVALID_CHANNEL = rejection(
    "invalid-channel",
    "The files of a channel or a group do not fit `clinker.toml`, or each other. The catalog lists the "
    "pipeline, each composition that it calls and the channel's folder. The manifest has the catalog's id as "
    "its `name`, and each of its `targets` has exactly one overlay. A target is an id, not a path.",
    LayerExample("channel:\n  target: «pipeline.yaml¦orders»"),
    "E123",
)
INVALID_OP = rejection(
    "invalid-op",
    "An op cannot be applied to the nodes as they are by then. The ops of groups come first, and then the "
    "overlay's, which may name only nodes of the pipeline itself. Its CXL may import only modules that the "
    "pipeline imports.",
    _overlay("overrides:\n  - op: bypass\n    target: «clac¦calc»"),
    "E114",
    "E123",
    "E203",
)
INVALID_PATCH = rejection(
    "invalid-patch",
    "A patch does not fit the source that it changes. It names a source, a column or a record that is not "
    "there, adds one that is, or suits another format.",
    _overlay("sources:\n  orders:\n    schema:\n      «cupon¦coupon»: {type: string}"),
    "E114",
    "E123",
    *(f"E{number}" for number in range(230, 246)),
)
INVALID_OVERRIDE = rejection(
    "invalid-override",
    "A layer sets a parameter, a variable or a resource that it cannot. The name is unknown, the type "
    "differs, or a lower layer has `fixed` it. Clinker checks a value even where a higher layer replaces it.",
    _overlay("vars:\n  static:\n    rate: {type: «float¦int», default: 3}"),
    *("E103", "E113", "E114", "E116", "E117", "E118", "E123"),
)
INVALID_SELECTOR = rejection(
    "invalid-selector",
    "A group's `match` is one CXL condition that reads only labels. Each channel that runs one of its "
    "targets must have every label that it names, even behind an `or` that is already true.",
    _selector('«paln¦plan» == "gold"'),
)
UNUSED_LAYER = trap(
    "unused-layer",
    "Clinker passes over this file in silence. A group is a `*.group.yaml` below the group root, with a name "
    "of its own and a selector that some channel meets. An overlay is a `*.yaml` directly in a folder that "
    "`[catalog.channels]` lists.",
    _selector('plan == "«Gold¦gold»"'),
)
IGNORED_OVERRIDE = trap(
    "ignored-override",
    "Clinker accepts this value and never uses it. The pipeline does not declare the variable, or this is "
    "the path of a replaced source or sink, which keeps the pipeline's files.",
    _overlay("vars:\n  static:\n    «rates¦rate»: {type: int, default: 3}"),
)
ADDED_ENDPOINT = trap(
    "added-source-or-sink",
    "A source or a sink that an op adds passes the dry run, but fails every real one. Clinker opens files "
    "before it applies ops. Put the node in the pipeline; a tenant can `remove` a sink.",
    _overlay(
        "overrides:\n  - op: «add¦replace\n    target: out»\n    node:\n      type: sink\n"
        "      name: «copy¦out»\n      input: calc\n"
        "      config: {name: «copy¦out», type: csv, path: «copy¦out».csv}"
    ),
)
