"""The open documents, and the analysis of each one's newest text."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from lsprotocol import types
from pygls.uris import from_fs_path, to_fs_path

from clinker_engine.analysis.analyse import analyse
from clinker_engine.analysis.graph import Analysis
from clinker_engine.lazy import cached_property
from clinker_engine.record import Record
from clinker_engine.text.source import SourceText, Span
from clinker_engine.workspace.discovery import is_ours
from clinker_engine.workspace.files import Editor, Workspace, root_of
from clinker_engine.workspace.paths import absolute, real_path
from clinker_lsp.lsp.client import Client
from clinker_lsp.lsp.positions import Positions


class View(Record):
    """One version of a document of ours, as every feature sees it."""

    uri: str
    version: int
    analysis: Analysis
    workspace: Workspace
    positions: Positions
    # The channel that the user has picked. `analysis` is without it, so editing is the same for all.
    channel: str | None = None

    @property
    def path(self) -> Path | None:
        return self.analysis.source.path

    @cached_property
    def has_tenants(self) -> bool:
        """Whether it is a layer that applies, or a pipeline that channels may run."""
        catalog, path = self.analysis.catalog, self.path
        if self.analysis.applied or self.channel:
            return True
        return bool(
            path and catalog.channels and real_path(path) in map(real_path, catalog.pipelines.values())
        )

    @cached_property
    def previewed(self) -> Analysis | None:
        """The pipeline to run. Its workspace asks for the tenant, whose layers the worker then applies."""
        analysis, asked = self.analysis, self.workspace.invocation
        if (applied := analysis.applied) and applied.tenant:
            analysis, groups = applied, tuple(map(str, applied.tenant.named_groups))
            channel = self.channel or applied.channel or None
            asked = asked._replace(channel=channel, groups=groups, base_dir=applied.catalog.root)
        elif analysis.kind == "pipeline" and self.channel:
            asked = asked._replace(channel=self.channel)
        else:
            return analysis if analysis.kind == "pipeline" else None
        workspace = self.workspace.copy()
        workspace.invocation = asked
        return analysis.replace(workspace=workspace)

    @cached_property
    def as_picked(self) -> Analysis:
        """`analysis`, with the picked tenant's values and columns."""
        if not (self.channel and self.previewed):
            return self.analysis
        applied = analyse(self.previewed.source, self.previewed.workspace.copy())
        return self.analysis.replace(applied=applied) if self.analysis.applied else applied


class OpenFile:
    def __init__(self, uri: str, version: int, source: SourceText) -> None:
        self.uri = uri  # as the client spells it
        self.version = version
        self.source = source
        # Both are None until the text is analysed. The view stays None for other people's files.
        self.workspace: Workspace | None = None
        self.view: View | None = None

    def outdate(self) -> None:
        self.workspace = self.view = None


def path_of(uri: str) -> Path | None:
    path = to_fs_path(uri) if uri.lower().startswith("file:") else None
    return absolute(path) if path else None


class Session:
    def __init__(self) -> None:
        self.client = Client()
        self.folders: list[Path] = []
        self.files: dict[Path | str, OpenFile] = {}
        # The channel that was picked for each document. It outlasts closing the document.
        self.picked: dict[Path | None, str | None] = {}
        self._reports = Counter[Path]()

    def file(self, uri: str) -> OpenFile | None:
        return self.files.get(path_of(uri) or uri)

    def open(self, item: types.TextDocumentItem) -> OpenFile:
        path = path_of(item.uri)
        self.files[path or item.uri] = file = OpenFile(item.uri, item.version, SourceText(item.text, path))
        return file

    def close(self, uri: str) -> OpenFile | None:
        return self.files.pop(path_of(uri) or uri, None)

    def edit(
        self, file: OpenFile, version: int, changes: Iterable[types.TextDocumentContentChangeEvent]
    ) -> None:
        for change in changes:
            if isinstance(change, types.TextDocumentContentChangePartial):
                file.source = file.source.edited(self.positions(file.source).span(change.range), change.text)
            else:
                file.source = SourceText(change.text, file.source.path)
        file.version = version

    def view(self, file: OpenFile) -> View | None:
        if file.workspace is None:
            file.workspace = workspace = self.workspace(file.source.path)
            if is_ours(file.source, workspace):
                analysis = analyse(file.source, workspace, quick=True)
                positions, channel = self.positions(file.source), self.picked.get(file.source.path)
                file.view = View(file.uri, file.version, analysis, workspace, positions, channel)
        return file.view

    def workspace(self, path: Path | None) -> Workspace:
        """What may be read on behalf of the file at `path`."""
        around = [folder for folder in self.folders if path and path.is_relative_to(folder)]
        # The project may begin above the editor's folder. Its settings must apply here as they do in `check`.
        root = path and min([*around, root_of(path)], key=lambda folder: len(folder.parts))
        others = tuple(folder for folder in self.folders if around and folder != root)
        editor = Editor(others, dict(self._reports))
        return Workspace(root, self.client.allow_read, self.buffers(), editor=editor)

    def report_changes(self, paths: Sequence[Path]) -> list[OpenFile]:
        """Notes that files have changed, whatever their size and time say. Returns those who read them."""
        reported, readers = {path.name for path in paths}, []
        for file in self.files.values():
            # Following links is slow, and a build or a glob makes thousands of paths.
            named = (
                [path for path in file.workspace.touched if path.name in reported] if file.workspace else []
            )
            names = {path.name for path in named}
            changed = {real_path(path) for path in paths if path.name in names}
            if read := changed.intersection(map(real_path, named)):
                self._reports.update(read)
                readers.append(file)
        return readers

    def buffers(self) -> dict[Path, str]:
        return {path: file.source.text for path, file in self.files.items() if isinstance(path, Path)}

    def positions(self, source: SourceText) -> Positions:
        return Positions(source, self.client.encoding)

    def uri_of(self, path: Path) -> str:
        """An open file keeps the client's spelling, even if it was opened through another link."""
        file = self.files.get(path)
        if file is None:
            real = real_path(path)
            same = (
                one for one in self.files.values() if one.source.path and real_path(one.source.path) == real
            )
            file = next(same, None)
        return file.uri if file else from_fs_path(str(path)) or path.as_uri()

    def location(self, source: SourceText, span: Span, asker: str = "") -> types.Location:
        """A span of any file. One without a path is the document that asks, whose URI is `asker`."""
        uri = self.uri_of(source.path) if source.path else asker
        return types.Location(uri, self.positions(source).range(span))
