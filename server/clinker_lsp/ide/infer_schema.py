"""Write a source's `schema` from its file."""

from pathlib import Path

from clinker_engine.analysis.graph import Analysis
from clinker_engine.analysis.node import Node
from clinker_engine.analysis.sources import files_of
from clinker_engine.config.edits import Data, Edits, flow, set_key
from clinker_engine.config.model.nodes import SourceNode
from clinker_engine.config.model.source import SourceConfig
from clinker_engine.config.tree import YamlMap
from clinker_engine.diagnostics.diagnostic import Edit, Fix, with_newline
from clinker_engine.formats.errors import DataError
from clinker_engine.formats.inference import Inferred, InferredColumn, infer_schema
from clinker_engine.text.source import Span
from clinker_lsp.ide.names.fragments import node_at


def schema_from_file(analysis: Analysis, offset: int) -> Fix[Span] | None:
    """The fix that infers the schema of the source at `offset`, if it is an inline list of columns."""
    node = node_at(analysis, offset)
    if not (node and node.kind == "source" and isinstance(node.model.config.schema, tuple)):
        return None
    config, found = node.model.config, inferred(analysis, node)
    if found is None:
        return None
    path, (columns, options) = found
    edits = [
        Edit(analysis.span(edit.at), edit.text)
        for edit in (*_options(config, options), *_schema(config, columns))
    ]
    source = analysis.source
    if all(edit.at.of(source.text) == with_newline(edit.text, source) for edit in edits):
        return None
    return Fix(f"Write the schema from `{path.name}`", tuple(edits))


def inferred(analysis: Analysis, node: Node[SourceNode]) -> tuple[Path, Inferred] | None:
    """A source's first file, or else its fixture, and what that holds."""
    workspace = analysis.workspace.copy()
    try:
        paths = [file.path for file in files_of(node, analysis, workspace)]
    except DataError:
        paths = []
    path = paths[0] if paths else analysis.settings.fixtures(analysis.source.path).get(node.name)
    found = path and infer_schema(path, node.model.config, workspace)
    return (path, found) if path and found else None


def _schema(config: SourceConfig, columns: tuple[InferredColumn, ...]) -> Edits:
    entries = list(map(_entry, columns))
    if config.yaml.flow:
        return set_key(config.yaml, "schema", flow(entries))
    margin = "\n" + " " * (config.yaml.place.column + 2)
    edits = set_key(config.yaml, "schema", "".join(f"{margin}- {flow(entry)}" for entry in entries))
    return tuple(Edit(edit.at, edit.text.replace(": \n", ":\n", 1)) for edit in edits)


def _entry(column: InferredColumn) -> Data:
    kind: Data = {"nullable": column.type} if column.nullable else column.type
    details = {"source_name": column.source_name, "format": column.format, "multiple": column.multiple}
    return {"name": column.name, "type": kind, **{key: value for key, value in details.items() if value}}


def _options(config: SourceConfig, options: dict[str, str]) -> Edits:
    written = config.yaml.get("options")
    if isinstance(written, YamlMap) and written.entries:
        return tuple(edit for key, value in options.items() for edit in set_key(written, key, flow(value)))
    return set_key(config.yaml, "options", flow(dict(options)), after="type") if options else ()
