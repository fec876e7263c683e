"""Which files a source reads, and with what options. Checks, runs and editor features all ask here."""

import re
from contextlib import suppress
from pathlib import Path

from clinker_engine.analysis.folders import pipeline_folder
from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.node import Node
from clinker_engine.analysis.schemas import schema_of
from clinker_engine.config.model.nodes import CompositionNode, SourceNode
from clinker_engine.config.model.transport import RestTransport
from clinker_engine.config.tree import Place
from clinker_engine.formats.errors import DataError
from clinker_engine.formats.file_matching import DataFile, discover, found_at, matcher_of
from clinker_engine.formats.options import Field, ReadOptions, ValueSplit, read_options_of
from clinker_engine.formats.reading import open_file
from clinker_engine.formats.registry import FORMAT_OF_SUFFIX
from clinker_engine.formats.sampling import head_of
from clinker_engine.values.types import ANY
from clinker_engine.workspace.files import Workspace


class UnknownFiles(DataError):
    """The pipeline does not say which files a source reads, or not in a way that can be followed here."""

    def __init__(self, message: str, place: Place) -> None:
        super().__init__(message)
        self.place = place


def resource_file(node: Node[SourceNode], call: CompositionNode, graph: Graph) -> DataFile | None:
    """The file that a source in a composition reads, by the resource that `call` binds to its slot."""
    slot = node.model.config.resource
    name = call.resources.get(slot, "") if slot else ""
    resource = graph.catalog.resources.get(name)
    return DataFile(f"clinker-resource:file/{name}", resource.path) if resource else None


def files_place(node: Node[SourceNode]) -> Place:
    """What to blame for a problem with a source's files: its `path`, `glob` or the like."""
    config = node.model.config
    return config.at(matcher_of(config) or "type")


def fixture_advice(node: Node[SourceNode]) -> str:
    return f"give it a CSV or JSON file with `--fixture {node.name}=FILE` or in `clinker-lsp.toml`"


def files_of(
    node: Node[SourceNode], graph: Graph, workspace: Workspace, fixture: Path | None = None
) -> list[DataFile]:
    """The files that a source reads, in order, or else the fixture that replaces them.

    A pattern may match none. Raises `DataError`, which is `UnknownFiles` where no search can be made.
    """
    config, folder, advice = node.model.config, pipeline_folder(graph), fixture_advice(node)
    if fixture:
        return [found_at(fixture, folder) if folder else DataFile(fixture.as_posix(), fixture)]
    if isinstance(config.transport, RestTransport):
        raise UnknownFiles(f"REST sources are never called; {advice}", config.key_at("transport"))
    if folder is None:
        raise UnknownFiles("save this file first: its paths start at its folder", files_place(node))
    key = matcher_of(config)
    if key is None or key in config.broken:
        why = "no call binds its `resource`" if config.resource else "its path needs an unset variable"
        raise UnknownFiles(f"the file of this source is not known, as {why}; {advice}", files_place(node))
    return discover(config, folder, workspace)


def read_options_for(
    node: Node[SourceNode], workspace: Workspace, fixture: Path | None = None
) -> ReadOptions:
    """How to read a source's files, or the fixture that replaces them, which may be in another format."""
    own = read_options_of(node.model.config, schema_of(node))
    if fixture is None:
        return own
    format = FORMAT_OF_SUFFIX.get(fixture.suffix.lower(), own.format)
    if format == own.format and own.traits.edi and not _begins_as_edi(fixture, own, workspace):
        format = "csv"
    # A plain list of JSON rows may replace a file whose records are at a `record_path`.
    may_be_plain = own.traits.nested and not own.traits.markup
    if format == own.format and not (may_be_plain and _header(fixture, own, workspace) is None):
        return own
    return _plain_table(node, own, format, fixture, workspace)


def _begins_as_edi(fixture: Path, own: ReadOptions, workspace: Workspace) -> bool:
    """Whether a fixture is in its source's format. With no ending to say so, it may be a table too."""
    head = head_of(fixture, workspace)
    is_named = fixture.suffix.lower() in (*own.traits.suffixes, ".edi")
    return is_named or head is None or bool(re.match(own.traits.begins or "", head.source.text.lstrip()))


def _plain_table(
    node: Node[SourceNode], own: ReadOptions, format: str, fixture: Path, workspace: Workspace
) -> ReadOptions:
    """For a fixture that just lists the source's columns, each under its `name` or its `source_name`."""
    plain = ReadOptions(format, delimiter="\t" if fixture.suffix.lower() == ".tsv" else ",")
    header = _header(fixture, plain, workspace) or ()
    if own.fields and not own.record_types:
        fields = [field if field.key in header else field._replace(source_name=None) for field in own.fields]
    else:
        fields = [Field(name, column.type.or_null()) for name, column in node.outgoing.items()]
    splits = [own.split_of(field.key) or ValueSplit(field.key) for field in fields if field.multiple]
    return plain._replace(
        fields=tuple(fields or [Field(name, ANY) for name in header]),
        on_unmapped=own.on_unmapped,
        split_values=tuple(splits) if plain.traits.delimited else (),
    )


def _header(path: Path, read_options: ReadOptions, workspace: Workspace) -> tuple[str, ...] | None:
    with suppress(DataError), open_file(path, read_options, workspace) as opened:
        return opened.header
    return None
