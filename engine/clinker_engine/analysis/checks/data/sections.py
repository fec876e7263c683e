"""Compares the `$doc` sections that a source declares with those in its files."""

from collections.abc import Iterator
from functools import lru_cache

from clinker_engine.analysis.checks.data.files import checked_read_options, found_files, heads_of
from clinker_engine.analysis.checks.data.issue import named, on_line, place_in
from clinker_engine.analysis.doc_reads import made_sections, with_loaded_sections
from clinker_engine.analysis.graph import PipelineGraph
from clinker_engine.analysis.node import Problem
from clinker_engine.config.model.formats import NestedSection, X12Reading
from clinker_engine.config.model.nodes import SourceNode
from clinker_engine.config.model.source import DocumentSection
from clinker_engine.config.tree import Place, YamlMap
from clinker_engine.diagnostics.codes.documents import EMPTY_SECTION, UNREADABLE_SECTION
from clinker_engine.diagnostics.diagnostic import Diagnostic, Related
from clinker_engine.formats.documents import Sections, xml_steps
from clinker_engine.formats.errors import BadSection, DataError
from clinker_engine.formats.options import Field, ReadOptions
from clinker_engine.formats.registry import load
from clinker_engine.formats.sampling import Head, sample_of
from clinker_engine.values.types import STRING


def check_section_contents(graph: PipelineGraph) -> Iterator[Problem]:
    for node in graph.of(SourceNode):
        envelope = node.model.config.envelope
        declared = checked_read_options(node) if envelope else None
        if not (envelope and declared and declared.traits.section_reader):
            continue
        options = with_loaded_sections(declared, node, graph)
        # Clinker loads no section of a file without rows.
        heads = [head for head in heads_of(node, graph) if sample_of(head, declared).rows]
        are_all = len(heads) == len(found_files(node, graph))
        written = {str(name): section for name, section in envelope.sections.items()}
        for section in options.sections if heads else ():
            alone = options._replace(sections=(section,))
            is_needed = are_all and section.name not in made_sections(graph)
            yield from _faults(written[section.name], heads, alone, is_needed=is_needed)


def _faults(
    written: DocumentSection, heads: list[Head], read_options: ReadOptions, *, is_needed: bool
) -> Iterator[Problem]:
    """Those of the one section in `read_options`. It `is_needed` if one of the `heads` should have it."""
    [section], is_xml = read_options.sections, read_options.traits.markup
    place = written.extract.xml_path if is_xml else written.extract.json_pointer
    if place is None or not place.known or _has_other_root(place, read_options):
        return
    found = [_read(head, read_options) for head in heads]
    for head, one in zip(heads, found, strict=True):
        if isinstance(one, BadSection):
            yield _unreadable(written, head, one)
            return
    if is_needed and all(one == {} for one in found):
        files = named(heads[0]) if len(heads) == 1 else "any file of this source"
        message = f"there is nothing here in {files}, so the fields of `{section.name}` are null"
        yield Diagnostic(EMPTY_SECTION, place.place, message)
    elif is_xml:
        yield from _bare_attributes(written, heads[0], read_options)


def _bare_attributes(written: DocumentSection, head: Head, read_options: ReadOptions) -> Iterator[Problem]:
    [section], prefix = read_options.sections, read_options.attribute_prefix
    names = [f"{lead}{name}" for name in written.fields for lead in ("", prefix)]
    probe = section._replace(fields=tuple(Field(name, STRING) for name in names))
    found = _read(head, read_options._replace(sections=(probe,)))
    filled = found.get(section.name, {}) if isinstance(found, dict) else {}
    for name in written.fields:
        if name not in filled and prefix + name in filled:
            message = (
                f"`{name}` is an attribute in {named(head)}, which Clinker calls `{prefix}{name}`, so this "
                "is always null"
            )
            yield Diagnostic(EMPTY_SECTION, name.place, message)


def check_header_sections(graph: PipelineGraph) -> Iterator[Problem]:
    """Those of EDI and multi-record files, which the reader of the rows meets on its way."""
    for node in graph.of(SourceNode):
        config = node.model.config
        sections: dict[str, DocumentSection | NestedSection] = {}
        sections.update(config.envelope.sections.items() if config.envelope else ())
        if isinstance(options := config.options, X12Reading):
            sections.update((one.name, one) for one in (options.group_section, options.set_section) if one)
        declared = checked_read_options(node) if sections else None
        for head in heads_of(node, graph) if declared else ():
            error = sample_of(head, declared).error
            if error and error.doc_field:
                yield _unreadable(sections[error.doc_field[0]], head, error)
                break


@lru_cache(maxsize=64)
def _read(head: Head, read_options: ReadOptions) -> Sections | BadSection | None:
    """None where the head does not tell: the file goes on, or is malformed, which is reported elsewhere."""
    try:
        sections: Sections = load(read_options.traits.section_reader)(head.stream(), read_options)
    except BadSection as error:
        return error.with_traceback(None)
    except DataError:
        return None
    return sections


def _has_other_root(xml_path: str, read_options: ReadOptions) -> bool:
    """That mistake shows without the file, and has been reported."""
    record_path = read_options.traits.markup and read_options.record_path
    return bool(record_path and xml_steps(record_path)[0] != xml_steps(xml_path)[0])


def _unreadable(section: DocumentSection | NestedSection, head: Head, error: DataError) -> Problem:
    fields = section.yaml.get("fields")
    kind = fields.get(error.doc_field[1]) if error.doc_field and isinstance(fields, YamlMap) else None
    message = f"{error.message}, on {on_line(head, error.line)}; Clinker stops there, even under `continue`"
    related = (Related[Place](place_in(head, error.line), "here in the file"),) if error.line else ()
    return Diagnostic(
        UNREADABLE_SECTION, kind.place if kind else section.at("extract"), message, related=related
    )
