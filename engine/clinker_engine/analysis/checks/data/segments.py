"""EDI files that Clinker misreads, or whose documents are too many for a sink."""

import re
from collections.abc import Iterator

from clinker_engine.analysis.checks.data.files import checked_read_options, found_files, heads_of
from clinker_engine.analysis.checks.data.issue import STOPS, DataIssue, named, on_line
from clinker_engine.analysis.checks.data.known_values import drops_rows
from clinker_engine.analysis.graph import PipelineGraph
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.config.model.nodes import SinkNode, SourceNode
from clinker_engine.diagnostics.codes import data as codes
from clinker_engine.diagnostics.codes.edi import SECOND_MESSAGE
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.formats.errors import NotInEncoding, TooWide
from clinker_engine.formats.options import ReadOptions
from clinker_engine.formats.paths import is_per_file
from clinker_engine.formats.registry import FORMATS
from clinker_engine.formats.sampling import Head, sample_of
from clinker_engine.text.wording import an, visible


def whole_file_cause(head: Head, read_options: ReadOptions) -> DataIssue | None:
    """A fault of an EDI file that an option or a conversion mends."""
    edi, error = read_options.traits.edi, sample_of(head, read_options).error
    if (
        edi
        and edi.file_header == "FHS"
        and re.match(rb"(MSH|BHS|FHS)[^\r\n]*\n[A-Z][A-Z0-9]{2}\W", head.data)
    ):
        message = (
            f"the lines of {named(head)} end in LF, but only CR ends an HL7 segment, so Clinker reads them "
            "as one; convert the line ends to CR or CR LF"
        )
        return DataIssue(codes.MALFORMED_DATA, message, 1)
    if not (edi and isinstance(error, NotInEncoding | TooWide)):
        return None
    message = f"on {on_line(head, error.line)}, {visible(error.message)}; {STOPS}"
    if isinstance(error, TooWide):
        issue = DataIssue(codes.MALFORMED_DATA, message, error.line, key=edi.limit_key)
        return issue.setting(edi.limit_key, str(error.count))
    if hasattr(read_options.traits.source_options, "encoding"):
        message += "; for Latin-1, write `encoding: iso-8859-1`"
        return DataIssue(codes.DATA_ENCODING, message, error.line).setting("encoding", "iso-8859-1")
    return DataIssue(codes.DATA_ENCODING, message, error.line)


def check_one_message(graph: PipelineGraph) -> Iterator[Problem]:
    for sink in graph.of(SinkNode):
        config = sink.model.config
        if not (FORMATS[config.type].edi and config.path.known) or graph.stream_into(sink).several_documents:
            continue
        source = _unfiltered_source(sink, graph)
        read_options = source and checked_read_options(source)
        if not (source and read_options):
            continue
        samples = {head: sample_of(head, read_options) for head in heads_of(source, graph)}
        frames = {
            head: {document.frame for rows in sample.rows for document in rows.raw.documents}
            for head, sample in samples.items()
        }
        advice = "join them first with an envelope of `strategy: concat`"
        if several := next((head for head, own in frames.items() if len(own) > 1), None):
            cause = f"{named(several)} has several messages"
        elif not is_per_file(config.path) and sum(bool(sample.rows) for sample in samples.values()) > 1:
            cause = f"`{source.name}` reads {len(found_files(source, graph))} files"
            advice += ", or put `{source_file}` in the path"
        else:
            continue
        message = f"{cause}, but {an(config.type)} file holds one document, so the run fails; {advice}"
        yield Diagnostic(SECOND_MESSAGE, sink.model.input.place, message)


def _unfiltered_source(sink: Node[SinkNode], graph: PipelineGraph) -> Node[SourceNode] | None:
    """The source all of whose rows reach a sink, each in its own document."""
    above = graph.producers(sink)
    while len(above) == 1 and above[0].kind != "source" and not drops_rows(above[0]):
        above = graph.producers(above[0])
    source = above[0] if len(above) == 1 and above[0].kind == "source" else None
    return source if source and source.model.config.dlq_granularity != "document" else None
