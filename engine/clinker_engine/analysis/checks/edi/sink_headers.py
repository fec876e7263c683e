"""The headers that an EDI sink is given in `options`, or told to copy from `$doc`."""

from collections.abc import Iterator, Sequence

from clinker_engine.analysis.checks.options.common import inert_key
from clinker_engine.analysis.doc_reads import made_sections, sections_of
from clinker_engine.analysis.graph import Graph, PipelineGraph
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.analysis.wording import did_you_mean
from clinker_engine.config.decode.shapes import keys_of
from clinker_engine.config.edits import make_fixes
from clinker_engine.config.model import formats
from clinker_engine.config.model.base import Text
from clinker_engine.config.model.nodes import CompositionNode, EnvelopeNode, SinkNode
from clinker_engine.diagnostics.codes import edi as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic, Edit
from clinker_engine.formats.edi.headers import (
    ISA_WIDTHS,
    SYNTAX_LEVELS,
    Hl7Delimiters,
    control_references,
    level_encoding,
)
from clinker_engine.formats.registry import FORMATS
from clinker_engine.text.source import Span
from clinker_engine.text.wording import counted, listed

_FROM_DOC = "_from_doc"
_GS_ELEMENTS = 8
# The elements of `ISA` that are filled up with spaces; and its control number, which takes zeros.
_SPACED, _CONTROL_NUMBER = (2, 4, 6, 8), 13


def _options(sink: Node[SinkNode]) -> formats.FormatOptions | None:
    """Those of an EDI sink that has no mistake."""
    config, format = sink.model.config, FORMATS[sink.model.config.type]
    is_sound = format.edi and config.yaml.complete and not config.broken
    return (config.options or format.sink_options()) if is_sound else None


def check_given_headers(sink: Node[SinkNode]) -> Iterator[Problem]:
    options, config = _options(sink), sink.model.config
    if isinstance(options, formats.X12Writing | formats.EdifactWriting):
        needed = []
        if options.interchange is None and options.interchange_from_doc is None:
            needed.append("`interchange` or `interchange_from_doc`")
        if isinstance(options, formats.X12Writing) and options.group_header is None:
            needed.append("`group_header`")
        if needed:
            message = f"the run fails at the first row, since `options` must give {', and '.join(needed)}"
            at = config.key_at("options") if config.options else config.at("type")
            yield Diagnostic(codes.EDI_HEADER, at, message)
    if isinstance(options, formats.X12Writing):
        yield from _x12_headers(options)
    elif isinstance(options, formats.EdifactWriting) and options.interchange is not None:
        first = next(iter(options.interchange), None)
        if first is None or (first.known and not level_encoding(first.partition(":")[0])):
            message = f"the run fails unless `UNB` begins with {listed(SYNTAX_LEVELS, 'or')}, as in `UNOC:3`"
            yield Diagnostic(codes.EDI_HEADER, first.place if first else options.at("interchange"), message)
        elif not control_references(options.interchange):
            message = (
                "`UNB` needs a control reference as its fifth element; without one `UNZ` has none either"
            )
            yield Diagnostic(codes.EDI_HEADER, options.at("interchange"), message)
    elif isinstance(options, formats.Hl7Writing):
        for key in ("file_header", "batch_header"):
            first = next(iter(getattr(options, key) or ()), None)
            if first is not None and first.known and not _lists_delimiters(first):
                marks = "".join(Hl7Delimiters()[1:])
                message = (
                    f"a header's first field lists four delimiters, or the file cannot be read: `'{marks}'`"
                )
                yield Diagnostic(codes.EDI_HEADER, first.place, message)


def _lists_delimiters(text: str) -> bool:
    return len(text) == len({mark for mark in text if mark != "|" and not mark.isalnum()}) == 4


def _x12_headers(options: formats.X12Writing) -> Iterator[Problem]:
    for key, tag, count in (("interchange", "ISA", len(ISA_WIDTHS)), ("group_header", "GS", _GS_ELEMENTS)):
        given: Sequence[Text] | None = getattr(options, key)
        if given is not None and len(given) != count:
            message = f"`{tag}` needs {count} elements after its tag, but Clinker writes these {len(given)}"
            yield Diagnostic(codes.EDI_HEADER, options.at(key), message)
        # A copied header brings its own delimiters.
        for text in given or () if options.interchange is not None else ():
            if marks := [mark for mark in "*~" if mark in text]:
                yield Diagnostic(codes.EDI_HEADER, text.place, f"the run fails: `{marks[0]}` is a delimiter")
    if options.interchange and len(options.interchange) == len(ISA_WIDTHS):
        for position, (text, width) in enumerate(zip(options.interchange, ISA_WIDTHS, strict=True), 1):
            if text.known and text.isascii() and len(text) != width:
                yield _wrong_width(text, position, width)


def _wrong_width(text: Text, position: int, width: int) -> Problem:
    message = (
        f"`ISA{position:02}` must have {counted(width, 'character')}, not {len(text)}; Clinker does not pad "
        "or cut it, so the file cannot be read back"
    )
    padded = (
        text.ljust(width) if position in _SPACED else text.zfill(width) if position == _CONTROL_NUMBER else ""
    )
    edits = text.scalar.edits(Edit(Span(0, len(text)), padded)) if len(padded) == width else ()
    return Diagnostic(codes.EDI_HEADER, text.place, message, fixes=make_fixes(f"Pad it to {width}", edits))


def check_copied_headers(graph: PipelineGraph) -> Iterator[Problem]:
    for sink in graph.of(SinkNode):
        options = _options(sink)
        for key in keys_of(type(options)) if options else ():
            name, literal = getattr(options, key), key.removesuffix(_FROM_DOC)
            if options is None or key == literal or name is None or not name.known:
                continue
            if getattr(options, literal) is not None:
                yield inert_key(options, key, f"`{literal}` is given too, and Clinker writes that")
            else:
                yield from _copied(name, sink, graph)


def _copied(name: Text, sink: Node[SinkNode], graph: Graph) -> Iterator[Problem]:
    stream, edi = graph.stream_into(sink), FORMATS[sink.model.config.type].edi
    sources = [source.model.config for source in stream.driving_sources]
    envelopes, made = [node.model for node in graph.of(EnvelopeNode)], sorted(made_sections(graph))
    is_hidden = graph.of(CompositionNode) or any(one.header or one.config.broken for one in envelopes)
    if not (edi and stream.complete) or is_hidden or name in made or any(one.broken for one in sources):
        return
    found = [(config, fields) for config in sources if (fields := sections_of(config).get(name)) is not None]
    first = f"{edi.letter}01"
    if not found:
        known = [*(section for config in sources for section in sections_of(config)), *made]
        message = f"no source of this sink has a section `{name}`, so the run fails at the first row"
        yield did_you_mean(codes.EDI_HEADER, name, message, known)
    elif (lost := stream.documents_lost_by) and lost.kind == "aggregate":
        message = f"the rows of the aggregate `{lost.name}` have no `$doc`, so the run fails at the first"
        yield Diagnostic(codes.EDI_HEADER, name.place, message)
    elif edi.file_header == "FHS" and all(first not in fields for _, fields in found):
        message = (
            f"only the declared fields of `{name}` are copied, and without `{first}`, the delimiters, the "
            "file cannot be read back; declare every field that it should keep"
        )
        yield Diagnostic(codes.EDI_HEADER, name.place, message)
