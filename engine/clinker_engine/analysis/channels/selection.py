"""Which layers apply to one run."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import cast

from clinker_engine.analysis.channels import selectors
from clinker_engine.analysis.channels.layers import Channel, Layers, Selection, group_of
from clinker_engine.analysis.channels.tenant import LayerChoice
from clinker_engine.analysis.graph import Analysis
from clinker_engine.analysis.node import Problem
from clinker_engine.config.model.layers import Manifest
from clinker_engine.diagnostics.codes.channels import INVALID_CHANNEL
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.text.wording import listed, nearest


def select(files: Layers, base: Analysis, choice: LayerChoice) -> Selection:
    """The layers that Clinker applies to `base`, and all that it finds wrong before it applies them."""
    assert base.pipeline
    at, pipeline = base.pipeline.pipeline.name.place, files.adopt(base)
    if refusal := _refusal(files, pipeline, choice):
        return Selection((), [Diagnostic(INVALID_CHANNEL, at, refusal)])
    assert pipeline
    channel = files.channel(choice.channel) if choice.channel else None
    groups, problems = files.groups.layers, [*files.groups.problems, *files.reach(base).problems]
    chosen = set()
    for name in choice.groups:
        named = [group for group in groups if group_of(group).group.name == name]
        first = min(named, key=lambda group: group.source.path or Path(), default=None)
        if first and files.admits(first, pipeline, base):
            chosen.add(first)
        elif first and not group_of(first).group.broken:
            message = f"the `targets` of the group `{name}` do not include `{pipeline}`"
            problems.append(Diagnostic(INVALID_CHANNEL, group_of(first).group.at("targets"), message))
        elif not first:
            known = [group_of(group).group.name for group in groups]
            problems.append(Diagnostic(INVALID_CHANNEL, at, _no_such("group", name, known)))
    for group in groups if channel and choice.auto_groups else ():
        selector = group_of(group).group.match
        if channel and selector is not None and selector.known and files.admits(group, pipeline, base):
            holds, faults = (
                (False, []) if channel.labels is None else selectors.matches(selector, channel.labels)
            )
            problems += faults if holds or faults or group in chosen else files.unmatched(group)
            chosen |= {group} if holds else set()
    layers = [group for group in groups if group in chosen]
    if channel:
        problems += (*channel.problems, *_scope_problems(files, channel))
        layers += filter(None, (channel.manifest, channel.overlays.get(pipeline)))
        if channel.targets and pipeline not in (*channel.targets, *channel.overlays) and not channel.problems:
            message = f"the channel `{channel.id}` does not list `{pipeline}` under `targets`"
            header = cast(Manifest, layers[-1].model).channel
            problems.append(Diagnostic(INVALID_CHANNEL, header.at("targets"), message))
    problems += (problem for layer in layers for problem in files.own_problems(layer))
    return Selection(tuple(layers), list(dict.fromkeys(problems)))


def serves(files: Layers, base: Analysis, choice: LayerChoice) -> bool:
    pipeline = files.id_of(base.source.path) or ""
    if choice.channel and choice.channel in files.catalog.channels:
        channel = files.channel(choice.channel)
        return not channel.targets or pipeline in (*channel.targets, *channel.overlays)
    named = [one for one in files.groups.layers if group_of(one).group.name in choice.groups]
    return bool(choice.channel) or not named or any(files.admits(one, pipeline, base) for one in named)


def _refusal(files: Layers, pipeline: str | None, choice: LayerChoice) -> str | None:
    if not files.catalog.document:
        return "a channel or a group needs a `clinker.toml`; pass its folder as `--base-dir`"
    if pipeline is None:
        return "a channel or a group applies only to a pipeline of `[catalog.pipelines]` in `clinker.toml`"
    name, known = choice.channel, files.catalog.channels
    if name is None or name in known:
        return None
    meant = next((one for one, folder in known.items() if folder.name == Path(name).name), None)
    return (
        f"`--channel` takes the catalog's id, `{meant}`" if meant else _no_such("channel", name, list(known))
    )


def _scope_problems(files: Layers, channel: Channel) -> Iterator[Problem]:
    """Clinker holds every overlay of a channel to its pipeline, whichever is run."""
    for target, overlay in channel.overlays.items():
        if base := files.base(target):
            yield from files.misfits(base, overlay)


def _no_such(kind: str, name: str, known: Sequence[str]) -> str:
    near = nearest(name, known)
    advice = f"; did you mean `{near}`?" if near else f"; choose {listed(known, 'or')}" if known else ""
    return f"there is no {kind} `{name}`{advice}"
