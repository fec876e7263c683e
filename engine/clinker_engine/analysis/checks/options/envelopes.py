"""What an envelope node is told to do, and Clinker then leaves undone."""

from collections.abc import Iterator
from typing import Any

from clinker_engine.analysis.doc_reads import doc_variables, with_called
from clinker_engine.analysis.graph import Graph, PipelineGraph
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.config.model.nodes import EnvelopeNode
from clinker_engine.cxl.syntax import is_name
from clinker_engine.diagnostics.codes.cxl import CXL_SYNTAX
from clinker_engine.diagnostics.codes.documents import UNWRITTEN_SECTION
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.formats.registry import FORMATS


def check_field_names(node: Node[EnvelopeNode]) -> Iterator[Problem]:
    config = node.model.config
    for fields in (*config.header.values(), *config.footer.values()):
        for name in fields:
            if name.known and not is_name(name):
                message = f"Clinker writes `emit {name} = ...` for this field, so it must be a name in CXL"
                yield Diagnostic(CXL_SYNTAX, name.place, message, "E202")


def check_made_sections(graph: PipelineGraph) -> Iterator[Problem]:
    for node in graph.of(EnvelopeNode):
        config = node.model.config
        used = _sections_used_below(node, graph) if config.header or config.footer else None
        for name in config.footer:
            if name in config.header:
                message = f"the `header` makes a section `{name}` too, which replaces this one whole"
                yield Diagnostic(UNWRITTEN_SECTION, name.place, message)
        for name in dict.fromkeys([*config.header, *config.footer]):
            if used is not None and name not in used:
                message = (
                    f"no sink below writes the section `{name}`, and no CXL reads it; "
                    "name it in one of the sink's `..._from_doc` options"
                )
                yield Diagnostic(UNWRITTEN_SECTION, name.place, message)
        yield from _header_input(node, graph)


def _sections_used_below(envelope: Node[EnvelopeNode], graph: Graph) -> set[str] | None:
    """The names that CXL or a sink's options mention. None while the nodes below are unfinished."""
    below = [graph.by_name[name] for name in graph.downstream(envelope) - {envelope.name}]
    used: set[str] = set()
    for node in (inner for outer in below for inner in with_called(outer)):
        if node.kind == "unknown" or node.model.broken or not all(one.trusted for one in node.expressions):
            return None
        used.update(variable.path[0].text for one in node.expressions for variable in doc_variables(one))
        if node.kind == "sink" and (options := node.model.config.options):
            used.update(options.texts())
    return used if any(node.kind == "sink" for node in below) else None


def _header_input(node: Node[EnvelopeNode], graph: Graph) -> Iterator[Problem]:
    header = node.model.header
    producers: list[Node[Any]] = [graph.by_name[edge.node] for edge in node.inputs if edge.node]
    if header is None or len(producers) < 2:
        return
    body, given = map(graph.stream_from, producers)
    if not (body.complete and given.complete) or body.has_made_sections or given.has_made_sections:
        return
    # In an EDI file, one row may have other inner sections than the next.
    is_own = all(
        one in body.driving_sources and not FORMATS[one.model.config.type].edi
        for one in given.driving_sources
    )
    if is_own and not (body.sections_lost_by or given.sections_lost_by):
        message = (
            f"a `header` row hands over its document's sections, never its columns, so `{header}` changes "
            "nothing; make the section in `config.header`"
        )
        yield Diagnostic(UNWRITTEN_SECTION, header.place, message)
