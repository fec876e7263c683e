"""What a run and a preview both start from."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from clinker_engine.analysis.graph import Analysis
from clinker_engine.analysis.sources import base_dir
from clinker_engine.config.model.pipeline import Pipeline
from clinker_engine.run.context import Context
from clinker_engine.run.dlq.policy import ErrorPolicy
from clinker_engine.run.errors import Status
from clinker_engine.run.origins import Origins
from clinker_engine.run.outcome import RunError
from clinker_engine.run.publish import Publisher
from clinker_engine.run.spill.memory import Memory
from clinker_engine.run.variables import Variables
from clinker_engine.workspace.files import Workspace

NO_PIPELINE = "only a pipeline can run; run one that uses this file"
_DEFAULT_MEMORY = 512 << 20


def folder_of(analysis: Analysis) -> Path:
    """A buffer that was never saved has none, so its relative paths find nothing that a workspace holds."""
    return base_dir(analysis) or Path(Path.cwd().anchor, "untitled")


def refusal_of(analysis: Analysis) -> RunError | None:
    """Why a run would not even start."""
    pipeline = analysis.pipeline
    if analysis.blocking_errors:
        return RunError(
            analysis.blocking_errors[0].message, Status.INVALID, span=analysis.blocking_errors[0].at
        )
    if not pipeline:
        return RunError(NO_PIPELINE, Status.INVALID)
    if not any(node.kind == "sink" for node in analysis.nodes):
        return RunError("the pipeline has no sink, so Clinker refuses to run it", Status.INVALID)
    return None


def context_for(
    analysis: Analysis,
    workspace: Workspace,
    publisher: Publisher,
    fixtures: Mapping[str, Path],
    letters: Callable[[Pipeline, Origins, Memory], ErrorPolicy] = ErrorPolicy,
) -> Context:
    """A run that keeps no file does not spill either."""
    pipeline = analysis.pipeline
    assert pipeline
    origins = Origins()
    memory = Memory(_memory_limit(pipeline) if publisher.keep else float("inf"))
    variables = Variables(pipeline, origins)
    return Context(
        analysis, pipeline, workspace, folder_of(analysis), origins, memory, variables,
        letters(pipeline, origins, memory), publisher, fixtures,
    )  # fmt: skip


def _memory_limit(pipeline: Pipeline) -> int:
    """As in Clinker, a limit that cannot be read is no limit of one's own."""
    found = re.fullmatch(r"\s*\+?([0-9]{1,20})([KMG]?)\s*", (pipeline.pipeline.memory.limit or "").upper())
    return int(found[1]) << 10 * " KMG".index(found[2] or " ") if found else _DEFAULT_MEMORY
