"""Reads a workspace's channels and groups, and finds what is wrong among their files."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, cast

from clinker_engine.analysis.analyse import analyse_alone, read_file
from clinker_engine.analysis.channels import selectors
from clinker_engine.analysis.channels.scope import Reach, reach_of, scope_faults
from clinker_engine.analysis.channels.shape_faults import shape_faults
from clinker_engine.analysis.graph import Analysis
from clinker_engine.analysis.node import Problem
from clinker_engine.analysis.project_config import Catalog, Listed
from clinker_engine.analysis.wording import did_you_mean
from clinker_engine.config.document import Document, read_document
from clinker_engine.config.edits import retyped
from clinker_engine.config.model.base import Text
from clinker_engine.config.model.layers import Group, Layer, Manifest, Overlay
from clinker_engine.config.model.ops import CANNOT_APPLY
from clinker_engine.config.tree import Chunk, Place
from clinker_engine.diagnostics.codes.channels import INVALID_CHANNEL, UNUSED_LAYER
from clinker_engine.diagnostics.diagnostic import Diagnostic, Related
from clinker_engine.lazy import cached_property
from clinker_engine.record import Record
from clinker_engine.text.source import SourceText
from clinker_engine.workspace.file_kinds import GROUP_SUFFIX, MANIFEST_FILE, KindName, kind_of
from clinker_engine.workspace.files import Unreadable, Workspace
from clinker_engine.workspace.paths import absolute, real_path
from clinker_engine.workspace.walk import walk


class Channel(Record):
    id: str
    manifest: Document | None
    # By the id of the pipeline.
    overlays: dict[str, Document]
    # What is wrong with its files, whichever pipeline is run.
    problems: list[Problem]

    @property
    def targets(self) -> Sequence[str]:
        return cast(Manifest, self.manifest.model).channel.targets if self.manifest else ()

    @cached_property
    def labels(self) -> selectors.Labels | None:
        """None where a mistake may hide some."""
        model = cast(Manifest, self.manifest.model) if self.manifest else None
        intact = model and model.yaml.complete and "labels" not in model.broken
        return selectors.labels_of(model) if model and intact else None


class Selection(NamedTuple):
    # Lowest first.
    layers: tuple[Document, ...]
    problems: list[Problem]


def group_of(document: Document) -> Group:
    return cast(Group, document.model)


class Layers:
    """Reads each file of one workspace once, however many tenants share it."""

    def __init__(self, catalog: Catalog, workspace: Workspace) -> None:
        self.catalog, self.workspace = catalog, workspace
        self.documents: dict[Chunk, Document] = {}
        self._read: dict[Path | None, Document] = {}
        self._ids: dict[Path | None, str | None] = {}
        self._channels: dict[str, Channel] = {}
        self._bases: dict[str, Analysis | None] = {}
        self._reaches: dict[Analysis, Reach] = {}
        self._own: dict[Document, list[Problem]] = {}
        self._unmatched: dict[Document, list[Problem]] = {}
        self._misfits: dict[tuple[Analysis, Document | None], list[Problem]] = {}
        if catalog.document:
            self.documents[catalog.document.frame] = catalog.document

    def open(self, source: SourceText, kind: KindName) -> Document:
        """Has `source` stand for the file at its path, unless that was read already."""
        if source.path not in self._read:
            self._read[source.path] = document = read_document(source, {}, kind)
            self.documents[document.frame] = document
        return self._read[source.path]

    def read(self, path: Path, kind: KindName) -> Document:
        """Raises `Unreadable`."""
        return self._read.get(path) or self.open(self.workspace.read(path), kind)

    def own_problems(self, layer: Document) -> list[Problem]:
        """What a layer's text shows by itself."""
        if layer not in self._own:
            found = [*layer.diagnostics, *shape_faults(cast(Layer, layer.model))]
            if layer.kind == "group":
                refused = (one.code.rejected and not one.clinker_code for one in found)
                found = [
                    o.replace(clinker_code="E123") if r else o for o, r in zip(found, refused, strict=True)
                ]
            self._own[layer] = found
        return self._own[layer]

    def _unreadable(self, layer: Document) -> Iterator[Problem]:
        """Those of its own problems that stop a run to which the layer does not apply."""
        return (
            one for one in self.own_problems(layer) if one.code.rejected and one.clinker_code != CANNOT_APPLY
        )

    def id_of(self, pipeline: Path | None) -> str | None:
        if pipeline not in self._ids:
            self._ids[pipeline] = self._pipeline_ids.get(real_path(pipeline)) if pipeline else None
        return self._ids[pipeline]

    def channel_in(self, folder: Path) -> str | None:
        return self._channel_ids.get(folder) or self._real_channel_ids.get(real_path(folder))

    @cached_property
    def _pipeline_ids(self) -> dict[Path, str]:
        return {real_path(path): name for name, path in self.catalog.pipelines.items()}

    @cached_property
    def _channel_ids(self) -> dict[Path, str]:
        return {path: name for name, path in self.catalog.channels.items()}

    @cached_property
    def _real_channel_ids(self) -> dict[Path, str]:
        return {real_path(path): name for name, path in self.catalog.channels.items()}

    def adopt(self, base: Analysis) -> str | None:
        """Has `base` stand for its pipeline, whose id is returned."""
        if name := self.id_of(base.source.path):
            self._bases[name] = base
        return name

    def latest(self, base: Analysis) -> Analysis:
        """An analysis of the same text that is in use already, and so has its tenants compiled."""
        known = self._bases.get(self.id_of(base.source.path) or "")
        return known if known and known.source.text == base.source.text else base

    def base(self, pipeline: str) -> Analysis | None:
        """A pipeline of the catalog, without any layer."""
        if pipeline not in self._bases:
            try:
                source = self.workspace.read(self.catalog.pipelines[pipeline])
                base = analyse_alone(read_file(source, self.workspace, self.catalog))
                self._bases[pipeline] = base if base.pipeline else None
            except (KeyError, Unreadable):
                self._bases[pipeline] = None
        return self._bases[pipeline]

    def reach(self, base: Analysis) -> Reach:
        if base not in self._reaches:
            self._reaches[base] = reach_of(base, self.catalog)
            if document := base.document:
                self.documents |= dict.fromkeys((document.frame, *document.starts), document)
        return self._reaches[base]

    def channel(self, name: str) -> Channel:
        """A channel of the catalog."""
        if name not in self._channels:
            self._channels[name] = self._read_channel(name)
        return self._channels[name]

    def channels_of(self, pipeline: str) -> Iterator[Channel]:
        channels = map(self.channel, self.catalog.channels)
        return (one for one in channels if pipeline in one.targets or pipeline in one.overlays)

    def _read_channel(self, name: str) -> Channel:
        folder = self.catalog.channels[name]
        try:
            manifest = self.read(folder / MANIFEST_FILE, "manifest")
        except Unreadable as reason:
            entry = next(one for one in self.catalog.channels if one == name)
            message = f"the `{MANIFEST_FILE}` of `{name}` {reason}"
            return Channel(name, None, {}, [Diagnostic(INVALID_CHANNEL, cast(Text, entry).place, message)])
        header = cast(Manifest, manifest.model).channel
        problems = [*self._unreadable(manifest), *self._unknown(header.targets, "pipelines")]
        if header.name.known and header.name != name:
            message = f"`clinker.toml` lists this folder as `{name}`, and `name` must be the same"
            fixes = retyped(header.name.scalar, name, safe=True)
            problems.append(Diagnostic(INVALID_CHANNEL, header.name.place, message, fixes=fixes))
        for index, target in enumerate(header.targets):
            if target.known and target in header.targets[:index]:
                problems.append(Diagnostic(INVALID_CHANNEL, target.place, f"`{target}` is listed twice"))
        channel = Channel(name, manifest, {}, problems)
        certain = all([self._add_overlay(channel, path, link) for path, link in self._files_below(folder)])  # noqa: C419
        for target in header.targets if certain else ():
            if target in self.catalog.pipelines and target not in channel.overlays:
                message = (
                    f"`{target}` needs an overlay, though it change nothing: a `.yaml` file in this folder "
                    f"with `channel: {{target: {target}}}`"
                )
                problems.append(Diagnostic(INVALID_CHANNEL, target.place, message))
        return channel

    def _files_below(self, folder: Path) -> Iterator[tuple[Path, bool]]:
        """Each file, and each link to a folder, with whether it is a link."""
        for listing in walk(folder, self.workspace):
            names = (*listing.files, *listing.links.intersection(listing.folders))
            yield from ((listing.path / name, name in listing.links) for name in names)

    def _add_overlay(self, channel: Channel, path: Path, is_link: bool) -> bool:
        """Takes in one file of a channel's folder. False if it may be meant for a target that it lacks."""
        assert channel.manifest
        header, problems = cast(Manifest, channel.manifest.model).channel, channel.problems
        is_direct = path.parent == self.catalog.channels[channel.id]
        if is_link and is_direct:
            message = f"`{path.name}` is a link, which Clinker refuses in a channel's folder"
            problems.append(Diagnostic(INVALID_CHANNEL, header.name.place, message))
        if path.name == MANIFEST_FILE or path.suffix not in (".yaml", ".yml"):
            return True
        if not is_direct or path.suffix == ".yml":
            problems += self._stray(path, "overlay") if is_direct or not self.channel_in(path.parent) else ()
            return True
        try:
            overlay = self.read(path, "overlay")
        except Unreadable as reason:
            problems.append(Diagnostic(INVALID_CHANNEL, header.name.place, f"`{path.name}` {reason}"))
            return False
        problems += self._unreadable(overlay)
        target = cast(Overlay, overlay.model).channel.target
        if target not in self.catalog.pipelines:
            problems += self._unknown([target], "pipelines")
            return False
        if first := channel.overlays.get(target):
            message = f"`{first.source.name}` is the overlay of `{target}` already; merge the two files"
            related = (Related[Place](cast(Overlay, first.model).channel.target.place, "the other overlay"),)
            problems.append(Diagnostic(INVALID_CHANNEL, target.place, message, related=related))
        elif (
            target not in header.targets
            and header.targets
            and set(header.targets) <= {*self.catalog.pipelines}
        ):
            message = f"`{MANIFEST_FILE}` does not list `{target}` under `targets`"
            related = (Related[Place](header.at("targets"), "add it here"),)
            problems.append(Diagnostic(INVALID_CHANNEL, target.place, message, related=related))
        channel.overlays.setdefault(target, overlay)
        return True

    def _stray(self, path: Path, kind: KindName) -> list[Problem]:
        """The warning for a file that is written as a layer, but that Clinker passes over."""
        try:
            is_layer = path in self._read or kind_of(self.workspace.read(path)) == kind
            model = self.read(path, kind).model if is_layer else None
        except Unreadable:
            return []
        if isinstance(model, Overlay) and model.channel.target.known:
            message = (
                "Clinker never applies this overlay: it reads only `*.yaml` directly in a channel's folder"
            )
            return [Diagnostic(UNUSED_LAYER, model.channel.target.place, message)]
        if isinstance(model, Group):
            message = f"Clinker never applies this group, as its file's name does not end in `{GROUP_SUFFIX}`"
            return [Diagnostic(UNUSED_LAYER, model.key_at("group"), message)]
        return []

    def _unknown(self, ids: Sequence[Text], table: str) -> Iterator[Problem]:
        known: Listed = getattr(self.catalog, table)
        for name in ids if self.catalog.complete else ():
            if name.known and name not in known:
                message = f"`[catalog.{table}]` of `clinker.toml` has no id `{name}`"
                meant = [one for one, path in known.items() if Path(name).name in (path.name, path.stem)]
                if len(meant) == 1:
                    message += f"; that file's is `{meant[0]}`"
                    yield Diagnostic(
                        INVALID_CHANNEL, name.place, message, fixes=retyped(name.scalar, meant[0])
                    )
                else:
                    yield did_you_mean(INVALID_CHANNEL, name, message, known)

    @cached_property
    def group_root(self) -> Path | None:
        return self.catalog.root and absolute(self.catalog.group_root, self.catalog.root)

    @cached_property
    def groups(self) -> Selection:
        """Every group, in order of precedence, and what is wrong with their files."""
        groups, problems = list[Document](), list[Problem]()
        anywhere = Place(self.catalog.document.frame, 0, 0) if self.catalog.document else None
        for path, is_link in self._files_below(self.group_root) if self.group_root else ():
            try:
                if is_link:
                    raise Unreadable("is a link, which Clinker refuses among the groups")
                if path.name.endswith(GROUP_SUFFIX):
                    groups.append(self.read(path, "group"))
                elif path.suffix in (".yaml", ".yml"):
                    problems += self._stray(path, "group")
            except Unreadable as reason:
                if anywhere:
                    problems.append(Diagnostic(INVALID_CHANNEL, anywhere, f"`{path.name}` {reason}", "E123"))
        first: dict[str, Text] = {}
        for group in groups:
            header = group_of(group).group
            problems += self._unreadable(group)
            problems += self._unknown(header.targets.pipelines, "pipelines")
            problems += self._unknown(header.targets.compositions, "compositions")
            if header.name.known and first.setdefault(header.name, header.name) is not header.name:
                message = (
                    f"another group is called `{header.name}` too, and `--group` applies only one of them"
                )
                related = (Related[Place](first[header.name].place, "the other group"),)
                problems.append(Diagnostic(UNUSED_LAYER, header.name.place, message, related=related))
        return Selection(tuple(sorted(groups, key=_precedence)), problems)

    def admits(self, group: Document, pipeline: str, base: Analysis) -> bool:
        targets = group_of(group).group.targets
        return pipeline in targets.pipelines or not self.reach(base).ids.isdisjoint(targets.compositions)

    def misfits(self, base: Analysis, layer: Document | None) -> list[Problem]:
        """Why `layer`, if it is an overlay, or else any layer, cannot be applied to a pipeline."""
        if (base, layer) not in self._misfits:
            reach, model = self.reach(base), layer and layer.model
            faults = scope_faults(model, base, reach) if isinstance(model, Overlay) else ()
            self._misfits[base, layer] = [*reach.problems, *faults]
        return self._misfits[base, layer]

    def unmatched(self, group: Document) -> list[Problem]:
        """The warning for a selector that holds for no channel."""
        if group not in self._unmatched:
            selector, everyone = group_of(group).group.match, list[selectors.Labels]()
            self._unmatched[group] = []
            for name in self.catalog.channels:
                labels = self.channel(name).labels
                if not selector or labels is None or any(selectors.matches(selector, labels)):
                    return []
                everyone.append(labels)
            if selector and everyone:
                self._unmatched[group] = [selectors.matches_no_one(selector, everyone)]
        return self._unmatched[group]


def _precedence(group: Document) -> tuple[int, str, Path]:
    header = group_of(group).group
    return max(-(2**31), min(header.priority, 2**31 - 1)), header.name, group.source.path or Path()
