"""Completion of the names that a manifest, an overlay or a group takes from its pipeline and the catalog."""

from collections.abc import Iterator

from clinker_engine.analysis.analyse import analyse
from clinker_engine.analysis.graph import Analysis
from clinker_engine.config.model.base import NameKind
from clinker_engine.config.model.layers import Layer
from clinker_engine.config.model.nodes import SourceNode
from clinker_lsp.ide import descriptions
from clinker_lsp.ide.completion.suggestion import Category, Suggestion
from clinker_lsp.ide.cursor import Cursor
from clinker_lsp.ide.names.layer_names import calls_in, scope_of
from clinker_lsp.ide.names.occurrences import declared_variables


def layer_names(cursor: Cursor, applied: Analysis, role: NameKind) -> Iterator[Suggestion]:
    calls = [(call, call.body.signature) for _, call in calls_in(applied) if call.body]
    match role:
        case NameKind.NODE:
            # Only a group may name a node that an op has added.
            added = applied.nodes if cursor.typed.kind == "group" else ()
            nodes = {
                node.name: node for node in (*analyse(applied.source, applied.workspace.copy()).nodes, *added)
            }
            yield from (Suggestion(name, Category.NODE, node.kind) for name, node in nodes.items())
        case NameKind.READER:
            yield from (
                Suggestion(f"{one.name}.input", Category.NODE, one.kind)
                for one in applied.nodes
                if one.inputs
            )
        case NameKind.PATCHED_SOURCE:
            yield from (Suggestion(one.name, Category.NODE, "source") for one in applied.of(SourceNode))
            for call in applied.nodes:
                for one in call.body.of(SourceNode) if call.body else ():
                    yield Suggestion(f"{call.name}.{one.name}", Category.NODE, "source")
        case NameKind.CALL_ARGUMENT:
            for call, signature in calls:
                for name, parameter in signature.config_schema.items() if signature else ():
                    yield Suggestion(
                        f"{call.name}.{name}",
                        Category.VARIABLE,
                        parameter.type,
                        descriptions.variable_doc(parameter),
                    )
        case NameKind.CALL_SLOT:
            for call, signature in calls:
                for name in signature.resources_schema if signature else ():
                    yield Suggestion(f"{call.name}.{name}", Category.FILE, "resource slot")
        case NameKind.OVERRIDDEN_VARIABLE:
            yield from _variables(cursor, applied)


def _variables(cursor: Cursor, applied: Analysis) -> Iterator[Suggestion]:
    fragment = cursor.fragment
    if fragment and fragment.written and fragment.document and isinstance(fragment.document.model, Layer):
        scope = scope_of(fragment.document.model, fragment.written)
        for one in declared_variables(applied):
            if one.key == f"{scope}.{one.name}":
                yield Suggestion(
                    str(one.name), Category.VARIABLE, str(one.type), descriptions.variable_doc(one.section)
                )
