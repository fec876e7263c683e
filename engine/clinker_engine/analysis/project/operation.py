"""`[storage]` and `[observability]`: the rules that Clinker applies once it has read them."""

import os
import re
from collections.abc import Iterator
from typing import get_args

from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.node import Problem
from clinker_engine.config.model.base import Section, Text
from clinker_engine.config.model.workspace import Enforced, LineageEvents, Observability, Otlp, Storage
from clinker_engine.config.tree import Place
from clinker_engine.diagnostics.codes.workspace import UNUSABLE_STORAGE
from clinker_engine.diagnostics.codes.yaml import INVALID_VALUE
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.workspace.globs import BadGlob, glob_regex
from clinker_engine.workspace.paths import absolute

Faults = Iterator[tuple[Place, str]]

_ARENA_BYTES = 4_000_000
# What Clinker keeps about a run, beside its outputs.
_RECORD_BYTES = 4 << 20
_DOTTED = r"(?a)[A-Za-z_]\w*(\.[A-Za-z_]\w*)*"
_HTTPS_ORIGIN = r"(?i)https://(\[[0-9a-f:.]+\]|[^\s/?#@:]+)(:[0-9]+)?/?"


def storage_problems(storage: Storage, graph: Graph) -> Iterator[Problem]:
    for at, message in _missing_folder(storage.spill.dir, graph):
        yield Diagnostic(INVALID_VALUE, at, message)
    for at, message in _failing_storage(storage, graph):
        yield Diagnostic(
            UNUSABLE_STORAGE, at, f"{message}; the dry run passes, and the run fails", fails_run=True
        )


def observability_problems(settings: Observability) -> Iterator[Problem]:
    faults = [*_limits(settings)] or [*_lanes(settings)]
    faults += _field_policies(settings)
    faults += _otlp(settings.otlp, settings) if settings.otlp else ()
    faults += _lineage(settings.lineage, settings) if settings.lineage else ()
    return (Diagnostic(INVALID_VALUE, at, message) for at, message in faults)


def _failing_storage(storage: Storage, graph: Graph) -> Faults:
    staging, publication = storage.staging, storage.publication
    if staging.enabled:
        yield from _needs(staging, "dir", "enabled")
        yield from _missing_folder(staging.dir, graph)
        for pattern in staging.patterns:
            try:
                glob_regex(pattern)
            except BadGlob as reason:
                yield pattern.place, f"this pattern is malformed: {reason}"
    if publication.mode == "local_then_publish":
        yield from _needs(publication, "local_spool_dir", "mode")
        yield from _missing_folder(publication.local_spool_dir, graph)
    least = publication.max_attempt_bytes + _RECORD_BYTES
    if beyond := list(_limits(publication)):
        yield from beyond
    elif publication.sweep_byte_limit < least and not publication.broken:
        at = _blamed(publication, "sweep_byte_limit", "max_attempt_bytes")
        yield at, f"`sweep_byte_limit` must be at least {least:,}, which is 4 MiB over `max_attempt_bytes`"


def _missing_folder(written: Text | None, graph: Graph) -> Faults:
    if written is None or not written.known or "\0" in written or not graph.source.path:
        return
    workspace, start = graph.workspace, graph.invocation.run_from
    if not (start or graph.kind == "pipeline" or os.path.isabs(written)):
        return
    starts = [start] if start else [graph.source.path.parent, graph.catalog.root or "", workspace.root or ""]
    paths = [absolute(written, folder) for folder in starts]
    if all(map(workspace.holds, paths)):
        is_missing = not any(map(workspace.is_folder, paths))
    else:
        # It may be on another machine, unless the command line says that Clinker is started on this one.
        is_missing = bool(workspace.invocation.run_from) and not any(map(os.path.isdir, paths))
    if is_missing:
        where = "" if os.path.isabs(written) else " where Clinker is started"
        yield written.place, f"there is no folder `{written}`{where}, and Clinker does not create it"


def _lanes(settings: Observability) -> Faults:
    keys = "ordinary_lane_bytes", "high_severity_lane_bytes"
    ordinary, serious, arena = (
        settings.ordinary_lane_bytes,
        settings.high_severity_lane_bytes,
        settings.arena_bytes,
    )
    if not settings.broken.isdisjoint({*keys, "arena_bytes", "max_batch_bytes"}):
        return
    if ordinary and serious:
        if ordinary + serious != (arena or ordinary + serious):
            yield settings.at("arena_bytes"), "`arena_bytes` must be the sum of the two lanes"
    else:
        arena = arena or _ARENA_BYTES
        serious = arena - ordinary if ordinary else serious or max(arena // 4, 1)
        ordinary = arena - serious
    if min(ordinary, serious) <= 0:
        yield _blamed(settings, *keys, "arena_bytes"), "`arena_bytes` must have room for both lanes"
    elif settings.max_batch_bytes > min(ordinary, serious):
        at = _blamed(settings, "max_batch_bytes", *keys[::-1], "arena_bytes")
        yield (
            at,
            f"`max_batch_bytes` must fit in each lane, and one has only {min(ordinary, serious):,} bytes",
        )


def _otlp(otlp: Otlp, settings: Observability) -> Faults:
    yield from list(_limits(otlp)) or (
        *_at_most(otlp, "connect_timeout_ms", otlp, "request_timeout_ms"),
        *_at_most(otlp, "request_timeout_ms", otlp, "retry_total_timeout_ms"),
        *_at_most(otlp, "retry_total_timeout_ms", settings, "flush_timeout_ms"),
    )
    if otlp.endpoint.known and not re.fullmatch(_HTTPS_ORIGIN, otlp.endpoint):
        yield otlp.endpoint.place, "`endpoint` must be `https://` and a host, with no path and no password"
    yield from _only_with(otlp.auth, "reference", "mode", "reference")


def _lineage(lineage: LineageEvents, settings: Observability) -> Faults:
    yield from list(_limits(lineage)) or _at_most(lineage, "max_event_bytes", lineage, "queue_bytes")
    if lineage.broken:
        return
    if lineage.identity_mode == "external" and not lineage.dataset:
        message = "lineage needs a `dataset` for each source and sink, or another `identity_mode`"
        yield settings.key_at("lineage"), message
    elif lineage.identity_mode != "external" and lineage.dataset:
        yield lineage.key_at("dataset"), '`dataset` goes only with `identity_mode = "external"`'
    seen = set()
    for dataset in lineage.dataset:
        names = tuple(map(dataset.has, ("canonical_datasource", "catalog_namespace", "catalog_name")))
        if dataset.node in seen:
            yield dataset.node.place, f"`{dataset.node}` has a `dataset` already"
        elif names not in ((True, False, False), (False, True, True)):
            message = "write either `canonical_datasource`, or both `catalog_namespace` and `catalog_name`"
            yield dataset.node.place, message
        seen.add(dataset.node)


def _field_policies(settings: Observability) -> Faults:
    seen = set()
    for policy in settings.field_policy:
        for name in (policy.event, policy.field):
            if name.known and not re.fullmatch(_DOTTED, name):
                yield name.place, "this must be names joined by dots, such as `run.completed`"
        yield from _only_with(policy, "replacement", "action", "replace")
        if (policy.event, policy.field) in seen and not policy.broken:
            yield policy.field.place, f"`{policy.field}` of `{policy.event}` has a policy already"
        seen.add((policy.event, policy.field))


def _limits(section: Section) -> Faults:
    for key, hint in type(section).__annotations__.items():
        limit = next((marker for marker in get_args(hint) if isinstance(marker, Enforced)), None)
        is_read = section.has(key) and key not in section.broken
        if limit and is_read and not limit.least <= getattr(section, key) <= limit.most:
            yield section.at(key), f"`{key}` must be from {limit.least} to {limit.most:,}"


def _at_most(section: Section, key: str, other: Section, bound: str) -> Faults:
    value, most = getattr(section, key), getattr(other, bound)
    if value > most and key not in section.broken and bound not in other.broken:
        at = section.at(key) if section.has(key) else other.at(bound)
        yield at, f"`{key}` ({value:,}) may not be more than `{bound}` ({most:,})"


def _needs(section: Section, key: str, because: str) -> Faults:
    if not (section.has(key) or section.broken):
        yield section.at(because), f"this needs `{key}` too"


def _only_with(section: Section, key: str, choice: str, value: str) -> Faults:
    if getattr(section, choice) == value:
        yield from _needs(section, key, choice)
    elif section.has(key) and not section.broken:
        yield section.key_at(key), f'`{key}` goes only with `{choice} = "{value}"`'


def _blamed(section: Section, *keys: str) -> Place:
    return section.at(next(filter(section.has, keys), keys[0]))
