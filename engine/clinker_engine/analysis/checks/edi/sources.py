"""The columns and `$doc` fields that an EDI source declares, held to those that its format has."""

import re
from collections.abc import Collection, Iterator

from clinker_engine.analysis.checks.options.common import in_schema, sound
from clinker_engine.analysis.doc_reads import made_sections
from clinker_engine.analysis.graph import PipelineGraph
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.analysis.schemas import schema_of
from clinker_engine.config.edits import make_fixes, retyped, set_key
from clinker_engine.config.model.base import Text
from clinker_engine.config.model.formats import X12Reading
from clinker_engine.config.model.nodes import SourceNode
from clinker_engine.config.model.schema import ColumnConfig
from clinker_engine.config.model.source import SourceConfig
from clinker_engine.diagnostics.codes import edi as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.formats.edi.columns import MOST_COLUMNS, element_name, element_position, generated_columns
from clinker_engine.formats.edi.headers import ISA_WIDTHS, swift_block
from clinker_engine.formats.registry import FORMATS, Edi
from clinker_engine.text.wording import listed, nearest


def check_elements(node: Node[SourceNode]) -> Iterator[Problem]:
    config, schema = node.model.config, schema_of(node)
    edi = FORMATS[config.type].edi
    if not (edi and isinstance(schema, tuple) and sound(config, "type", "options") and config.yaml.complete):
        return
    if len(known := generated_columns(config)) > MOST_COLUMNS:
        return
    for column in schema:
        key = column.source_name or column.name
        if key.known and key not in known and sound(column, "name", "source_name"):
            yield in_schema(node, _unknown_column(column, known, edi))


def _unknown_column(column: ColumnConfig, known: Collection[str], edi: Edi) -> Problem:
    key = column.source_name or column.name
    position, meant = element_position(key, edi.letter), _meant(key, edi.letter)
    parts = [name for name in known if name.startswith(f"{meant}_")]
    if meant not in known:
        meant = None if position or parts else nearest(key, edi.leading_columns)
    if meant:
        advice = f"the file's name for it is `{meant}`"
    elif parts:
        advice = f"`split_fields` replaces it by {listed(parts, most=4)}"
    elif position:
        advice = f"it is past `{edi.limit_key}`"
    elif re.fullmatch(r"f[0-9]+_[rc][0-9].*", key):
        advice = "`split_fields` makes no such part"
    else:
        numbered = f", then `{element_name(edi.letter, 1)}` and so on" if edi.letter else ""
        advice = f"a row has {listed(edi.leading_columns)}{numbered}; name one as its `source_name`"
    effect = "it is always null" if column.nullable or column.type_name == "any" else "every row fails"
    fixes = retyped(key.scalar, meant) if meant and column.source_name else ()
    if meant and not column.source_name:
        # CXL may read it by its present name.
        fixes = make_fixes(f"Set `source_name: {meant}`", set_key(column.yaml, "source_name", meant, "name"))
    return Diagnostic(
        codes.UNKNOWN_ELEMENT, key.place, f"no row has `{key}`, so {effect}; {advice}", fixes=fixes
    )


def _meant(name: str, letter: str) -> str | None:
    """The numbered name for one such as `e7` or `isa13`."""
    found = re.fullmatch(r"(?:[A-Za-z]{1,3}|[A-Za-z][A-Za-z0-9]{1,2}(?=[0-9]{2}$))[-_]?([0-9]{1,2})", name)
    return element_name(letter, int(found[1])) if found and letter and int(found[1]) else None


def check_section_fields(graph: PipelineGraph) -> Iterator[Problem]:
    for node in graph.of(SourceNode):
        config = node.model.config
        if (edi := FORMATS[config.type].edi) and sound(config, "type", "options", "envelope"):
            yield from _section_faults(config, edi, made_sections(graph))


def _section_faults(config: SourceConfig, edi: Edi, made: set[str]) -> Iterator[Problem]:
    for section in config.envelope.sections.values() if config.envelope else ():
        segment = section.extract.segment
        is_known = sound(section, "extract") and (segment is None or segment.known)
        if edi.file_header is None and is_known and not swift_block(segment):
            message = "a section is `segment:` 1, 2, 3 or 5; with any other the run fails"
            yield Diagnostic(codes.UNKNOWN_ELEMENT, (segment or section.extract).place, message)
    for field, tag in _declared_fields(config, edi, made):
        if field.known and (advice := _why_unfilled(field, tag, edi)):
            yield Diagnostic(codes.UNKNOWN_ELEMENT, field.place, f"`{field}` is always null: {advice}")


def _declared_fields(config: SourceConfig, edi: Edi, made: set[str]) -> Iterator[tuple[Text, str | None]]:
    """Each field with the tag of its segment, but for the sections that an envelope has `made`."""
    for name, section in config.envelope.sections.items() if config.envelope else ():
        yield from ((field, edi.file_header) for field in section.fields if name not in made)
    if isinstance(options := config.options, X12Reading):
        for tag, inner in (("GS", options.group_section), ("ST", options.set_section)):
            yield from ((field, tag) for field in (inner.fields if inner else ()))


def _why_unfilled(field: str, tag: str | None, edi: Edi) -> str | None:
    if tag is None:
        return None if field == "body" else "a block has the one field `body`, which holds all its text"
    position = element_position(field, edi.letter)
    if position and field == element_name(edi.letter, position):
        return (
            f"`ISA` has {len(ISA_WIDTHS)} elements" if tag == "ISA" and position > len(ISA_WIDTHS) else None
        )
    meant = _meant(field, edi.letter) if tag != "FHS" or position else None
    example = f"write `{meant}`" if meant else f"`{element_name(edi.letter, 1)}` and so on"
    return f"the fields of `{tag}` go by position; {example}"
