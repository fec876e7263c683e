"""What the operators of one run or preview share, and how it is set up."""

import re
from collections.abc import Callable, Collection, Mapping
from enum import Enum, auto
from pathlib import Path
from typing import Any

from clinker_engine.analysis.folders import pipeline_folder, start_folder
from clinker_engine.analysis.graph import Analysis
from clinker_engine.config.model.nodes import SourceNode
from clinker_engine.config.model.pipeline import Pipeline
from clinker_engine.record import Record
from clinker_engine.run import quirks
from clinker_engine.run.clock import Clock
from clinker_engine.run.coverage.branches import BranchId
from clinker_engine.run.dlq.key_groups import KeyGroups
from clinker_engine.run.dlq.policy import ErrorPolicy
from clinker_engine.run.errors import RowError, RunError, Status
from clinker_engine.run.origins import Origins
from clinker_engine.run.publish import Publisher
from clinker_engine.run.rows import origin_of
from clinker_engine.run.spill.memory import Memory
from clinker_engine.run.step import Step
from clinker_engine.run.variables import Variables
from clinker_engine.values.values import to_text
from clinker_engine.workspace.files import Workspace

NO_PIPELINE = "only a pipeline can run; run one that uses this file"
_DEFAULT_MEMORY = 512 << 20


class Mode(Enum):
    # Writes its outputs, and spills rows to disk at the memory limit.
    RUN = auto()
    # Writes no file of any kind.
    PREVIEW = auto()


class Context(Record):
    mode: Mode
    # Of the pipeline, even for an operator inside a composition.
    analysis: Analysis
    pipeline: Pipeline
    workspace: Workspace
    # The pipeline's folder, where the relative paths of its sources start.
    folder: Path
    origins: Origins
    memory: Memory
    variables: Variables
    error_policy: ErrorPolicy
    # Where rows wait for the rest of their groups, if any source has a correlation key.
    key_groups: KeyGroups | None
    # The only way to write a file. A preview's keeps nothing.
    publisher: Publisher
    # The file that a source reads in place of its own, by the source's name.
    fixtures: Mapping[str, Path]
    # In a preview, how many rows of each port the operators describe.
    kept_rows: int = 0
    # In a preview, whether every row carries a mark, by which it can be followed.
    tracing: bool = False
    # In a preview, as in `RunRequest`.
    witnesses: int = 1
    altered: Collection[BranchId] = ()

    def fixture_of(self, source: str) -> Path | None:
        """A source inside a composition takes the fixture of `call.source`, or else that of its own name."""
        return self.fixtures.get(source) or self.fixtures.get(source.rpartition(".")[2])

    def run_error(self, error: RowError, step: Step[Any] | None = None) -> RunError:
        """`error` as the user is shown it. `step` is the one that met it, if any did."""
        file, line = error.where
        if error.row:
            origin = origin_of(error.row)
            file, line = self.origins.file(origin).path, self.origins.line(origin)
        return RunError(
            error.message,
            quirks.COMPOSITION_FAILURE if step and step.callers else error.status,
            step.name if step else None,
            step.span(error.at) if step else self.analysis.span(error.at) if error.at else None,
            (error.at.text or None) if error.at else None,
            file,
            line,
            error.column,
            None if error.value is None else to_text(error.value),
            error.cell,
        )


def context_for(
    analysis: Analysis,
    workspace: Workspace,
    mode: Mode,
    fixtures: Mapping[str, Path],
    make_policy: Callable[[Pipeline, Origins, Memory], ErrorPolicy] = ErrorPolicy,
    out_dir: Path | None = None,
    *,
    clock: Clock | None = None,
    spills: bool = False,
) -> Context:
    """A fresh context, for one run of the pipeline. With `spills`, even a preview keeps to `memory.limit`."""
    pipeline, folder, origins = analysis.pipeline, folder_of(analysis), Origins()
    assert pipeline
    memory = Memory(memory_limit(pipeline) if spills or mode is Mode.RUN else float("inf"))
    policy = make_policy(pipeline, origins, memory)
    is_correlated = any(node.model.config.correlation_key for node in analysis.of(SourceNode))
    key_groups = KeyGroups(policy, origins, memory) if is_correlated else None
    publisher = Publisher(start_folder(analysis) or folder, out_dir, keep=mode is Mode.RUN)
    variables = Variables(pipeline, analysis, origins)
    if clock:
        variables.stop_clock(clock)
    return Context(
        mode, analysis, pipeline, workspace, folder, origins, memory, variables,
        policy, key_groups, publisher, fixtures,
    )  # fmt: skip


def folder_of(analysis: Analysis) -> Path:
    """A buffer that was never saved has none, so its relative paths find nothing that a workspace holds."""
    return pipeline_folder(analysis) or Path(Path.cwd().anchor, "untitled")


def refusal_of(analysis: Analysis) -> RunError | None:
    """Why a run would not even start."""
    if errors := analysis.blocking_errors:
        return RunError(errors[0].message, Status.INVALID, span=errors[0].at)
    if not analysis.pipeline:
        return RunError(NO_PIPELINE, Status.INVALID)
    if not any(node.kind == "sink" for node in analysis.nodes):
        return RunError("the pipeline has no sink, so Clinker refuses to run it", Status.INVALID)
    return None


def memory_limit(pipeline: Pipeline) -> int:
    """In bytes. As in Clinker, the default stands in for a limit that cannot be read."""
    found = re.fullmatch(r"\s*\+?([0-9]{1,20})([KMG]?)\s*", (pipeline.pipeline.memory.limit or "").upper())
    return int(found[1]) << 10 * " KMG".index(found[2] or " ") if found else _DEFAULT_MEMORY
