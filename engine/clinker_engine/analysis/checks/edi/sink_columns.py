"""The columns that reach an EDI sink, held to those that it writes."""

from collections.abc import Iterator

from clinker_engine.analysis.checks.options.common import sound
from clinker_engine.analysis.checks.sink_columns import passing_columns
from clinker_engine.analysis.graph import Graph, PipelineGraph
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.config.edits import append_item, flow, make_fixes, set_key
from clinker_engine.config.model.nodes import SinkNode
from clinker_engine.config.tree import Place, YamlSeq
from clinker_engine.diagnostics.codes import edi as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic, Fix, Related
from clinker_engine.formats.edi.columns import element_name, is_writable
from clinker_engine.formats.registry import FORMATS, Edi
from clinker_engine.text.wording import an, listed

# What becomes of the rows without each of these columns.
_NEEDED = {
    "seg_id": "no segment has a tag",
    "tag": "the run fails at the first row",
    "value": "every field is written empty",
}
# The columns that say of what type a message is, each with the option that stands in for it.
_TYPE_OPTIONS = {"set_type": "set_type", "msg_type": "message_type"}


def check_edi_columns(graph: PipelineGraph) -> Iterator[Problem]:
    for sink in graph.of(SinkNode):
        config = sink.model.config
        edi, is_known = FORMATS[config.type].edi, sink.incoming.complete and not sink.incoming.open
        if edi and is_known and config.yaml.complete and not config.broken:
            declared, others = _written(sink, graph)
            yield from _unwritable(sink, edi, declared, others or ())
            if others is not None:
                yield from _missing(sink, edi, {*declared, *others})


def _written(sink: Node[SinkNode], graph: Graph) -> tuple[dict[str, Place | None], list[str] | None]:
    """The declared columns that a sink writes, each with where it is named; then the others, if known."""
    config, root = sink.model.config, graph.stream_into(sink).root
    emitted = root.program.checked.emits if root and root.kind == "transform" and root.program else ()
    if config.include_unmapped or (config.mapping is None and not emitted):
        names = list(sink.incoming)
    else:
        names = list(emitted) if config.mapping is None else []
    left_out = {*config.exclude, *(name for pair in config.mapped for name in pair)}
    declared: dict[str, Place | None] = {}
    for name in names:
        if name not in left_out and name in sink.incoming:
            origin = graph.by_name.get(sink.incoming[name].origin)
            declared[name] = origin.definitions.get(name) if origin else None
    declared |= {name: name.place for name, _ in config.mapped if name.known}
    passing = passing_columns(sink, graph) if config.include_unmapped else set()
    return declared, None if passing is None else sorted(passing - left_out - declared.keys())


def _unwritable(
    sink: Node[SinkNode], edi: Edi, declared: dict[str, Place | None], others: list[str] | tuple[()]
) -> Iterator[Problem]:
    config = sink.model.config
    if not (unknown := [name for name in [*declared, *others] if not is_writable(name, edi)]):
        return
    is_one = len(unknown) == 1
    message = (
        f"{an(config.type)} file has no place for {listed(unknown, 'or')}, so `{sink.name}` fails at its "
        f"first row; `exclude` {'it' if is_one else 'them'}, or use a name such as "
        f"`{element_name(edi.letter, 1)}`"
    )
    first, *rest = [place for name in unknown if (place := declared.get(name))] or [sink.model.input.place]
    related = tuple(Related[Place](place, "this column too") for place in rest)
    is_mapped = any(name in unknown for name, _ in config.mapped)
    fixes = () if is_mapped else _exclusion(sink, unknown)
    yield Diagnostic(codes.EDI_SINK_COLUMNS, first, message, fixes=fixes, related=related)


def _exclusion(sink: Node[SinkNode], names: list[str]) -> tuple[Fix[Place], ...]:
    config = sink.model.config
    if not config.has("exclude"):
        edits = set_key(config.yaml, "exclude", flow(list(names)))
    elif isinstance(listing := config.yaml.get("exclude"), YamlSeq) and len(names) == 1:
        edits = append_item(listing, flow(names[0]))
    else:
        return ()
    return make_fixes(f"Exclude {listed(names)} in `{sink.name}`", edits)


def _missing(sink: Node[SinkNode], edi: Edi, written: set[str]) -> Iterator[Problem]:
    config = sink.model.config
    options = config.options or FORMATS[config.type].sink_options()
    for name in edi.leading_columns:
        option = _TYPE_OPTIONS.get(name, "")
        if name in written or not sound(config, "options"):
            continue
        if name in _NEEDED:
            message = f"no column `{name}` reaches this sink, so {_NEEDED[name]}; emit one, or use `mapping`"
        elif getattr(options, option, "") is None:
            message = f"no column `{name}` reaches this sink, so the run fails; give `{option}` in `options`"
        else:
            continue
        yield Diagnostic(codes.EDI_SINK_COLUMNS, sink.model.input.place, message)
