"""The form of a schema, and the keys of its columns that Clinker does not act on."""

from collections.abc import Iterator

from clinker_engine.analysis.checks.options.common import in_schema, inert_key, sound
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.analysis.schemas import entries, schema_of
from clinker_engine.config.edits import retyped
from clinker_engine.config.model.nodes import SinkNode, SourceNode
from clinker_engine.config.model.schema import ColumnConfig, MultiRecordSchema
from clinker_engine.config.tree import Scalar, YamlMap
from clinker_engine.diagnostics.codes import options as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.formats.registry import FORMATS


def check_layout(node: Node[SourceNode | SinkNode]) -> Iterator[Problem]:
    """A schema of several kinds of record, or a generated one, whose keys do not fit together."""
    layout, config = schema_of(node), node.model.config
    if (
        not isinstance(layout, MultiRecordSchema)
        or not sound(config, "schema")
        or layout.broken
        or not layout.yaml.complete
    ):
        return
    at = config.at("schema")
    if layout.generated is None:
        if lacking := [key for key in ("discriminator", "records") if not layout.has(key)]:
            message = f"a schema of several kinds of record needs `{lacking[0]}`"
            if len(lacking) > 1:
                message = (
                    "a schema is a list of columns, or has `discriminator` and `records`, or `generated: {}`"
                )
            yield Diagnostic(codes.INVALID_SCHEMA, at, message)
    elif others := [key for key in ("discriminator", "records", "structure") if layout.has(key)]:
        message = f"a `generated` schema takes no `{others[0]}`"
        yield in_schema(node, Diagnostic(codes.INVALID_SCHEMA, layout.key_at(others[0]), message))
    elif node.kind == "source" and not FORMATS[config.type].edi and sound(config, "type"):
        message = f"only the EDI formats supply their own columns; list those of this `{config.type}` source"
        yield in_schema(node, Diagnostic(codes.INVALID_SCHEMA, layout.key_at("generated"), message, "E159"))


def check_columns(node: Node[SourceNode]) -> Iterator[Problem]:
    config, schema = node.model.config, schema_of(node)
    for column in entries(schema):
        if column.type_name == "numeric":
            yield in_schema(node, _numeric(column))
        if node.schema_file is None and sound(config, "type"):
            trims = not FORMATS[config.type].ignores_trim or isinstance(schema, MultiRecordSchema)
            yield from (
                inert_key(column, key, message)
                for key, message in _inert_keys(column, trims, FORMATS[config.type].nested)
            )


def _numeric(column: ColumnConfig) -> Problem:
    written = column.yaml.get("type")
    while isinstance(written, YamlMap):
        written = written.get("nullable")
    message = "a source's column cannot be `numeric`; choose `int`, `float` or `decimal`"
    if not isinstance(written, Scalar):
        return Diagnostic(codes.INVALID_SCHEMA, column.place, message, "E158")
    fixes = (fix for name in ("float", "int", "decimal") for fix in retyped(written, name))
    return Diagnostic(codes.INVALID_SCHEMA, written.place, message, "E158", tuple(fixes))


def _inert_keys(column: ColumnConfig, trims: bool, nested: bool) -> Iterator[tuple[str, str]]:
    name, is_text = column.name, column.type_name == "string"
    if column.broken:
        return
    if column.default is not None:
        remedy = f'`if {name} == "" then ... else {name}`' if is_text else f"`{name} ?? ...`"
        yield "default", f"Clinker never applies a column's `default`; emit {remedy} in a transform"
    if column.enum:
        yield "enum", "Clinker does not enforce `enum`, so any value passes; test it with `filter` or a route"
    # In JSON and XML, a record that leaves out a column fails anyway, unless the column is nullable.
    if column.required and ((is_text and not nested) or column.nullable):
        yield (
            "required",
            "Clinker does not enforce `required`, so a blank passes; test it with `filter` or a route",
        )
    if column.trim and not trims:
        yield (
            "trim",
            f"`trim` is for fixed-width files, so the spaces stay; emit `{name}.trim()` in a transform",
        )
