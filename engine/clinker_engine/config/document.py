"""Reads one version of a YAML or TOML file into its tree, its model and their diagnostics."""

from bisect import bisect_right
from collections.abc import Mapping as Environment
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from clinker_engine.config.decode.decoder import placeholder
from clinker_engine.config.decode.shapes import Shape, shape_of
from clinker_engine.config.incremental import ChunkCache, Cut, Part, read_if_sound, with_nodes
from clinker_engine.config.model.composition import Composition
from clinker_engine.config.model.nodes import NodeConfig
from clinker_engine.config.model.pipeline import Pipeline
from clinker_engine.config.model.schema import InlineSchema
from clinker_engine.config.tree import NO_CHUNK, Chunk, Place, Scalar, YamlMap, YamlNode, YamlSeq
from clinker_engine.config.yaml.composer import MAX_VALUES, OverLimit
from clinker_engine.config.yaml.interpolation import Values, values_used
from clinker_engine.config.yaml.styles import written
from clinker_engine.diagnostics.codes.yaml import MISSING_HEADER, YAML_LIMIT
from clinker_engine.diagnostics.diagnostic import Diagnostic, Edit, Elsewhere, Fix, Related, relayed
from clinker_engine.lazy import cached_property
from clinker_engine.record import Record
from clinker_engine.text.source import SourceText, Span
from clinker_engine.workspace.file_kinds import LAYER_KINDS, KindName, kind_of
from clinker_engine.workspace.files import MAX_TEXT_BYTES

if TYPE_CHECKING:
    from clinker_engine.config.model.layers import Layer
    from clinker_engine.config.model.workspace import WorkspaceConfig

_NO_VALUE = Scalar(NO_CHUNK, 0, 0, "", "", False)


@cache
def file_shape(kind: KindName) -> Shape:
    """The model of a kind of file other than a module."""
    if kind == "workspace":
        from clinker_engine.config.model.workspace import WorkspaceConfig

        return shape_of(WorkspaceConfig)
    if kind in LAYER_KINDS:
        # Most checks meet no tenant.
        from clinker_engine.config.model.layers import Group, Manifest, Overlay

        return shape_of({"manifest": Manifest, "overlay": Overlay, "group": Group}[kind])
    return shape_of({"pipeline": Pipeline, "composition": Composition, "schema": InlineSchema}[kind])


class Document(Record):
    source: SourceText
    kind: KindName
    tree: YamlNode
    # A node, and the other sections, are the same objects for as long as their text is unchanged.
    model: "Pipeline | Composition | InlineSchema | Layer | WorkspaceConfig"
    diagnostics: tuple[Diagnostic[Place], ...]
    # Whether nothing in the model is missing, broken or unset.
    sound: bool = False
    # The chunk of everything but the nodes; and the file offset of each node's chunk, in order.
    frame: Chunk = NO_CHUNK
    starts: dict[Chunk, int] = {}  # noqa: RUF012
    # The part of the file that the nodes take, and how much longer it is than their stand-in in `frame`.
    gap: Span = Span(0, 0)
    shift: int = 0
    # Where a tenant's layers have changed the model: the other files that its parts come from, and for a
    # part of one of those, the place in this file that stands for it.
    layers: "tuple[Document, ...]" = ()
    anchors: tuple[tuple[Place, Place], ...] = ()

    @property
    def nodes(self) -> tuple[NodeConfig, ...]:
        return self.model.nodes if isinstance(self.model, Pipeline | Composition) else ()

    def span(self, place: Place) -> Span:
        chunk, start, end = place
        if chunk is self.frame:
            # Only the list of nodes, and what holds it, ends in the stand-in.
            after = self.gap.end - self.shift
            last = self.span(self._last_node.place).end if self.gap.start < end < after else end
            last += self.shift * (end >= after)
            return Span(min(start + self.shift * (start >= after), last), last)
        offset = self.starts.get(chunk)
        if offset is None:
            return self.span(self._anchor(place)) if self.layer_of(place) else Span(0, 0)
        return Span(offset + start, offset + end)

    def owns(self, place: Place) -> bool:
        return place.chunk is self.frame or place.chunk in self.starts

    def layer_of(self, place: Place) -> "Document | None":
        """The other file that a place is in, if it is in one."""
        return None if self.owns(place) else next((one for one in self.layers if one.owns(place)), None)

    def _anchor(self, place: Place) -> Place:
        header = (
            self.model.pipeline.name.place if isinstance(self.model, Pipeline) else Place(self.frame, 0, 0)
        )
        return next((anchor for part, anchor in self.anchors if part.holds(place)), header)

    def located(self, problem: Diagnostic[Place]) -> Diagnostic[Span]:
        """A problem in this file's offsets. One that lies in a layer is relayed from there."""
        if not self.layers:
            return problem.moved(self.span)
        holder = self.layer_of(problem.at) or self

        def placed(note: Related[Place]) -> Related[Place]:
            if isinstance(note.at, Elsewhere) or holder.owns(note.at):
                return note
            other = self.layer_of(note.at) or self
            return Related(Elsewhere(other.source, other.span(note.at)), note.message)

        fixes = (fix for fix in problem.fixes if all(holder.owns(edit.at) for edit in fix.edits))
        found = problem.replace(fixes=tuple(fixes), related=tuple(map(placed, problem.related)))
        if holder is self:
            return found.moved(self.span)
        shown = relayed(found.moved(holder.span), holder.source, self.span(problem.at))
        return shown.replace(fails_run=problem.fails_run, nodes=problem.nodes)

    def place(self, offset: int) -> Place:
        """The empty place at an offset of the file."""
        if (
            self.starts
            and self.gap.touches(offset)
            and (offset < self.gap.end or offset == len(self.source.text))
        ):
            chunk, start = self._ordered[bisect_right(self._ordered, offset, key=lambda pair: pair[1]) - 1]
            return Place(chunk, offset - start, offset - start)
        offset -= self.shift * (offset >= self.gap.end)
        return Place(self.frame, offset, offset)

    @cached_property
    def _ordered(self) -> list[tuple[Chunk, int]]:
        return list(self.starts.items())

    @property
    def _last_node(self) -> YamlNode:
        nodes = self.tree.get("nodes") if isinstance(self.tree, YamlMap) else None
        return nodes.items[-1] if isinstance(nodes, YamlSeq) and nodes.items else _NO_VALUE


class _FileCache:
    """What is cached of a file between one read and the next."""

    def __init__(self) -> None:
        self.chunk_cache = ChunkCache()
        self.last: tuple[Document, Values] | None = None


@lru_cache(maxsize=128)
def _file_cache(path: Path | None) -> _FileCache:
    return _FileCache()


def read_document(
    source: SourceText,
    environment: Environment[str, str],
    kind: KindName | None = None,
    *,
    once: bool = False,
) -> Document:
    """Reads a file, reusing unchanged chunks. It never raises. `kind` is detected if not given.

    `once` says that no edit will follow. A sound file is then read in one piece, which is quicker.
    """
    kind = kind or kind_of(source)
    cached, values = _file_cache(source.path), values_used(source.text, environment)
    if (
        cached.last
        and cached.last[0].source is source
        and (cached.last[0].kind, cached.last[1]) == (kind, values)
    ):
        return cached.last[0]
    cached.chunk_cache.next_version()
    document = _read(source, kind, dict(values) if kind == "pipeline" else None, cached.chunk_cache, once)
    cached.last = document, values
    return document


def _read(
    source: SourceText,
    kind: KindName,
    environment: Environment[str, str] | None,
    chunk_cache: ChunkCache,
    once: bool,
) -> Document:
    text = source.text
    if kind == "workspace":
        from clinker_engine.config.toml.document import read_workspace

        return read_workspace(source)
    if len(text) > MAX_TEXT_BYTES:
        message = f"the file is over {MAX_TEXT_BYTES >> 20} MiB, the most that Clinker reads"
        return _unread(source, kind, Diagnostic(YAML_LIMIT, Place(NO_CHUNK, 0, 0), message))
    if once and kind == "pipeline" and (sound := read_if_sound(text, environment, file_shape(kind))):
        return _with_header(_document(source, kind, sound))
    # A value with a line break in it can change the structure around it.
    is_local = not any("\n" in value or "\r" in value for value in (environment or {}).values())
    chunks = chunk_cache.cut(text) if kind in ("pipeline", "composition") and is_local else None
    try:
        document = _read_chunks(source, kind, chunks, environment, chunk_cache) if chunks else None
        if document is None:
            whole = chunk_cache.read(text, environment, file_shape(kind))
            document = _document(source, kind, whole)
    except OverLimit as limit:
        return _unread(source, kind, limit.diagnostic)
    return _with_header(document)


def _document(source: SourceText, kind: KindName, part: Part) -> Document:
    model, _, sound = part.decoded
    return Document(source, kind, part.yaml.root, model, tuple(part.diagnostics), sound, part.chunk)


def _read_chunks(
    source: SourceText,
    kind: KindName,
    chunks: Cut,
    environment: Environment[str, str] | None,
    chunk_cache: ChunkCache,
) -> Document | None:
    """Reads a file chunk by chunk. None if aliases link chunks or a limit is passed: then read it whole."""
    try:
        frame = chunk_cache.read(chunks.frame, environment, file_shape(kind), is_frame=True)
        root, start, end = frame.yaml.root, chunks.offsets[0], chunks.offsets[-1]
        listed = root.get("nodes") if isinstance(root, YamlMap) else None
        if frame.yaml.linked or not isinstance(root, YamlMap) or not isinstance(listed, YamlSeq):
            return None
        if len(listed.items) != 1 or listed.items[0].place.end != start + len(chunks.stand_in) - 1:
            return None
        room = MAX_VALUES - frame.yaml.size + 1
        parts = chunk_cache.read_items(chunks.items, environment, room)
    except OverLimit:
        return None
    if not parts:
        return None
    # A loop over the nodes would take most of a keystroke's time in a large file.
    own_chunks, items, nodes, problems, sizes, sound_nodes = zip(*parts, strict=True)
    if sum(sizes) > room:
        return None
    stand_in = listed.items[0].place
    diagnostics = [found for found in frame.diagnostics if not stand_in.holds(found.at)]
    sound = frame.decoded.model.broken <= {"nodes"} and all(sound_nodes)

    tree = with_nodes(root, list(chain.from_iterable(items)))
    model = frame.decoded.model
    broken = model.broken - {"nodes"} if sound else model.broken | {"nodes"}
    return _document(source, kind, frame).replace(
        tree=tree,
        model=model.replace(yaml=tree, nodes=tuple(chain.from_iterable(nodes)), broken=broken),
        diagnostics=(*diagnostics, *chain.from_iterable(problems)),
        sound=sound,
        starts=dict(zip(own_chunks, chunks.offsets, strict=False)),
        gap=Span(start, end),
        shift=end - start - len(chunks.stand_in),
    )


def _unread(source: SourceText, kind: KindName, reason: Diagnostic[Place]) -> Document:
    model = placeholder(file_shape(kind), _NO_VALUE)
    return Document(source, kind, _NO_VALUE, model, (reason,), False, reason.at.chunk)


def _with_header(document: Document) -> Document:
    """Adds the warning, and its fix, for a pipeline that has no `pipeline:` header."""
    model, tree = document.model, document.tree
    if not (isinstance(model, Pipeline) and isinstance(tree, YamlMap) and tree.complete):
        return document
    nodes = tree.entries.get("nodes")
    if "pipeline" in tree.entries or "pipeline" in model.broken or nodes is None:
        return document
    name = written(document.source.path.stem if document.source.path else "pipeline")
    first = next(iter(tree.entries.values())).key.place
    margin = " " * first.column
    header = (
        f"pipeline: {{name: {name}}}, " if tree.flow else f"pipeline:\n{margin}  name: {name}\n\n{margin}"
    )
    fix = Fix("Add the `pipeline:` header", (Edit(first.before, header),), safe=True)
    message = "Clinker needs a `pipeline:` header with a `name`; without one this file runs only here"
    warning = Diagnostic(MISSING_HEADER, nodes.key.place, message, fixes=(fix,))
    return document.replace(diagnostics=(warning, *document.diagnostics))
