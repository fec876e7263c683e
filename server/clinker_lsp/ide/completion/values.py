"""Completion of values: the model's choices, and the names that a key's role asks for."""

from collections.abc import Iterable, Iterator
from typing import Any

from clinker_engine.analysis.folders import folder_of_key, pipeline_folder
from clinker_engine.analysis.graph import Analysis
from clinker_engine.analysis.node import Node
from clinker_engine.config.decode.shapes import Boolean, Choice, Keyed, String, keys_of
from clinker_engine.config.model.base import NameKind
from clinker_engine.config.yaml.styles import written
from clinker_engine.workspace.file_kinds import COMPOSITION_SUFFIX
from clinker_lsp.ide import descriptions
from clinker_lsp.ide.completion.expected import ExpectedValue
from clinker_lsp.ide.completion.layers import layer_names
from clinker_lsp.ide.completion.paths import file_names
from clinker_lsp.ide.completion.suggestion import Category, Suggestion, column_suggestion, literal
from clinker_lsp.ide.cursor import Cursor
from clinker_lsp.ide.names.fragments import node_at
from clinker_lsp.ide.names.occurrences import ID_TABLES, columns_named_in

# Only the text after the last separator is completed; the prefix before it stays.
_SEPARATORS = {NameKind.INPUT: ".", NameKind.FILE: "/", NameKind.OUTPUT_FILE: "/", NameKind.FOLDER: "/"}


def complete_value(cursor: Cursor, expected: ExpectedValue) -> tuple[str, Iterable[Suggestion]]:
    """The part of the value that is typed, and the suggestions for it."""
    assert cursor.document
    text = expected.scalar.text[: expected.scalar.offset(cursor.document.place(cursor.offset))]
    roles = [shape.role for shape in expected.shapes if isinstance(shape, String)]
    prefix = max((text.rfind(_SEPARATORS[role]) + 1 for role in roles if role in _SEPARATORS), default=0)
    return text[prefix:], (*values_for(cursor, expected, text[:prefix]), *_small_mappings(expected))


def values_for(cursor: Cursor, expected: ExpectedValue, prefix: str) -> Iterator[Suggestion]:
    for shape in expected.shapes:
        if isinstance(shape, Choice | Boolean):
            for value in shape.values if isinstance(shape, Choice) else ("true", "false"):
                is_default = expected.key is not None and value == str(expected.key.default).lower()
                yield Suggestion(
                    value,
                    Category.VALUE,
                    "default" * is_default,
                    descriptions.choice_doc(expected.key, value),
                )
        elif isinstance(shape, String):
            for one in names_for(cursor, expected, shape.role, prefix):
                is_whole = not (prefix or expected.scalar.style) and written(one.label) != one.label
                yield one.replace(snippet=literal(written(one.label))) if is_whole else one


def names_for(
    cursor: Cursor, expected: ExpectedValue, role: NameKind | None, prefix: str = ""
) -> Iterator[Suggestion]:
    """The names of kind `role`, except those already in the same list or mapping."""
    taken = expected.neighbours
    return (one for one in (_names(cursor, role, prefix) if role else ()) if one.label not in taken)


def _names(cursor: Cursor, role: NameKind, prefix: str) -> Iterator[Suggestion]:
    analysis = cursor.analysis
    node = node_at(analysis, cursor.offset)
    if role in ID_TABLES:
        yield from (
            Suggestion(str(one), Category.VALUE) for one in getattr(analysis.catalog, ID_TABLES[role])
        )
    if applied := analysis.applied:
        yield from layer_names(cursor, applied, role)
        if role is NameKind.NODE:
            return
        analysis, node = (
            (cursor.fragment.analysis, cursor.fragment.node) if cursor.fragment else (applied, None)
        )
    signature = node.body.signature if node and node.body else None
    match role:
        case NameKind.COLUMN:
            yield from map(column_suggestion, columns_named_in(node).values())
        case NameKind.NEW_COLUMN if node and node.kind == "sink":
            yield from map(column_suggestion, node.incoming.values())
        case NameKind.INPUT if prefix:
            producer = analysis.by_name.get(prefix[:-1])
            yield from (Suggestion(port, Category.PORT, "port") for port in _ports(producer))
        case NameKind.INPUT:
            for producer in _readable(analysis, node):
                if None in producer.ports:
                    yield Suggestion(producer.name, Category.NODE, producer.kind)
                for port in filter(None, producer.ports):
                    yield Suggestion(f"{producer.name}.{port}", Category.PORT, f"port of a {producer.kind}")
        case NameKind.NODE:
            yield from (
                Suggestion(one.name, Category.NODE, one.kind)
                for one in analysis.nodes
                if one.kind == "source"
            )
        case NameKind.NODE_NAME if (
            node and node.name and not cursor.analysis.span(node.model.name.place).touches(cursor.offset)
        ):
            yield Suggestion(node.name, Category.NODE, "this node's name")
        case NameKind.QUALIFIER if node and cursor.expected and not cursor.expected.is_key:
            yield from (Suggestion(str(edge.alias), Category.NODE, edge.node or "") for edge in node.inputs)
        case NameKind.CALLED_PORT if signature:
            yield from (Suggestion(str(name), Category.PORT, "port") for name in signature.inputs)
        case NameKind.ARGUMENT if signature:
            for name, parameter in signature.config_schema.items():
                yield Suggestion(
                    str(name), Category.VARIABLE, parameter.type, descriptions.variable_doc(parameter)
                )
        case NameKind.FILE if node and node.kind == "composition":
            yield from file_names(analysis, pipeline_folder(analysis), prefix, (COMPOSITION_SUFFIX,))
        case NameKind.FILE | NameKind.OUTPUT_FILE | NameKind.FOLDER:
            key = cursor.expected and cursor.expected.key
            start = folder_of_key(analysis, key.name if key else "", role)
            yield from file_names(analysis, start, prefix, () if role is NameKind.FOLDER else ("",))


def _readable(analysis: Analysis, reader: Node[Any] | None) -> list[Node[Any]]:
    """The nodes that can be read without a cycle: those above, nearest first, and then those below."""
    downstream = analysis.downstream(reader) if reader else set()
    own = analysis.nodes.index(reader) if reader else len(analysis.nodes)
    nearest_first = [*reversed(analysis.nodes[:own]), *analysis.nodes[own:]]
    return [
        node for node in nearest_first if node.name and node.name not in downstream and node.kind != "sink"
    ]


def _ports(node: Node[Any] | None) -> Iterable[str]:
    if node and node.body and node.body.signature:
        return map(str, node.body.signature.outputs)
    return filter(None, node.ports if node else ())


def _small_mappings(expected: ExpectedValue) -> Iterator[Suggestion]:
    """Suggests mappings with one required key, such as `{nullable: int}`, in place of a scalar."""
    for shape in expected.shapes:
        if isinstance(shape, Keyed) and not (shape.section.shorthand or expected.scalar.style):
            required = [key for key in keys_of(shape.section).values() if key.required]
            for key in required if len(required) == 1 else ():
                yield Suggestion(key.name, Category.KEY, doc=key.doc, snippet=f"{{{key.name}: $0}}")
