"""Who reads a source's `$doc` sections. Clinker loads a JSON or XML section only for its readers."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.node import Expression, Node
from clinker_engine.config.model.nodes import SinkNode, SourceNode
from clinker_engine.cxl import syntax
from clinker_engine.formats.options import ReadOptions

# The CXL of other nodes sees only what is loaded for one of these.
COUNTED_READERS = frozenset({"transform", "aggregate", "route", "combine"})


def doc_variables(expression: Expression) -> Iterator[syntax.Variable]:
    """Its reads of `$doc.section.field`."""
    for variable in expression.checked.variables_read:
        if variable.namespace == "doc" and len(variable.path) > 1:
            yield variable


def with_called(node: Node[Any]) -> Iterator[Node[Any]]:
    """A node, and those in the compositions that it calls, at any depth, each once."""
    yield node
    bodies = [node.body] if node.body else []
    for body in bodies:
        for inner in body.nodes:
            yield inner
            if inner.body and inner.body not in bodies:
                bodies.append(inner.body)


def fields_read(source: Node[SourceNode], graph: Graph) -> dict[str, set[str]]:
    """The fields of each section that CXL reads or a sink writes, as Clinker counts them."""
    envelope = source.model.config.envelope
    declared = (
        {str(name): set(map(str, one.fields)) for name, one in envelope.sections.items()} if envelope else {}
    )
    read = defaultdict[str, set[str]](set)
    for node in graph.nodes if declared else ():
        if source not in graph.stream_from(node).driving_sources:
            continue
        for inner in with_called(node):
            for expression in inner.expressions if inner.kind in COUNTED_READERS else ():
                indexed = {
                    part.receiver for part in expression.checked.nodes if isinstance(part, syntax.Subscript)
                }
                for variable in doc_variables(expression):
                    section, field = (word.text for word in variable.path[:2])
                    read[section] |= declared.get(section, set()) if variable in indexed else {field}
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
