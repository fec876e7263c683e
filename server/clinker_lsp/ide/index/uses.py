"""Finds the places where a file names other files: by a path, a pattern, a `use` line or an id."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import Any

from clinker_engine.analysis.analyse import read_file
from clinker_engine.analysis.compositions import compositions_below
from clinker_engine.analysis.folders import folder_of_key
from clinker_engine.analysis.graph import Graph
from clinker_engine.config.document import Document
from clinker_engine.config.model.base import NameKind, Section, Text
from clinker_engine.config.model.layers import Layer
from clinker_engine.config.model.nodes import CompositionNode, SinkNode, SourceNode
from clinker_engine.config.model.source import SourceConfig
from clinker_engine.config.model.workspace import WorkspaceConfig
from clinker_engine.config.toml.reader import read_toml
from clinker_engine.config.tree import Place, Scalar, YamlMap, YamlNode, YamlSeq
from clinker_engine.cxl import syntax
from clinker_engine.cxl.modules import Modules
from clinker_engine.cxl.parser.parse import parse
from clinker_engine.diagnostics.diagnostic import Edit
from clinker_engine.record import Record
from clinker_engine.text.source import SourceText, Span
from clinker_engine.workspace.discovery import is_ours
from clinker_engine.workspace.files import SETTINGS_FILE, Workspace
from clinker_engine.workspace.fixture_tests import is_manifest
from clinker_engine.workspace.globs import has_wildcard
from clinker_engine.workspace.paths import absolute


class UseKind(Enum):
    FILE = auto()
    COMPOSITION = auto()
    OUTPUT = auto()
    FOLDER = auto()
    # A source's `glob` or `regex`.
    PATTERN = auto()
    MODULE = auto()
    # An id of the catalog, which alone has the path.
    ID = auto()
    # An `exclude` of the settings that has no wildcard.
    EXCLUSION = auto()


class FileUse(Record):
    """One place where a file names another."""

    kind: UseKind
    written: str
    span: Span
    # The folder at which the name starts, and what it leads to. A pattern leads to that folder.
    start: Path
    target: Path
    # The edits that write another name in its place. There are none where that cannot be done safely.
    retyped: Callable[[str], Sequence[Edit[Span]]] | None
    # Whether Clinker refuses a `..` in it.
    is_confined: bool = False
    # The source whose pattern it is, and the line that loads the module.
    config: SourceConfig | None = None
    statement: syntax.Use | None = None
    # Clinker's workspace, in which it looks for a composition that is not at `target`.
    root: Path | None = None

    @property
    def is_module(self) -> bool:
        return self.statement is not None

    def found(self, workspace: Workspace) -> Path:
        """`target`, unless Clinker falls back on another file."""
        if self.root is None or workspace.is_file(self.target):
            return self.target
        if workspace.is_file(from_root := absolute(self.written, self.root)):
            return from_root
        namesakes = (one for one in compositions_below(self.root, workspace) if one.name == self.target.name)
        return next(namesakes, self.target)


_KINDS = {NameKind.FILE: UseKind.FILE, NameKind.OUTPUT_FILE: UseKind.OUTPUT, NameKind.FOLDER: UseKind.FOLDER}


def is_stored(path: Path) -> bool:
    """Whether it is a file of clinker-lsp's own: settings, or a fixture test."""
    return path.name == SETTINGS_FILE or is_manifest(path)


def is_indexed(source: SourceText, workspace: Workspace) -> bool:
    return bool(source.path and is_stored(source.path)) or is_ours(source, workspace)


def uses_in(source: SourceText, workspace: Workspace) -> list[FileUse]:
    """Their number and order depend on the text and the catalog's ids, and not on where the file is."""
    if source.path is None:
        return []
    if is_stored(source.path):
        root = read_toml(source.text).root
        return list(
            (_in_settings if source.path.name == SETTINGS_FILE else _in_test)(root, source.path.parent)
        )
    file = read_file(source, workspace)
    if file.document is None:
        return list(_modules(file, source.text, lambda span: span, lambda edit: [edit]))
    model = file.document.model
    return list(_Finder(file, file.document, model).uses()) if isinstance(model, Section) else []


class _Finder:
    def __init__(self, file: Graph, document: Document, model: Section) -> None:
        self._file, self._document, self._model = file, document, model
        self._texts = [text for text in model.texts() if text.known and text and "\0" not in text]

    def uses(self) -> Iterator[FileUse]:
        yield from self._ids()
        for text in self._texts:
            if text.role is NameKind.CXL and "use" in text:
                yield from _modules(
                    self._file, text, partial(self._span, text), partial(self._edits, text.scalar)
                )
        if isinstance(self._model, WorkspaceConfig):
            yield from self._in_catalog(self._model)
        elif isinstance(self._model, Layer):
            # Its paths are put into each of its pipelines as they are.
            added = [op.node for op in getattr(self._model, "overrides", ()) if getattr(op, "node", None)]
            if any(text.role in _KINDS for text in self._texts) or added:
                for pipeline in self._pipelines():
                    empty = SourceText("", pipeline)
                    document = self._document.replace(source=empty, kind="pipeline")
                    yield from self._paths(self._file.replace(source=empty, document=document), added)
        else:
            yield from self._paths(self._file, self._document.nodes)

    def _ids(self) -> Iterator[FileUse]:
        catalog = self._file.catalog
        tables = {
            NameKind.PIPELINE_ID: catalog.pipelines,
            NameKind.COMPOSITION_ID: catalog.compositions,
            NameKind.RESOURCE_ID: {name: resource.path for name, resource in catalog.resources.items()},
        }
        for text in self._texts:
            if text.role in tables and (path := tables[text.role].get(text)):
                yield self._use(UseKind.ID, text, path.parent).replace(target=path)

    def _pipelines(self) -> Iterable[Path]:
        """Those that a layer may apply to."""
        listed = self._file.catalog.pipelines
        if any(text.role is NameKind.COMPOSITION_ID for text in self._texts):
            return listed.values()
        return [listed[text] for text in self._texts if text.role is NameKind.PIPELINE_ID and text in listed]

    def _in_catalog(self, model: WorkspaceConfig) -> Iterator[FileUse]:
        of_storage = set(map(id, model.storage.texts()))
        for text in self._texts:
            key = "dir" if id(text) in of_storage else ""
            if text.role in _KINDS and (start := folder_of_key(self._file, key, text.role)):
                yield self._use(_KINDS[text.role], text, start).replace(is_confined=not key)

    def _paths(self, file: Graph, nodes: Sequence[Any]) -> Iterator[FileUse]:
        sources = [node.config for node in nodes if isinstance(node, SourceNode)]
        keys = {id(node.config.schema): "schema" for node in nodes if isinstance(node, SourceNode | SinkNode)}
        keys |= {id(config.path): "path" for config in sources}
        keys |= {id(node.use): "use" for node in nodes if isinstance(node, CompositionNode)}
        keys |= {id(getattr(op, "composition", None)): "use" for op in getattr(self._model, "overrides", ())}
        if file.pipeline:
            keys[id(file.pipeline.pipeline.rules_path)] = "rules_path"
        patterns = {id(text): config for config in sources for text in (config.glob, config.regex)}
        for text in self._texts:
            key = keys.get(id(text), "")
            if id(text) in patterns and (start := folder_of_key(file, key, NameKind.FILE)):
                yield self._use(UseKind.PATTERN, text, start).replace(target=start, config=patterns[id(text)])
            elif text.role in _KINDS and (start := folder_of_key(file, key, text.role)):
                is_confined = key == "path" or text.role is not NameKind.FILE
                use = self._use(_KINDS[text.role], text, start).replace(is_confined=is_confined)
                yield use.replace(kind=UseKind.COMPOSITION, root=file.catalog.root) if key == "use" else use

    def _use(self, kind: UseKind, text: Text, start: Path) -> FileUse:
        def retyped(new: str) -> Sequence[Edit[Span]]:
            # Through an alias, the same words may be something else too, such as a name.
            is_shared = any(one.scalar is text.scalar and one.role is not text.role for one in self._texts)
            if is_shared or "${" in text.place.text + new:
                return ()
            return self._edits(text.scalar, Edit(Span(0, len(text)), new))

        span = self._span(text, Span(0, len(text)))
        return FileUse(kind, str(text), span, start, absolute(text, start), retyped)

    def _span(self, text: Text, inner: Span) -> Span:
        return self._document.span(text.scalar.locate(inner))

    def _edits(self, scalar: Scalar, change: Edit[Span]) -> list[Edit[Span]]:
        return [Edit(self._document.span(edit.at), edit.text) for edit in scalar.edits(change)]


def _modules(
    file: Graph, text: str, locate: Callable[[Span], Span], edits: Callable[[Edit[Span]], list[Edit[Span]]]
) -> Iterator[FileUse]:
    def retyped(span: Span, new: str) -> list[Edit[Span]]:
        return edits(Edit(span, new))

    modules = Modules(file.workspace, file.rules_folder, file.catalog.rules)
    for use in syntax.walk(parse(str(text))):
        if isinstance(use, syntax.Use) and use.path and (path := modules.path(use.module)):
            span = Span(use.path[0].span.start, use.path[-1].span.end)
            kind = UseKind.ID if use.module in file.catalog.rules else UseKind.MODULE
            start = file.rules_folder or path.parent
            yield FileUse(kind, use.module, locate(span), start, path, partial(retyped, span), statement=use)


def _in_test(root: YamlMap, folder: Path) -> Iterator[FileUse]:
    for value in (root.get("pipeline"), *_values(root.get("fixtures"))):
        yield from _stored(UseKind.FILE, value, folder)


def _in_settings(root: YamlMap, folder: Path) -> Iterator[FileUse]:
    clinker, fixtures = _table(root, "clinker"), _table(_table(root, "preview"), "fixtures")
    yield from _stored(UseKind.FOLDER, clinker.get("run_from"), folder)
    base = list(_stored(UseKind.FOLDER, clinker.get("base_dir"), folder))
    yield from base
    for use in _stored(UseKind.FOLDER, clinker.get("rules_path"), base[0].target if base else folder):
        yield use.replace(is_confined=True)
    for entry in fixtures.entries.values():
        # A table is named after its pipeline.
        for value in (
            (entry.key, *_values(entry.value)) if isinstance(entry.value, YamlMap) else [entry.value]
        ):
            yield from _stored(UseKind.FILE, value, folder)
    for value in _values(root.get("exclude")):
        for use in _stored(UseKind.EXCLUSION, value, folder):
            if not has_wildcard(use.written):
                yield use.replace(target=absolute(use.written.lstrip("/"), folder), is_confined=True)


def _table(holder: YamlMap, key: str) -> YamlMap:
    found = holder.get(key)
    return found if isinstance(found, YamlMap) else YamlMap(holder.chunk, 0, 0, flow=True)


def _values(node: YamlNode | None) -> list[YamlNode]:
    if isinstance(node, YamlMap):
        return [entry.value for entry in node.entries.values()]
    return node.items if isinstance(node, YamlSeq) else []


def _stored(kind: UseKind, value: YamlNode | None, start: Path) -> Iterator[FileUse]:
    if isinstance(value, Scalar) and value.known and value.text and "\0" not in value.text:
        whole = Span(0, len(value.text))

        def retyped(new: str) -> list[Edit[Span]]:
            return [Edit(_span(edit.at), edit.text) for edit in value.edits(Edit(whole, new))]

        yield FileUse(kind, value.text, _span(value.place), start, absolute(value.text, start), retyped)


def _span(place: Place) -> Span:
    return Span(place.start, place.end)
