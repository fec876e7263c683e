"""Text columns that hold numbers or bools, in a spelling that only CXL can convert."""

from collections.abc import Iterator
from functools import lru_cache

from clinker_engine.analysis.checks.data.contents import blame, is_relied_on
from clinker_engine.analysis.checks.data.files import checked_read_options, heads_of
from clinker_engine.analysis.graph import PipelineGraph
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.config.edits import Data, Edits, add_node, make_fixes
from clinker_engine.config.model.nodes import SourceNode
from clinker_engine.config.tree import YamlMap, YamlSeq
from clinker_engine.cxl.syntax import KEYWORDS
from clinker_engine.diagnostics.codes.guesses import UNCONVERTED_TEXT
from clinker_engine.diagnostics.diagnostic import Diagnostic, Edit
from clinker_engine.formats.coercion import shown
from clinker_engine.formats.options import Field, ReadOptions
from clinker_engine.formats.sampling import Head, sample_of
from clinker_engine.formats.spellings import SPELLINGS
from clinker_engine.text.source import Span
from clinker_engine.text.wording import numbered
from clinker_engine.values.types import Kind


def check_unconverted(graph: PipelineGraph) -> Iterator[Problem]:
    for node in graph.of(SourceNode):
        read_options = checked_read_options(node)
        if not (read_options and read_options.traits.delimited) or read_options.positional:
            continue
        for head in heads_of(node, graph)[:1]:
            for name, (cell, ways) in _conversions(head, read_options).items():
                if is_relied_on(name, node, graph):
                    continue
                held = f"{' or '.join(ways)}, as in {shown(cell)}"
                message = f"`{name}` is text, but holds {held}; CXL can convert it"
                fixes = tuple(
                    fix
                    for way, cxl in ways.items()
                    for fix in make_fixes(
                        f"Convert `{name}` from {way}", _transform(name, cxl, node, graph), manual=True
                    )
                )
                yield Diagnostic(UNCONVERTED_TEXT, blame(node, name, "type"), message, fixes=fixes)


@lru_cache(maxsize=256)
def _conversions(head: Head, read_options: ReadOptions) -> dict[str, tuple[str, dict[str, str]]]:
    """For each such column, a cell that shows it, and the CXL for each spelling that it may have."""
    found: dict[str, tuple[str, dict[str, str]]] = {}
    for field in filter(_is_plain_text, read_options.fields):
        texts = dict.fromkeys(sample_of(head, read_options).cells(field.key))
        guard = f'if {field.name} == "" then null else ' if "" in texts else ""
        given = list(filter(None, texts))
        for one in SPELLINGS:
            if (cell := one.example_in(given)) and one.covers(given):
                _, ways = found.setdefault(field.name, (cell, {}))
                ways[one.name] = guard + field.name + one.calls
    return found


def _is_plain_text(field: Field) -> bool:
    is_name = field.name.isascii() and field.name.isidentifier() and field.name not in KEYWORDS
    return field.type.kind is Kind.STRING and not field.multiple and is_name


def _transform(column: str, cxl: str, source: Node[SourceNode], graph: PipelineGraph) -> Edits:
    """Puts a transform between a source and the nodes that read it."""
    tree = graph.document and graph.document.tree
    nodes = tree.get("nodes") if isinstance(tree, YamlMap) else None
    if not isinstance(nodes, YamlSeq):
        return ()
    name = next(one for one in numbered(f"convert_{column}") if one not in graph.by_name)
    config: Data = {"cxl": f"emit {column} = {cxl}"}
    node: dict[str, Data] = {"type": "transform", "name": name, "input": source.name, "config": config}
    readers = [edge.reference.scalar for _, edge in graph.readers[source.name]]
    edits = [one.edits(Edit(Span(0, len(one.text)), name)) for one in readers]
    added = add_node(nodes, node, source.model.yaml)
    return (*added, *(edit for each in edits for edit in each)) if added and all(edits) else ()
