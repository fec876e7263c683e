"""The work that reads every tenant's files, and so has no place in the process that answers keystrokes."""

from typing import Any

from clinker_engine.analysis.channels import reports
from clinker_engine.analysis.graph import Analysis
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.text.source import Span
from clinker_lsp.preview.worker.jobs import Job, OnProgress, Result


def for_all_tenants(file: Analysis, job: Job[Any], progress: OnProgress) -> list[Diagnostic[Span]]:
    """The diagnostics of a pipeline or a group, with those that it has for any of its tenants."""
    broken = reports.breakages(file) if file.kind == "pipeline" else []
    return [*file.diagnostics, *(one.diagnostic for one in broken)]


def channels(file: Analysis, job: Job[Any], progress: OnProgress) -> list[str]:
    """The channels that run a pipeline, or that a layer applies to."""
    if not file.applied:
        return reports.channels_of(file)
    tenants = reports.tenants_for(file)
    outcomes = reports.outcomes_of(tenants.layers.open(file.source, file.kind), tenants)
    same = (one for one in outcomes if one.compiled.analysis.source.path == file.applied.source.path)
    return [str(one.tenant.channel) for one in same if one.tenant.channel]


def itself(result: Result) -> Result:
    return result
