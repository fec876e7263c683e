"""What the operators of one run share."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from clinker_engine.analysis.graph import Analysis
from clinker_engine.config.model.pipeline import Pipeline
from clinker_engine.record import Record
from clinker_engine.run.origins import Origins
from clinker_engine.run.spill.memory import Memory
from clinker_engine.workspace.files import Workspace

if TYPE_CHECKING:
    from clinker_engine.run.dlq.policy import ErrorPolicy
    from clinker_engine.run.publish import Publisher
    from clinker_engine.run.variables import Variables


class Context(Record):
    # Of the pipeline, even for an operator inside a composition.
    analysis: Analysis
    pipeline: Pipeline
    workspace: Workspace
    # The pipeline's folder, where its relative paths start.
    folder: Path
    origins: Origins
    memory: Memory
    variables: "Variables"
    letters: "ErrorPolicy"
    # The only way to write a file. A preview's keeps nothing.
    publisher: "Publisher"
    # The file that a source reads in place of its own, by the source's name.
    fixtures: Mapping[str, Path]
    # The most rows that each source may read.
    sample: int | None = None
    # Whether `Operator.explain` will be called.
    tracing: bool = False
