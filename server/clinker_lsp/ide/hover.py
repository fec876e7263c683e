"""Hover text for the name, expression or key under the cursor."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from clinker_engine.analysis.columns import Column
from clinker_engine.analysis.graph import Analysis
from clinker_engine.analysis.node import Node
from clinker_engine.analysis.project_config import Resource
from clinker_engine.config.decode.shapes import Choice
from clinker_engine.config.model.base import NameKind
from clinker_engine.cxl import syntax
from clinker_engine.cxl.builtins.base import Builtin
from clinker_engine.cxl.parser.lexer import tokens
from clinker_engine.cxl.scope import BUILTIN_VARIABLES, NAMESPACES
from clinker_engine.cxl.semantic_model import Checked, Member, Module
from clinker_engine.text import markdown
from clinker_engine.text.source import Span
from clinker_engine.text.wording import shortened
from clinker_engine.values.types import ANY, UNKNOWN
from clinker_engine.workspace.spelling import relative_name
from clinker_lsp.ide import descriptions
from clinker_lsp.ide.completion.expected import expected_at
from clinker_lsp.ide.descriptions import paragraphs, typed
from clinker_lsp.ide.names.cxl_occurrences import columns_read_by
from clinker_lsp.ide.names.fragments import Fragment, fragment_at
from clinker_lsp.ide.names.layer_names import calls_in
from clinker_lsp.ide.names.occurrences import declared_variables, occurrence_at
from clinker_lsp.ide.names.symbols import Occurrence, SymbolKind


class Hover(NamedTuple):
    span: Span
    markdown: str


def hover_at(analysis: Analysis, offset: int) -> Hover | None:
    occurrence = occurrence_at(analysis, offset)
    if occurrence and (text := _of_occurrence(occurrence)):
        return Hover(occurrence.span, text)
    fragment = fragment_at(analysis, offset)
    if fragment and fragment.checked:
        return _of_cxl(fragment, fragment.checked, fragment.offset(offset))
    return _of_yaml(analysis, offset)


def _of_occurrence(occurrence: Occurrence) -> str:
    symbol, meaning = occurrence.symbol, occurrence.meaning
    match meaning:
        case Column():
            return paragraphs(typed(meaning.name, meaning.type), _origin(occurrence, meaning))
        case Node() if symbol.kind is SymbolKind.QUALIFIER:
            read = next((edge.reference for edge in meaning.inputs if edge.alias == symbol.name), None)
            columns = descriptions.columns_doc(columns_read_by(meaning, symbol.name))
            return paragraphs(
                read and f"{markdown.code(symbol.name)}: the input {markdown.code(read)}", columns
            )
        case Node() if symbol.kind is SymbolKind.PORT:
            heading = (
                f"{markdown.code(symbol.name)}: a port of the {meaning.kind} {markdown.code(meaning.name)}"
            )
            return paragraphs(heading, descriptions.columns_doc(meaning.outgoing))
        case Node():
            return descriptions.node_doc(meaning)
        case Builtin():
            receiver = f"{meaning.receiver.type}." if meaning.receiver else ""
            return paragraphs(
                markdown.block(receiver + meaning.signature, "cxl"), descriptions.builtin_doc(meaning)
            )
        case Member():
            return paragraphs(
                markdown.block(descriptions.member_signature(meaning), "cxl"),
                descriptions.member_doc(meaning),
            )
        case Module():
            members = "\n".join(map(descriptions.member_signature, meaning.members.values()))
            return paragraphs(
                f"{markdown.code(meaning.name)}: module", members and markdown.block(members, "cxl")
            )
    if symbol.kind is SymbolKind.ID:
        return _of_id(occurrence)
    if symbol.kind is SymbolKind.LOCAL:
        return typed(symbol.name, meaning or ANY)
    if symbol.kind is SymbolKind.BUILTIN:
        known = BUILTIN_VARIABLES.get(symbol.name)
        return paragraphs(typed(f"${symbol.name}", meaning or ANY), known.doc if known else NAMESPACES["doc"])
    return _of_variable(occurrence) if symbol.kind is SymbolKind.VARIABLE else ""


def _origin(occurrence: Occurrence, column: Column) -> str:
    producer = occurrence.fragment.analysis.by_name.get(column.origin)
    if producer is None:
        return ""
    verb = {"source": "Read by", "port": "Brought by"}.get(producer.kind, "Made by")
    inner = f", in its node {markdown.code(str(occurrence.symbol.owner))}" if producer.body else ""
    return f"{verb} the {producer.kind} {markdown.code(producer.name)}{inner}."


def _of_variable(occurrence: Occurrence) -> str:
    symbol, fragment = occurrence.symbol, occurrence.fragment
    key = f"{symbol.owner}.{symbol.name}"
    home = fragment.node.body if fragment.node and fragment.node.body else fragment.analysis
    given = f"config.{fragment.node.name}.{symbol.name}" if fragment.node and fragment.node.body else key
    if fragment.role is NameKind.CALL_ARGUMENT:
        bodies = (call.body for _, call in calls_in(home) if call.body)
        home, given = next(one for one in bodies if one.source.path == symbol.file), f"config.{fragment.text}"
    for declared in declared_variables(home):
        if declared.key == key:
            about, values = descriptions.variable_doc(declared.section), _values(fragment.analysis, given)
            return paragraphs(typed(f"${key}", declared.type), *values, about, NAMESPACES[str(symbol.owner)])
    return ""


def _values(analysis: Analysis, key: str) -> Iterator[str]:
    """The value that the tenant's layers give a variable or a parameter; for `$source`, one a source."""
    tenant, (scope, _, name) = analysis.tenant, key.partition(".")
    for one, settings in tenant.settings.items() if tenant else ():
        if tenant and (
            one == key or (scope == "source" and one.startswith("source.") and one.endswith(f".{name}"))
        ):
            last = settings[-1]
            whose = f"For {markdown.code(tenant.channel)}" if tenant.channel else "Here"
            value = markdown.code(shortened(" ".join(last.value.place.text.split()), 60))
            layer = f"the {last.layer.kind} {markdown.code(last.layer.source.name)}"
            yield f"{whose} it is {value}, {'fixed' if last.fixed else 'set'} by {layer}."


def _of_id(occurrence: Occurrence) -> str:
    catalog, symbol = occurrence.fragment.analysis.catalog, occurrence.symbol
    entry = getattr(catalog, str(symbol.owner))[symbol.name]
    path = relative_name(entry.path if isinstance(entry, Resource) else entry, catalog.root or Path())
    return f"{markdown.code(symbol.name)} in `[catalog.{symbol.owner}]`: {markdown.code(path)}"


def _of_cxl(fragment: Fragment, checked: Checked, offset: int) -> Hover | None:
    """The type of the innermost expression, and what its keyword does."""
    token = next((one for one in tokens(fragment.text) if one.span.start <= offset < one.span.end), None)
    if token is None or token.type in ("COMMENT", "NEWLINE"):
        return None
    node = syntax.path_to(checked.program, offset)[-1]
    about = descriptions.KEYWORDS.get("emit each" if isinstance(node, syntax.EmitEach) else token.type)
    if isinstance(node, syntax.Variable | syntax.WindowCall):
        about = NAMESPACES.get(node.namespace if isinstance(node, syntax.Variable) else "window")
    if isinstance(node, syntax.Expr) and (kind := checked.types.get(node, UNKNOWN)) != UNKNOWN:
        text = shortened(" ".join(node.span.of(fragment.text).split()), 60)
        return Hover(fragment.span(node.span), paragraphs(typed(text, kind), about))
    return Hover(fragment.span(token.span), about) if about else None


def _of_yaml(analysis: Analysis, offset: int) -> Hover | None:
    expected = analysis.document and expected_at(analysis.document, offset)
    if not (expected and expected.key):
        return None
    span = analysis.span(expected.scalar.place)
    if expected.is_key:
        return Hover(
            span, paragraphs(descriptions.key_heading(expected.key), descriptions.key_doc(expected.key))
        )
    if any(isinstance(shape, Choice) and expected.scalar.text in shape.values for shape in expected.shapes):
        return Hover(span, descriptions.choice_doc(expected.key, expected.scalar.text))
    return None
