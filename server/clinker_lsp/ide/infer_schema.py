"""Write a source's `schema` from its file."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from clinker_engine.analysis.graph import Analysis
from clinker_engine.analysis.node import Node
from clinker_engine.analysis.sources import files_of
from clinker_engine.config.edits import Edits, flow, set_key
from clinker_engine.config.model.nodes import SourceNode
from clinker_engine.config.model.source import SourceConfig
from clinker_engine.config.tree import Scalar, YamlMap
from clinker_engine.diagnostics.diagnostic import Edit, Fix, with_newline
from clinker_engine.formats.errors import DataError
from clinker_engine.formats.inference.infer import infer
from clinker_engine.formats.inference.model import Inferred, Note
from clinker_engine.formats.options import ReadOptions, read_options_of
from clinker_engine.formats.registry import FORMATS
from clinker_engine.formats.sampling import Head, head_of
from clinker_engine.text.source import Span
from clinker_lsp.ide.names.fragments import node_at
from clinker_lsp.ide.new_pipeline import comment, notes_of, schema_data, schema_lines


class SchemaJob(NamedTuple):
    """A source whose schema can be written, and the file to write it from."""

    analysis: Analysis
    config: SourceConfig
    head: Head

    @property
    def title(self) -> str:
        return f"Write the schema from `{self.head.path.name}`"

    @property
    def is_blank(self) -> bool:
        """Whether the source has no schema yet."""
        return _is_blank(self.config)

    def fix(self, progress: Callable[[int], object] | None = None) -> Fix[Span] | None:
        """None if the schema is written so already. Raises `CannotInfer`.

        Only with `progress` does it read past the head of the file.
        """
        analysis, config, head = self
        options = config.yaml.get("options")
        settled = frozenset(options.entries if isinstance(options, YamlMap) else ())
        declared = read_options_of(config, ())
        if progress:
            found = infer(head, declared, analysis.workspace.copy(), settled, progress)
        else:
            found = _from_head(head, declared, settled)
        if found.obstacle:
            found = found._replace(notes=(Note(found.obstacle, is_guess=True), *found.notes))
        edits = [Edit(analysis.span(edit.at), edit.text) for edit in _edits(config, found)]
        source = analysis.source
        if all(_bare(edit.at.of(source.text)) == _bare(with_newline(edit.text, source)) for edit in edits):
            return None
        return Fix(self.title, tuple(edits))


def schema_job(analysis: Analysis, offset: int) -> SchemaJob | None:
    """For the source at `offset`, unless its schema is in a file or has several kinds of record."""
    node = node_at(analysis, offset)
    if not (node and node.kind == "source"):
        return None
    config = node.model.config
    if not (isinstance(config.schema, tuple) or _is_blank(config)) or "type" in config.broken:
        return None
    head = _first_head(analysis, node) if FORMATS[config.type].inference else None
    return SchemaJob(analysis, config, head) if head else None


@lru_cache(maxsize=16)
def _from_head(head: Head, declared: ReadOptions, settled: frozenset[str]) -> Inferred:
    """Cached, because editors ask for actions at every move of the cursor."""
    return infer(head, declared, None, settled)


def _is_blank(config: SourceConfig) -> bool:
    written = config.yaml.get("schema")
    return written is None or (isinstance(written, Scalar) and not written.text) or config.schema == ()


def _first_head(analysis: Analysis, node: Node[SourceNode]) -> Head | None:
    """Of a source's first file, or else of its fixture."""
    workspace = analysis.workspace.copy()
    try:
        paths = [file.path for file in files_of(node, analysis, workspace)]
    except DataError:
        paths = []
    path = paths[0] if paths else analysis.settings.fixtures(analysis.source.path).get(node.name)
    return head_of(path, workspace) if path else None


def _bare(text: str) -> str:
    """Without comments: whoever has removed a guess's comment has decided."""
    return re.sub(r"\s*\n *#[^\n]*(?<!\r)", "", text)


def _edits(config: SourceConfig, found: Inferred) -> Edits:
    margin = "\n" + " " * (config.yaml.place.column + 2)
    if config.yaml.flow:
        comments = "".join(margin + comment(note) for note in notes_of(found))
        schema = (comments and comments + margin) + flow(schema_data(found))
    else:
        schema = "".join(margin + line for line in schema_lines(found))
    edits = set_key(config.yaml, "schema", schema)
    return (*_options(config, found), *(Edit(one.at, one.text.replace(": \n", ":\n", 1)) for one in edits))


def _options(config: SourceConfig, found: Inferred) -> Edits:
    written, options = config.yaml.get("options"), dict(found.options)
    if isinstance(written, YamlMap) and written.entries:
        return tuple(edit for key, value in options.items() for edit in set_key(written, key, flow(value)))
    return set_key(config.yaml, "options", flow(options), after="type") if options else ()
