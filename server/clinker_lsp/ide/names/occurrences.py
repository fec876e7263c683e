"""Which symbols a text names. YAML's go by the model's roles, and CXL's by the checker's references."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from clinker_engine.analysis.columns import UNKNOWN_COLUMNS, Column, Columns
from clinker_engine.analysis.edges import split
from clinker_engine.analysis.graph import Analysis
from clinker_engine.analysis.node import Node
from clinker_engine.analysis.variables import Declared, constants, declares, shared
from clinker_engine.config.model.base import Role
from clinker_engine.config.model.nodes import TransformNode
from clinker_engine.text.source import Span
from clinker_engine.workspace.files import absolute
from clinker_lsp.ide.names.cxl_occurrences import cxl_mentions
from clinker_lsp.ide.names.fragments import Passage, passage_at
from clinker_lsp.ide.names.symbols import Kind, Mention, Symbol, column_symbol, port_symbol


def mention_at(analysis: Analysis, offset: int) -> Mention | None:
    passage = passage_at(analysis, offset)
    if passage is None:
        return None
    inner = passage.offset(offset)
    touched = (mention for mention in mentions(passage) if mention.inner.touches(inner))
    return max(touched, key=lambda mention: mention.inner.start, default=None)


def mentions(passage: Passage) -> Iterator[Mention]:
    """A name that stands for nothing is left out."""
    if checked := passage.checked:
        yield from cxl_mentions(passage, checked)
    elif passage.written and passage.written.known:
        yield from _yaml_mentions(passage)


def columns_named_in(node: Node[Any] | None) -> Columns:
    """The columns that a node's keys can name."""
    if node is None:
        return UNKNOWN_COLUMNS
    if node.driver is not None:
        return UNKNOWN_COLUMNS.adding(*(one for edge in node.inputs[::-1] for one in edge.columns.values()))
    return node.incoming if node.inputs else node.outgoing


def declared_variables(analysis: Analysis) -> Iterator[Declared]:
    if signature := analysis.signature:
        yield from (Declared(f"config.{name}", name, one) for name, one in signature.config_schema.items())
        yield from shared(signature)
    elif analysis.pipeline:
        yield from constants(analysis.pipeline)
    for node in analysis.of(TransformNode):
        yield from declares(node.model.config.declares)


def _yaml_mentions(passage: Passage) -> Iterator[Mention]:
    analysis, node, name = passage.analysis, passage.node, str(passage.text)
    here, body = analysis.source.path, node.body if node else None

    def whole(symbol: Symbol, meaning: Any = None, *, defines: bool = False) -> Mention:
        return Mention(passage, Span(0, len(name)), symbol, defines, meaning)

    match passage.role:
        case Role.NODE_NAME if node and name == node.name:
            yield whole(Symbol(Kind.NODE, name, here), node, defines=passage.written is node.model.name)
        case Role.INPUT | Role.NODE:
            yield from _reference(passage)
        case Role.PORT if node:
            yield whole(Symbol(Kind.PORT, name, here, node.name), node, defines=True)
        case Role.PORT:
            yield whole(Symbol(Kind.NODE, name, here), analysis.by_name.get(name), defines=True)
        case Role.OUTPUT_PORT:
            yield whole(Symbol(Kind.PORT, name, here), defines=True)
        case Role.CALLED_PORT if body and name in body.by_name:
            yield whole(Symbol(Kind.NODE, name, body.source.path), body.by_name[name])
        case Role.ARGUMENT if body:
            yield whole(Symbol(Kind.VARIABLE, name, body.source.path, "config"))
        case Role.QUALIFIER if node:
            defines = any(key is passage.written for key in node.model.input)
            yield whole(Symbol(Kind.QUALIFIER, name, here, node.name), node, defines=defines)
            if defines and node.model.config.match == "collect" and name in node.definitions:
                yield whole(Symbol(Kind.COLUMN, name, here, node.name), node.outgoing[name], defines=True)
        case Role.NEW_COLUMN if node is None:
            yield whole(Symbol(Kind.COLUMN, name, here), defines=True)
        case Role.NEW_COLUMN | Role.COLUMN if column := _column(passage):
            defines = passage.role is Role.NEW_COLUMN and node is not None and not node.inputs
            yield whole(column_symbol(analysis, column), column, defines=defines)
        case Role.VARIABLE:
            for declared in declared_variables(analysis):
                if declared.name is passage.written:
                    yield whole(Symbol(Kind.VARIABLE, name, here, split(declared.key)[0]), defines=True)
        case Role.FILE | Role.OUTPUT_FILE if path := _file(passage):
            yield whole(Symbol(Kind.FILE, path.name, path))


def _reference(passage: Passage) -> Iterator[Mention]:
    analysis = passage.analysis
    name, port = split(passage.text)
    if node := analysis.by_name.get(name):
        yield Mention(
            passage, Span(0, len(name)), Symbol(Kind.NODE, name, analysis.source.path), meaning=node
        )
        if symbol := port_symbol(analysis, node, port):
            yield Mention(passage, Span(len(name) + 1, len(passage.text)), symbol, meaning=node)


def _column(passage: Passage) -> Column | None:
    node = passage.node
    # A sink's schema describes the file, so a name that `mapping` gives is not the column's.
    describes_file = node and node.kind == "sink" and passage.role is Role.NEW_COLUMN
    if (
        node
        and describes_file
        and any(new == passage.text and new is not old for new, old in node.model.config.mapped)
    ):
        return None
    return columns_named_in(node).get(passage.text)


def _file(passage: Passage) -> Path | None:
    if passage.node and passage.node.body:
        return passage.node.body.source.path
    here = passage.analysis.source.path
    return absolute(passage.text, here.parent) if here and "\0" not in passage.text else None
