"""The data files of a source, as the checks see them."""

from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path

from clinker_engine.analysis.folders import pipeline_folder
from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.node import Node, cached_on_node
from clinker_engine.analysis.schemas import schema_of
from clinker_engine.analysis.sources import files_of
from clinker_engine.config.model.nodes import SourceNode
from clinker_engine.config.model.source import MATCHERS, SourceConfig
from clinker_engine.config.model.transport import RestTransport
from clinker_engine.formats.errors import DataError
from clinker_engine.formats.file_matching import DataFile
from clinker_engine.formats.options import ReadOptions, read_options_of
from clinker_engine.formats.sampling import Head, head_of, sample_of
from clinker_engine.workspace.files import FileStamp

_MOST_FILES = 4
_matchers = attrgetter(*MATCHERS)
_FINDING_KEYS = frozenset({*MATCHERS, "exclude", "files", "transport"})
_READING_KEYS = frozenset({"type", "options", "split_to_rows", "split_values", "on_unmapped", "envelope"})


def names_files(config: SourceConfig) -> bool:
    """Whether a source has exactly one of `path`, `paths`, `glob` and `regex`, with no mistake in it."""
    return (
        _matchers(config).count(None) == len(MATCHERS) - 1
        and config.broken.isdisjoint(_FINDING_KEYS)
        and not isinstance(config.transport, RestTransport)
    )


def found_files(node: Node[SourceNode], graph: Graph) -> Sequence[DataFile]:
    """A source's files, if they can be found. A search is repeated only when one of its folders changes."""
    config, folder, workspace = node.model.config, pipeline_folder(graph), graph.workspace
    if folder is None or not names_files(config):
        return ()
    stamps, files = _search(node, folder, workspace.root, workspace.allowed)
    if not stamps or any(workspace.stamp(path) != stamp for path, stamp in stamps.items()):
        witness = workspace.copy()
        try:
            files[:] = files_of(node, graph, witness)
        except DataError:
            files.clear()
        stamps.clear()
        stamps.update(witness.touched)
        for file in files if config.glob or config.regex else ():
            stamps.pop(file.path, None)
        workspace.depend_on(stamps)
    return tuple(files)


def heads_of(node: Node[SourceNode], graph: Graph) -> list[Head]:
    """The beginnings of a source's first few files."""
    heads = (head_of(file.path, graph.workspace) for file in found_files(node, graph)[:_MOST_FILES])
    return [head for head in heads if head]


@cached_on_node
def checked_read_options(node: Node[SourceNode]) -> ReadOptions | None:
    """How a source's files are read. None if the source has a mistake."""
    config, schema = node.model.config, schema_of(node)
    if schema is None or not node.outgoing.complete or config.broken & _READING_KEYS:
        return None
    if any(problem.code.rejected for problem in node.diagnostics):
        return None
    return read_options_of(config, schema)


def file_columns(node: Node[SourceNode], graph: Graph) -> frozenset[str] | None:
    """The names in a source's files. None if no file can be read, or more may come past the heads."""
    read_options = checked_read_options(node)
    samples = [sample_of(head, read_options) for head in heads_of(node, graph)] if read_options else []
    all_read = len(samples) == len(found_files(node, graph)) and all(sample.whole for sample in samples)
    if read_options and read_options.traits.nested and not all_read:
        return None
    return frozenset(name for sample in samples for name in sample.names) or None


@cached_on_node
def _search(
    node: Node[SourceNode], folder: Path, root: Path | None, allowed: tuple[Path, ...]
) -> tuple[dict[Path, FileStamp], list[DataFile]]:
    """The cache entry of one search, for the caller to fill: what it looked at, and what it found."""
    return {}, []
