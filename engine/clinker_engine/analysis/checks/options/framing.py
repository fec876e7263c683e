"""Sinks that write documents: an EDI envelope, or a header and a footer from `$doc`."""

from collections.abc import Iterator

from clinker_engine.analysis.checks.options.common import key_and_value, sound, unwanted_key
from clinker_engine.analysis.doc_reads import made_sections
from clinker_engine.analysis.graph import Graph, PipelineGraph
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.analysis.wording import did_you_mean
from clinker_engine.config.edits import make_fixes, set_key
from clinker_engine.config.model.formats import FramedWriting, Framing
from clinker_engine.config.model.nodes import SinkNode, SourceNode
from clinker_engine.diagnostics.codes import documents as codes
from clinker_engine.diagnostics.codes.options import INERT_SETTING
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.formats.documents import RAW_ELEMENTS
from clinker_engine.formats.paths import is_per_file
from clinker_engine.formats.registry import FORMATS
from clinker_engine.text.wording import an

# The headers whose sections also hold all their elements, for an EDI sink to copy.
_KEPT_RAW = ("ISA", "UNB")


def check_framing(graph: PipelineGraph) -> Iterator[Problem]:
    for sink in graph.of(SinkNode):
        config = sink.model.config
        is_parted = config.split is not None or is_per_file(config.path)
        if (
            FORMATS[config.type].edi
            and not is_parted
            and config.path.known
            and graph.stream_into(sink).several_documents
        ):
            message = (
                f"{an(config.type)} file holds one document, but several can arrive here; join them first "
                "with an envelope of `strategy: concat`, or put `{source_file}` in the path"
            )
            yield Diagnostic(codes.SEVERAL_INTO_ONE, sink.model.input.place, message, "E355")
        framing = config.options.envelope if isinstance(config.options, FramedWriting) else None
        if not config.reconstruct_envelope:
            if (
                framing
                and framing.yaml.entries
                and config.options
                and not config.broken
                and config.yaml.complete
            ):
                message = "without `reconstruct_envelope: true`, Clinker writes no header or footer"
                fixes = make_fixes(
                    "Add `reconstruct_envelope: true`", set_key(config.yaml, "reconstruct_envelope", "true")
                )
                yield Diagnostic(INERT_SETTING, config.options.key_at("envelope"), message, fixes=fixes)
        elif obstacle := "an output of several files" if is_parted else _obstacle(sink, graph):
            message = f"`reconstruct_envelope` cannot go with {obstacle}"
            yield Diagnostic(
                codes.INVALID_FRAMING, key_and_value(config, "reconstruct_envelope"), message, "E347"
            )
        elif framing and not framing.broken:
            yield from _sections(framing, sink, graph)
            yield from _unwritten(framing, sink, graph)


def _unwritten(framing: Framing, sink: Node[SinkNode], graph: Graph) -> Iterator[Problem]:
    """Frames that Clinker accepts, and then does not write as they are meant."""
    config, stream = sink.model.config, graph.stream_into(sink)
    format = FORMATS[config.type]
    is_json = format.nested and not format.markup
    if framing.yaml.entries and (lost_by := stream.sections_lost_by):
        message = (
            f"Clinker frames only rows that come from a file, and those of the {lost_by.kind} "
            f"`{lost_by.name}` do not, even after `concat`; "
            + ("its run fails" if is_json else "it writes no header or footer")
        )
        yield Diagnostic(codes.UNWRITTEN_SECTION, key_and_value(config, "reconstruct_envelope"), message)
    elif not format.positional:
        sources = (source.model.config for source in stream.driving_sources)
        with_raw = {
            name
            for one in sources
            for name, section in (one.envelope.sections.items() if one.envelope else ())
            if section.extract.segment in _KEPT_RAW
        }
        for name in (framing.header_from_doc, framing.footer_from_doc):
            if name is not None and name in with_raw and name not in made_sections(graph):
                harm = "which it writes too" if is_json else f"on which {an(config.type)} sink fails"
                message = (
                    f"Clinker adds the list `{RAW_ELEMENTS}` to `{name}`, {harm}; "
                    f"make `{name}` anew in an envelope's `header`"
                )
                yield Diagnostic(codes.UNWRITTEN_SECTION, name.place, message)


def _obstacle(sink: Node[SinkNode], graph: Graph) -> str | None:
    for source in graph.of(SourceNode):
        if source.model.config.dlq_granularity == "document":
            return f"the `dlq_granularity: document` of `{source.name}`"
        if source.model.config.correlation_key:
            return f"the `correlation_key` of `{source.name}`"
    if node := graph.stream_into(sink).documents_lost_by:
        return (
            f"the {node.kind} `{node.name}`, whose rows belong to no document; "
            "put an envelope of `strategy: concat` after it"
        )
    return None


def _sections(framing: Framing, sink: Node[SinkNode], graph: Graph) -> Iterator[Problem]:
    sources = [source.model.config for source in graph.stream_into(sink).known_sources]
    if sources and all(sound(config, "envelope") for config in sources):
        known = [name for config in sources if config.envelope for name in config.envelope.sections]
        for name in (framing.header_from_doc, framing.footer_from_doc):
            if name is not None and name not in known:
                message = f"no source of this sink declares a section `{name}`"
                yield did_you_mean(codes.INVALID_FRAMING, name, message, known, "E346")
    key = "footer_record_count_field"
    if framing.has(key) and (framing.footer_from_doc is None or FORMATS[sink.model.config.type].positional):
        message = "a fixed-width footer has no place for a count"
        if framing.footer_from_doc is None:
            message = "the count goes into a footer, so it needs `footer_from_doc`"
        yield unwanted_key(codes.INVALID_FRAMING, framing, key, message, "E346")
