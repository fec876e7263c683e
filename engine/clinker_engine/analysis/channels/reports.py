"""What the tenants mean for one file: the analysis of a layer, and the tenants that a pipeline breaks."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple, cast

from clinker_engine.analysis.analyse import Shared, conclude
from clinker_engine.analysis.channels import selectors
from clinker_engine.analysis.channels.apply import Fault, Found, TenantOutcome, Tenants, is_ignored
from clinker_engine.analysis.channels.layers import Layers, group_of
from clinker_engine.analysis.channels.tenant import LayerChoice
from clinker_engine.analysis.graph import Analysis, Graph
from clinker_engine.analysis.node import Problem
from clinker_engine.config.document import Document
from clinker_engine.config.model.layers import Layer
from clinker_engine.config.tree import Place
from clinker_engine.diagnostics.code import Severity
from clinker_engine.diagnostics.codes.channels import UNUSED_LAYER
from clinker_engine.diagnostics.diagnostic import Diagnostic, Elsewhere, FileDiagnostic, Related, relayed
from clinker_engine.text.source import Span
from clinker_engine.text.wording import listed
from clinker_engine.workspace.file_kinds import GROUP_SUFFIX, MANIFEST_FILE

_MOST_RELATED = 5
# A quick analysis of a group reads this many channels, and more only until one has the group.
_QUICK_CHANNELS = 5


class Breakage(NamedTuple):
    """One problem that a pipeline has for some of its tenants."""

    # In the pipeline's file. It names the tenants, and has the first few causes as related places.
    diagnostic: Found
    channels: list[str]
    # The problem as each layer that has it shows it.
    causes: list[FileDiagnostic]
    # Whether the text that fails is the pipeline's own.
    in_base: bool

    @property
    def is_of_one_layer(self) -> bool:
        return not self.in_base and len({cause.source.path for cause in self.causes}) == 1


def tenants_for(graph: Graph, shared: Shared | None = None) -> Tenants:
    shared, key = {} if shared is None else shared, (graph.catalog, graph.workspace.root)
    if key not in shared:
        shared[key] = Tenants(Layers(graph.catalog, graph.workspace))
    return shared[key]


def channels_of(base: Graph) -> list[str]:
    """The ids of the channels that run a pipeline."""
    layers = Layers(base.catalog, base.workspace)
    pipeline = layers.id_of(base.source.path)
    return [str(channel.id) for channel in layers.channels_of(pipeline)] if pipeline else []


def breakages(base: Analysis, shared: Shared | None = None) -> list[Breakage]:
    """Compiles a pipeline, which was analysed without any layer, for each channel that runs it."""
    tenants = tenants_for(base, shared)
    base = tenants.layers.latest(base)
    pipeline = tenants.layers.adopt(base) if base.pipeline else None
    if not (pipeline and base.document) or any(one.code.rejected for one in base.document.diagnostics):
        return []
    alike: dict[object, list[tuple[str, Fault]]] = {}
    for channel in tenants.layers.channels_of(pipeline):
        outcome = tenants.apply(base, LayerChoice(channel.id))
        for fault in outcome.faults:
            found = fault.shown
            matters = found.code.rejected or (fault.of_applying and found.code.severity.serious)
            if matters and not is_ignored(found, outcome.compiled.analysis):
                cause = (
                    found.origin if found.origin and not fault.in_base else FileDiagnostic(base.source, found)
                )
                file = None if fault.of_applying else (cause.source.path, cause.diagnostic.at)
                alike.setdefault((found.code, found.at, cause.diagnostic.message, file), []).append(
                    (str(channel.id), fault)
                )
    found_all = (_breakage(faults) for faults in alike.values())
    return [one for one in found_all if not base.ignores(one.diagnostic.code, one.diagnostic.at)]


def _breakage(faults: Sequence[tuple[str, Fault]]) -> Breakage:
    first = faults[0][1]
    found, channels = first.shown, list(dict.fromkeys(channel for channel, _ in faults))
    origins = (fault.shown.origin for _, fault in faults)
    causes = list({(one.source.path, one.diagnostic.at): one for one in origins if one}.values())
    note = "after this change" if first.in_base else "the problem is here"
    related = [
        Related[Span](Elsewhere(one.source, one.diagnostic.at), note) for one in causes[:_MOST_RELATED]
    ]
    message = (
        found.message
        if first.in_base or len({one.source.path for one in causes}) < 2
        else causes[0].diagnostic.message
    )
    diagnostic = Diagnostic(
        found.code, found.at, f"{_for(channels)}: {message}", found.clinker_code, related=tuple(related)
    )
    return Breakage(diagnostic, channels, causes, first.in_base)


def _for(channels: Sequence[str]) -> str:
    return f"for the tenant{'s' * (len(channels) > 1)} {listed(channels, most=5)}"


def analyse_layer(file: Graph, tenants: Tenants, *, quick: bool = False) -> Analysis:
    """A manifest, an overlay or a group, with each problem that it has for any tenant that it applies to."""
    layers = tenants.layers
    document = layers.open(file.source, file.kind)
    file = file.replace(source=document.source, document=document)
    problems = [*layers.own_problems(document), *_placement(document, layers)]
    found = {_key(one): one for one in (_own(problem, document, layers) for problem in problems) if one}
    outcomes = list(outcomes_of(document, tenants, quick=quick))
    header = document.span(cast(Layer, document.model).place)
    channels: dict[object, list[str]] = {}
    for outcome in outcomes:
        for fault in outcome.faults:
            cause = fault.shown.origin or FileDiagnostic(outcome.compiled.analysis.source, fault.shown)
            if cause.source is document.source:
                one = cause.diagnostic
            elif cause.severity is Severity.ERROR and not is_ignored(fault.shown, outcome.compiled.analysis):
                one = relayed(cause.diagnostic, cause.source, header)
            else:
                continue
            if _key(one) not in found or _key(one) in channels:
                found.setdefault(_key(one), one)
                channels.setdefault(_key(one), []).extend(filter(None, [outcome.tenant.channel]))
    for key, names in channels.items():
        if names and not found[key].origin and found[key].code.severity.serious:
            named = _for(list(dict.fromkeys(names)))
            found[key] = found[key].replace(message=f"{named}: {found[key].message}")
    applied = outcomes[0].analysis if outcomes else None
    return conclude(file, (*file.settings.diagnostics, *found.values()), applied=applied)


def _key(found: Found) -> object:
    cause = found.origin
    return found.code, (cause.source.path, cause.diagnostic.at) if cause else found.at


def _own(problem: Problem, document: Document, layers: Layers) -> Found | None:
    if not document.owns(problem.at):
        return None
    others = (layers.documents.get(note.at.chunk) for note in problem.related if isinstance(note.at, Place))
    return document.replace(layers=tuple(filter(None, others))).located(problem)


def _channel_above(document: Document, layers: Layers) -> str | None:
    path = document.source.path
    folders = () if not path else [path.parent] if document.kind == "manifest" else path.parents
    return next(filter(None, map(layers.channel_in, folders)), None)


def _placement(document: Document, layers: Layers) -> Iterable[Problem]:
    """The problems of a layer among the workspace's other files, and of others beside it."""
    path, model = document.source.path, cast(Layer, document.model)
    selector = group_of(document).group.match if document.kind == "group" else None
    if selector is not None and selector.known:
        yield from selectors.text_faults(selector)
    if not (path and layers.catalog.document and layers.catalog.complete):
        return
    if document.kind != "group":
        if channel := _channel_above(document, layers):
            yield from layers.channel(channel).problems
        elif document.kind == "manifest" or not layers.workspace.is_file(path.with_name(MANIFEST_FILE)):
            # The manifest, if there is one, reports it for the whole folder.
            message = "Clinker never reads this folder: `[catalog.channels]` of `clinker.toml` lacks it"
            yield Diagnostic(UNUSED_LAYER, model.key_at("channel"), message)
    elif layers.group_root and path.is_relative_to(layers.group_root):
        yield from layers.groups.problems
        if selector and selector.known and path.name.endswith(GROUP_SUFFIX):
            yield from layers.unmatched(document)
    else:
        message = f"Clinker never reads this file: it looks for groups only in `{layers.catalog.group_root}`"
        yield Diagnostic(UNUSED_LAYER, model.key_at("group"), message)


def outcomes_of(document: Document, tenants: Tenants, *, quick: bool = False) -> Iterator[TenantOutcome]:
    """Each pipeline that a layer applies to, for each tenant that has the layer."""
    layers = tenants.layers
    if document.kind == "group":
        yield from _group_outcomes(document, tenants, quick) if document in layers.groups.layers else ()
    elif name := _channel_above(document, layers):
        channel = layers.channel(name)
        for target in dict.fromkeys((*channel.targets, *channel.overlays)):
            if document in (channel.manifest, channel.overlays.get(target)) and (base := layers.base(target)):
                yield tenants.apply(base, LayerChoice(name))


def _group_outcomes(group: Document, tenants: Tenants, quick: bool) -> Iterator[TenantOutcome]:
    layers, header = tenants.layers, group_of(group).group
    pipelines = layers.catalog.pipelines if header.targets.compositions else header.targets.pipelines
    for pipeline in pipelines:
        base = layers.base(pipeline)
        if not (base and layers.admits(group, pipeline, base)):
            continue
        concerned: list[TenantOutcome] = []
        for read, channel in enumerate(layers.channels_of(pipeline), 1) if header.match else ():
            if (
                header.match
                and channel.labels is not None
                and any(selectors.matches(header.match, channel.labels))
            ):
                concerned.append(tenants.apply(base, LayerChoice(channel.id)))
            if quick and concerned and read >= _QUICK_CHANNELS:
                break
        yield from concerned
        if not concerned and header.name.known:
            # Only `--group` applies it, and it may build on what that is given with. The best try counts.
            lower = layers.groups.layers[: layers.groups.layers.index(group)]
            others = [group_of(one).group.name for one in lower if layers.admits(one, pipeline, base)]
            tries = chain(
                (LayerChoice(None, (*names, header.name)) for names in ((), *zip(others), others)),
                (LayerChoice(channel.id, (header.name,)) for channel in layers.channels_of(pipeline)),
            )
            yield _soundest((tenants.apply(base, choice) for choice in tries), group)


def _soundest(outcomes: Iterator[TenantOutcome], group: Document) -> TenantOutcome:
    def errors(outcome: TenantOutcome) -> int:
        origins = (fault.shown.origin for fault in outcome.faults if fault.shown.code.rejected)
        return sum(bool(origin and origin.source is group.source) for origin in origins)

    best = next(outcomes)
    while errors(best) and (other := next(outcomes, None)):
        best = min(best, other, key=errors)
    return best
