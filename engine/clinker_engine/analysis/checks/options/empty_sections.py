"""`$doc` sections that Clinker accepts, and then leaves empty or cannot load, whatever the files hold."""

from collections.abc import Iterator
from typing import Any

from clinker_engine.analysis.checks.options.common import sound
from clinker_engine.analysis.doc_reads import (
    COUNTED_READERS,
    doc_variables,
    fields_read,
    is_indexed,
    made_sections,
    may_read_sections,
    sections_of,
)
from clinker_engine.analysis.graph import Graph, PipelineGraph
from clinker_engine.analysis.node import Expression, Node, Problem
from clinker_engine.analysis.schemas import schema_of
from clinker_engine.config.edits import retyped
from clinker_engine.config.model.base import Text
from clinker_engine.config.model.nodes import SourceNode
from clinker_engine.config.model.schema import MultiRecordSchema
from clinker_engine.config.model.source import DocumentSection
from clinker_engine.cxl.syntax import Variable
from clinker_engine.diagnostics.codes.documents import EMPTY_SECTION, UNREADABLE_SECTION
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.formats.documents import json_keys, xml_steps
from clinker_engine.formats.registry import FORMATS
from clinker_engine.text.wording import listed, nearest


def check_section_places(graph: PipelineGraph) -> Iterator[Problem]:
    for node in graph.of(SourceNode):
        config, schema = node.model.config, schema_of(node)
        if not (config.envelope and sound(config, "type", "envelope", "options", "schema", "transport")):
            continue
        if FORMATS[config.type].nested:
            read = fields_read(node, graph)
            loaded = {name: one for name, one in config.envelope.sections.items() if name in read}
            yield from _nested_faults(node, loaded, made_sections(graph))
        elif isinstance(schema, MultiRecordSchema) and schema.records and not schema.broken:
            for name, section in config.envelope.sections.items():
                faults = _record_faults(section, schema)
                yield from (
                    one for one in faults if one.code is not EMPTY_SECTION or name not in made_sections(graph)
                )


def _nested_faults(
    node: Node[SourceNode], sections: dict[Text, DocumentSection], made: set[str]
) -> Iterator[Problem]:
    config = node.model.config
    is_xml = FORMATS[config.type].markup
    key, steps_of = ("xml_path", xml_steps) if is_xml else ("json_pointer", json_keys)
    places = {
        name: place for name, one in sections.items() if (place := getattr(one.extract, key)) is not None
    }
    for name in sections:
        if name not in places:
            yield _wrong_extract(sections[name], key)
    record_path = getattr(config.options, "record_path", None)
    root = xml_steps(record_path)[0] if is_xml and record_path and record_path.known else ""
    for place in (place for name, place in places.items() if place.known and name not in made):
        steps = steps_of(place)
        above = (name for name, other in places.items() if _is_inside(steps, steps_of(other)))
        if root and steps[0] != root:
            is_misspelt = len(steps) > 1 and nearest(steps[0], [root])
            meant = "/".join(["", root, *(steps[1:] if is_misspelt else steps)])
            message = f"an `xml_path` starts at the root, `{root}`, so this finds nothing; write `{meant}`"
            yield Diagnostic(EMPTY_SECTION, place.place, message, fixes=retyped(place.scalar, meant))
        elif outer := next(above, None):
            message = (
                f"Clinker finds no section inside another, and this lies in `{outer}`; its fields are null"
            )
            yield Diagnostic(EMPTY_SECTION, place.place, message)


def _is_inside(steps: tuple[str, ...], outer: tuple[str, ...]) -> bool:
    return len(outer) < len(steps) and steps[: len(outer)] == outer


def _wrong_extract(section: DocumentSection, key: str) -> Problem:
    message = f"Clinker's run fails on this; in this source a section is found by `{key}`"
    return Diagnostic(UNREADABLE_SECTION, section.extract.place, message)


def _record_faults(section: DocumentSection, schema: MultiRecordSchema) -> Iterator[Problem]:
    tag, records = section.extract.record_type, schema.records or ()
    if tag is None:
        yield _wrong_extract(section, "record_type")
        return
    record = next((one for one in records if one.tag.strip() == tag), None)
    if record is None and tag.known:
        meant = next((one.tag for one in records if one.id == tag), None)
        advice = f"write `{meant}`" if meant else f"the tags are {listed([one.tag for one in records])}"
        message = f"Clinker's run fails, as `record_type` takes a record's `tag`; {advice}"
        yield Diagnostic(
            UNREADABLE_SECTION, tag.place, message, fixes=retyped(tag.scalar, meant) if meant else ()
        )
    elif record and any(trailer.record == record.id for trailer in schema.structure or ()):
        message = (
            f"as a section, the trailer `{record.id}` is hidden from the check of its count, "
            "which then fails; only a header before the rows can be a section"
        )
        yield Diagnostic(UNREADABLE_SECTION, tag.place, message)
    elif record:
        columns = [column.name for column in record.columns]
        for field in section.fields:
            if field not in columns:
                message = f"the record `{record.id}` has no column `{field}`, so this field is always null"
                yield Diagnostic(EMPTY_SECTION, field.place, f"{message}; it has {listed(columns, most=5)}")


def check_null_doc_reads(graph: PipelineGraph) -> Iterator[Problem]:
    for node in graph.where(may_read_sections):
        for expression in node.expressions:
            for variable in doc_variables(expression) if expression.trusted else ():
                if reason := _why_null(variable, expression, node, graph):
                    message = f"this is always null: {reason}"
                    yield expression.text.scalar.embed(Diagnostic(EMPTY_SECTION, variable.span, message))


def _why_null(variable: Variable, expression: Expression, node: Node[Any], graph: Graph) -> str | None:
    stream, (section, field, *_) = graph.stream_into(node), (word.text for word in variable.path)
    if stream.has_made_sections or not stream.complete or node.kind == "reshape":
        return None
    configs = [source.model.config for source in stream.driving_sources]
    if not all(sound(config, "type", "envelope", "schema") for config in configs):
        return None
    if all(
        FORMATS[one.model.config.type].flat and isinstance(schema_of(one), tuple)
        for one in stream.driving_sources
    ):
        return (
            "a file of one kind of record has no sections"
            if not any(one.envelope for one in configs)
            else None
        )
    # An undeclared field is reported as such.
    if not all(field in sections_of(config).get(section, ()) for config in configs):
        return None
    if lost_by := stream.sections_lost_by:
        return (
            f"the rows of the {lost_by.kind} `{lost_by.name}` are in no document; emit it as a column before"
        )
    if is_indexed(variable, expression):
        return "a field holds one value, even where the file has an array or an object, so it has no items"
    if node.kind not in COUNTED_READERS and not any(
        _is_loaded(section, field, one, graph) for one in stream.driving_sources
    ):
        return (
            "Clinker loads only what a transform, a route, an aggregate or a combine reads, "
            f"and no {node.kind} counts; emit it as a column before"
        )
    return None


def _is_loaded(section: str, field: str, source: Node[SourceNode], graph: Graph) -> bool:
    format, read = FORMATS[source.model.config.type], fields_read(source, graph)
    return not format.nested or (section in read and (format.markup or field in read[section]))
