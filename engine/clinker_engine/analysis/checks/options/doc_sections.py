"""The sections that a source declares around its records, and the `$doc` paths that read them."""

import re
from collections.abc import Collection, Iterator

from clinker_engine.analysis.checks.options.common import sound
from clinker_engine.analysis.doc_reads import (
    MOST_POSITIONS,
    doc_variables,
    may_read_sections,
    sections_of,
    with_called,
)
from clinker_engine.analysis.graph import PipelineGraph
from clinker_engine.analysis.node import Expression, Node, Problem
from clinker_engine.analysis.properties import Sources
from clinker_engine.analysis.schemas import schema_of
from clinker_engine.config.edits import removal, retyped
from clinker_engine.config.model.nodes import SourceNode
from clinker_engine.config.model.schema import MultiRecordSchema
from clinker_engine.config.model.transport import RestTransport
from clinker_engine.cxl.syntax import Variable, Word
from clinker_engine.diagnostics.codes import documents as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic, replacement
from clinker_engine.formats.registry import FORMATS
from clinker_engine.text.source import Span
from clinker_engine.text.wording import an, listed, nearest


def check_sections(node: Node[SourceNode]) -> Iterator[Problem]:
    config, format = node.model.config, FORMATS[node.model.config.type]
    if config.envelope is None or not sound(config, "type", "transport"):
        return
    at, fixes = config.key_at("envelope"), removal(config.yaml, "envelope")
    if isinstance(config.transport, RestTransport):
        yield Diagnostic(codes.INVALID_SECTION, at, "a REST source has no envelope", "E349", fixes)
    elif format.flat and isinstance(schema_of(node), tuple) and sound(config, "schema"):
        message = (
            "a file of one kind of record has no envelope; declare its header among the schema's `records`"
        )
        yield Diagnostic(codes.INVALID_SECTION, at, message, "E356", fixes)
    header = format.edi and format.edi.file_header
    for section in config.envelope.sections.values():
        extract, pointer = section.extract, section.extract.json_pointer
        if not sound(section, "extract"):
            continue
        if pointer and not pointer.startswith("/"):
            meant = "/" + pointer.removeprefix("$.")
            message = f"a JSON pointer starts with a slash: write `{meant}`"
            yield Diagnostic(
                codes.INVALID_SECTION, pointer.place, message, "E222", retyped(pointer.scalar, meant)
            )
        elif header and extract.segment != header:
            message = f"of {an(config.type)} file, only `segment: {header}` can be declared as a section"
            blamed = extract.segment.place if extract.segment else extract.place
            yield Diagnostic(codes.INVALID_SECTION, blamed, message, "E357")


def check_doc_paths(graph: PipelineGraph) -> Iterator[Problem]:
    for node in graph.where(may_read_sections):
        sources = graph.stream_from(node).driving_sources
        for expression in node.expressions:
            yield from map(expression.text.scalar.embed, _unknown_paths(expression, sources))
        for expression in (
            one for inner in with_called(node) if inner is not node for one in inner.expressions
        ):
            for fault in _unknown_paths(expression, sources):
                message = f"in the composition, {fault.message}"
                yield Diagnostic(fault.code, node.model.at("use"), message, fault.clinker_code)


def _unknown_paths(expression: Expression, sources: Sources) -> Iterator[Diagnostic[Span]]:
    for variable in doc_variables(expression) if expression.trusted else ():
        faults = (_path_fault(variable, source) for source in sources)
        if fault := next(filter(None, faults), None):
            yield fault


def _path_fault(variable: Variable, source: Node[SourceNode]) -> Diagnostic[Span] | None:
    config, (section, field, *_) = source.model.config, variable.path
    if not sound(config, "type", "envelope", "options", "transport") or not config.yaml.complete:
        return None
    if isinstance(config.transport, RestTransport):
        message = f"`{source.name}` is a REST source, which has no `$doc`"
        return None if config.envelope else Diagnostic(codes.UNKNOWN_DOC_PATH, variable.span, message, "E349")
    format = FORMATS[config.type]
    is_flat = format.flat and not isinstance(schema_of(source), MultiRecordSchema)
    if is_flat or (format.edi and format.edi.file_header is None):
        return None
    sections, clinker_code = sections_of(config), "E348" if format.edi else "E341"
    if section.text not in sections:
        return _did_you_mean(
            section, f"`{source.name}` has no section `{section.text}`", sections, clinker_code
        )
    if field.text not in sections[section.text] and not _is_far_position(field.text, sections[section.text]):
        message = f"the section `{section.text}` of `{source.name}` has no field `{field.text}`"
        return _did_you_mean(field, message, sections[section.text], clinker_code)
    return None


def _is_far_position(field: str, known: Collection[str]) -> bool:
    """Whether a field such as `e1200` lies beyond the positions that are listed, and so may exist."""
    return f"{field[:1]}{MOST_POSITIONS}" in known and bool(re.fullmatch(r".[0-9]{4,}", field))


def _did_you_mean(word: Word, message: str, known: Collection[str], clinker_code: str) -> Diagnostic[Span]:
    near = nearest(word.text, known)
    advice = (
        f"it has {listed(known, most=5)}" if known else "declare it under the source's `envelope.sections`"
    )
    fixes = (replacement(word.span, near),) if near else ()
    message += f"; did you mean `{near}`?" if near else f"; {advice}"
    return Diagnostic(codes.UNKNOWN_DOC_PATH, word.span, message, clinker_code, fixes)
