"""The columns that a schema declares."""

from collections.abc import Iterable
from typing import Any

from clinker_engine.analysis.columns import Column
from clinker_engine.analysis.folders import other_starts
from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.analysis.wording import did_you_mean_file
from clinker_engine.config.document import Document, read_document
from clinker_engine.config.edits import retyped
from clinker_engine.config.model import schema as declared
from clinker_engine.config.model.base import Text
from clinker_engine.config.model.schema import InlineSchema, MultiRecordSchema, Schema
from clinker_engine.diagnostics.codes.columns import UNUSABLE_SCHEMA
from clinker_engine.diagnostics.diagnostic import relayed
from clinker_engine.values.types import ARRAY, BY_NAME, UNKNOWN, Type, unify
from clinker_engine.workspace.files import Unreadable
from clinker_engine.workspace.paths import absolute
from clinker_engine.workspace.spelling import relative_name


def read_schema(schema: Schema | None, user: Document, graph: Graph) -> tuple[Document | None, list[Problem]]:
    """The file that `schema` names, if it names one, and that file's problems."""
    if not (isinstance(schema, Text) and schema.known and user.source.path):
        return None, []
    workspace, beside = graph.workspace, absolute(schema, user.source.path.parent)
    start = graph.invocation.run_from if user.kind == "pipeline" else None
    path = absolute(schema, start) if start else beside
    try:
        file = read_document(workspace.read(path), workspace.environment, "schema")
    except Unreadable as reason:
        clinker_code = "E157" if user.kind == "composition" else None
        problem = did_you_mean_file(UNUSABLE_SCHEMA, schema, path, reason, workspace, clinker_code)
        if start and path != beside and workspace.is_file(beside):
            right = relative_name(beside, start)
            message = f"a schema file's path begins where Clinker is started; write `{right}`"
            problem = problem.replace(message=message, fixes=retyped(schema.scalar, right))
        elif not start and user.kind == "pipeline" and _is_at_root(schema, graph):
            message = (
                f"`{schema}` is not beside the pipeline; if Clinker starts in the workspace's root, where "
                "it is, say so with `--run-from`, or `run_from` under `[clinker]` in `clinker-lsp.toml`"
            )
            problem = problem.replace(message=message, fixes=())
        return None, [problem]
    return file, [relayed(fault.moved(file.span), file.source, schema.place) for fault in file.diagnostics]


def _is_at_root(schema: Text, graph: Graph) -> bool:
    return any(graph.workspace.is_file(absolute(schema, root)) for root in other_starts(graph))


def schema_of(node: Node[Any]) -> InlineSchema | None:
    """A source's or a sink's schema, wherever it is written. None if there is none to read."""
    return inline(node.model.config.schema, node.schema_file)


def inline(schema: Schema | None, file: Document | None) -> InlineSchema | None:
    found = file.model if file else schema
    return found if isinstance(found, tuple | MultiRecordSchema) else None


def entries(schema: InlineSchema | None) -> list[declared.ColumnConfig]:
    """The columns of a schema as written, those of each record type in turn."""
    if isinstance(schema, MultiRecordSchema):
        return [column for record in schema.records or () for column in record.columns]
    return list(schema or ())


def type_of(column: declared.ColumnConfig) -> Type:
    if column.multiple:
        return ARRAY
    if column.broken & {"type", "multiple"}:
        return UNKNOWN
    plain = BY_NAME[column.type_name]
    return plain.or_null() if column.nullable else plain


def columns_of(
    written: Iterable[declared.ColumnConfig], origin: str, *, shared: bool = False
) -> list[Column]:
    """The typed columns. With `shared`, one that several record types declare gets a type that fits all."""
    types: dict[str, Type] = {}
    for column in written:
        if column.name.known:
            name, kind = str(column.name), type_of(column)
            if shared and name in types and not column.multiple:
                kind = unify(types[name], kind) or types[name]
            types[name] = kind
    return [Column(name, kind, origin) for name, kind in types.items()]
