"""The `$doc` sections that a source has, and who reads them. Clinker loads some only for their readers."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.node import Expression, Node
from clinker_engine.config.model.base import Text
from clinker_engine.config.model.formats import EDI_ELEMENTS, HL7_FIELDS, Hl7Reading, X12Reading
from clinker_engine.config.model.nodes import CompositionNode, EnvelopeNode, SinkNode, SourceNode
from clinker_engine.config.model.source import SourceConfig
from clinker_engine.cxl import syntax
from clinker_engine.formats.options import ReadOptions

# Of the positional fields of an EDI header, so many are listed.
MOST_POSITIONS = 999
# The CXL of other nodes sees only what is loaded for one of these.
COUNTED_READERS = frozenset({"transform", "aggregate", "route", "combine"})


def sections_of(config: SourceConfig) -> dict[str, dict[str, str]]:
    """The type of each field of each section: those declared, and those that an EDI format supplies."""
    declared = config.envelope.sections if config.envelope else {}
    sections = {str(name): _types(section.fields) for name, section in declared.items()}
    options, supplied = config.options, dict[str, dict[str, str]]()
    if isinstance(options, X12Reading):
        elements = _positions("e", options.max_elements or EDI_ELEMENTS)
        for name, own in (
            ("functional_group", options.group_section),
            ("transaction_set", options.set_section),
        ):
            supplied[str(own.name) if own else name] = _types(own.fields) if own else elements
    elif isinstance(options, Hl7Reading):
        supplied = dict.fromkeys(
            ("batch", "transaction_set"), _positions("f", options.max_fields or HL7_FIELDS)
        )
    return sections | {name: sections.get(name, {}) | fields for name, fields in supplied.items()}


def _types(fields: Mapping[Text, str]) -> dict[str, str]:
    return {str(name): kind for name, kind in fields.items()}


def _positions(prefix: str, count: int) -> dict[str, str]:
    return {f"{prefix}{position:02}": "string" for position in range(1, min(count, MOST_POSITIONS) + 1)}


def doc_variables(expression: Expression) -> Iterator[syntax.Variable]:
    """Its reads of `$doc.section.field`."""
    for variable in expression.checked.variables_read:
        if variable.namespace == "doc" and len(variable.path) > 1:
            yield variable


def may_read_sections(node: Node[Any]) -> bool:
    """Whether its CXL names `$doc`, or it calls a composition."""
    reads = (read for one in node.expressions if "doc" in one.text for read in one.checked.variables_read)
    return node.body is not None or any(read.namespace == "doc" for read in reads)


def is_indexed(variable: syntax.Variable, expression: Expression) -> bool:
    parent = expression.checked.parents.get(variable)
    return isinstance(parent, syntax.Subscript) and parent.receiver is variable


def with_called(node: Node[Any]) -> Iterator[Node[Any]]:
    """A node, and those in the compositions that it calls, at any depth, each once."""
    yield node
    bodies = [node.body] if node.body else []
    for body in bodies:
        for inner in body.nodes:
            yield inner
            if inner.body and inner.body not in bodies:
                bodies.append(inner.body)


def made_sections(graph: Graph) -> set[str]:
    """The names of those that envelopes make. A source must declare one for a sink, though no file has it."""
    calling: list[Node[Any]] = [*graph.of(EnvelopeNode), *graph.of(CompositionNode)]
    nodes = (inner for node in calling for inner in with_called(node) if inner.kind == "envelope")
    return {name for node in nodes for name in (*node.model.config.header, *node.model.config.footer)}


def fields_read(source: Node[SourceNode], graph: Graph) -> dict[str, set[str]]:
    """The fields of each section that CXL reads or a sink writes, as Clinker counts them."""
    envelope = source.model.config.envelope
    declared = (
        {str(name): set(map(str, one.fields)) for name, one in envelope.sections.items()} if envelope else {}
    )
    read = defaultdict[str, set[str]](set)
    for node in (*graph.where(may_read_sections), *graph.of(SinkNode)) if declared else ():
        if source not in graph.stream_from(node).driving_sources:
            continue
        for inner in with_called(node):
            for expression in inner.expressions if inner.kind in COUNTED_READERS else ():
                for variable in doc_variables(expression):
                    section, field = (word.text for word in variable.path[:2])
                    read[section] |= (
                        declared.get(section, set()) if is_indexed(variable, expression) else {field}
                    )
        if isinstance(node.model, SinkNode) and node.model.config.reconstruct_envelope:
            framing = getattr(node.model.config.options, "envelope", None)
            for name in (framing.header_from_doc, framing.footer_from_doc) if framing else ():
                if declared.get(name):
                    read[name] |= declared[name]
    return dict(read)


def with_loaded_sections(read_options: ReadOptions, source: Node[SourceNode], graph: Graph) -> ReadOptions:
    """Leaves out what Clinker does not load: an unread section, and in JSON an unread field too."""
    if not (read_options.sections and read_options.traits.section_reader):
        return read_options
    read, loaded = fields_read(source, graph), []
    for section in read_options.sections:
        if section.name in read:
            is_whole = read_options.traits.markup
            fields = tuple(field for field in section.fields if is_whole or field.name in read[section.name])
            loaded.append(section._replace(fields=fields, unread=len(section.fields) - len(fields)))
    return read_options._replace(sections=tuple(loaded))
