"""What a source reads in this run: its own files, or a fixture in their place."""

from contextlib import suppress
from pathlib import Path

from clinker_engine.analysis.node import Node
from clinker_engine.analysis.schemas import schema_of
from clinker_engine.config.model.base import Text
from clinker_engine.config.model.nodes import SourceNode
from clinker_engine.config.model.transport import RestTransport
from clinker_engine.config.tree import Place
from clinker_engine.formats.errors import DataError
from clinker_engine.formats.file_matching import DataFile, discover, found_at, matcher_of
from clinker_engine.formats.options import Field, ReadOptions, ValueSplit, read_options_of
from clinker_engine.formats.paths import refusal
from clinker_engine.formats.reading import READABLE, open_file
from clinker_engine.run.context import Context
from clinker_engine.run.errors import AbortRun, RowError, Status, Unsupported
from clinker_engine.values.types import ANY

_FORMATS = {".csv": "csv", ".tsv": "csv", ".json": "json", ".ndjson": "json", ".jsonl": "json", ".xml": "xml"}
_ADVICE = "give it a CSV or JSON file with `--fixture {0}=FILE` or in `clinker-lsp.toml`"


def files_place(node: Node[SourceNode]) -> Place:
    config = node.model.config
    return config.at(matcher_of(config) or "type")


def files_of(node: Node[SourceNode], context: Context) -> list[DataFile]:
    """Raises `AbortRun`."""
    if fixture := context.fixtures.get(node.name):
        return [found_at(fixture, context.folder)]
    config, advice = node.model.config, _ADVICE.format(node.name)
    if isinstance(config.transport, RestTransport):
        raise Unsupported(f"REST sources are never called; {advice}", config.key_at("transport"))
    if config.type not in READABLE:
        raise Unsupported(f"`{config.type}` files are not read yet; {advice}", config.at("type"))
    if context.analysis.source.path is None:
        raise Unsupported("save this file first: its paths start at its folder", files_place(node))
    key = matcher_of(config)
    if key is None or key in config.broken:
        why = (
            "a `resource` is bound only by Clinker" if config.resource else "its path needs an unset variable"
        )
        raise Unsupported(f"the file of this source is not known, as {why}; {advice}", files_place(node))
    if config.path is not None:
        refuse_unsafe(config.path, context)
    try:
        files = discover(config, context.folder, context.workspace)
    except DataError as error:
        raise AbortRun(RowError(error.message, Status.INVALID, files_place(node))) from None
    if not files and config.files.on_no_match == "error":
        raise AbortRun(RowError(f"no file matches this source's `{key}`", Status.INVALID, files_place(node)))
    return files


def refuse_unsafe(path: Text, context: Context) -> None:
    """A preview goes on, as far as the workspace lets it read."""
    if context.publisher.keep and (reason := refusal(path, context.folder, context.workspace)):
        raise AbortRun(RowError(reason, Status.INVALID, path.place))


def read_options_for(node: Node[SourceNode], context: Context) -> ReadOptions:
    own = read_options_of(node.model.config, schema_of(node))
    fixture = context.fixtures.get(node.name)
    if fixture is None:
        return own
    format = _FORMATS.get(fixture.suffix.lower(), own.format if own.format in READABLE else "csv")
    if format == own.format and (own.format != "json" or _header(fixture, own, context) is not None):
        return own
    return _stand_in(node, own, format, fixture, context)


def _stand_in(
    node: Node[SourceNode], own: ReadOptions, format: str, fixture: Path, context: Context
) -> ReadOptions:
    """A fixture of another shape is a plain table of the source's columns, under either of their names."""
    plain = ReadOptions(format, delimiter="\t" if fixture.suffix.lower() == ".tsv" else ",")
    header = _header(fixture, plain, context) or ()
    if own.fields and not own.record_types:
        fields = [field if field.key in header else field._replace(source_name=None) for field in own.fields]
    else:
        fields = [Field(name, column.type.or_null()) for name, column in node.outgoing.items()]
    splits = [own.split_of(field.key) or ValueSplit(field.key) for field in fields if field.multiple]
    return plain._replace(
        fields=tuple(fields or [Field(name, ANY) for name in header]),
        on_unmapped=own.on_unmapped,
        split_values=tuple(splits) if format == "csv" else (),
    )


def _header(path: Path, read_options: ReadOptions, context: Context) -> tuple[str, ...] | None:
    with suppress(DataError), open_file(path, read_options, context.workspace) as opened:
        return opened.header
    return None
