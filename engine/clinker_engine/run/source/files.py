"""A source's files in this run, and the errors that stop a run which cannot have them."""

from collections.abc import Sequence

from clinker_engine.analysis import sources
from clinker_engine.analysis.node import Node
from clinker_engine.analysis.sources import UnknownFiles, files_place
from clinker_engine.config.model.base import Text
from clinker_engine.config.model.nodes import CompositionNode, SourceNode
from clinker_engine.formats.errors import DataError
from clinker_engine.formats.file_matching import DataFile, matcher_of
from clinker_engine.formats.paths import refusal
from clinker_engine.run.context import Context, Mode
from clinker_engine.run.errors import AbortRun, RowError, Status, Unsupported
from clinker_engine.run.step import Step


def files_of(
    node: Node[SourceNode], context: Context, callers: Sequence[Step[CompositionNode]]
) -> list[DataFile]:
    """Raises `AbortRun` where the run cannot go on without them."""
    name = ".".join([*(caller.node.name for caller in callers), node.name])
    config, fixture = node.model.config, context.fixture_of(name)
    if not fixture and config.path is not None and config.path.known:
        refuse_unsafe(config.path, context)
    if (
        callers
        and not fixture
        and (bound := sources.resource_file(node, callers[-1].node.model, context.analysis))
    ):
        return [bound]
    try:
        files = sources.files_of(node, context.analysis, context.workspace, fixture)
    except UnknownFiles as error:
        raise Unsupported(error.message, error.place) from None
    except DataError as error:
        raise AbortRun(RowError(error.message, Status.INVALID, files_place(node))) from None
    if not files and config.files.on_no_match == "error":
        message = f"no file matches this source's `{matcher_of(config)}`"
        raise AbortRun(RowError(message, Status.INVALID, files_place(node)))
    return files


def refuse_unsafe(path: Text, context: Context) -> None:
    """Stops a run at a path that Clinker refuses. A preview goes on, as far as the workspace lets it read."""
    if context.mode is Mode.RUN and (reason := refusal(path, context.folder, context.workspace)):
        raise AbortRun(RowError(reason, Status.INVALID, path.place))
