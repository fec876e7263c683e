"""Running a pipeline on its whole input."""

from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from types import MappingProxyType

from clinker_engine.analysis.graph import Analysis
from clinker_engine.analysis.node import Node
from clinker_engine.run import quirks
from clinker_engine.run.context import Context, Mode, context_for, refusal_of
from clinker_engine.run.dlq.writer import write_dlq
from clinker_engine.run.errors import AbortRun, RunError, Status
from clinker_engine.run.executor import Loop
from clinker_engine.run.outcome import Outcome, Progress
from clinker_engine.run.plan.build import Plan
from clinker_engine.run.sink.destination import Destination
from clinker_engine.run.sink.path_template import path_for
from clinker_engine.run.unset_variables import unset_refusal
from clinker_engine.workspace.file_kinds import SUFFIXES
from clinker_engine.workspace.files import Workspace


def run_pipeline(
    analysis: Analysis,
    workspace: Workspace,
    *,
    out_dir: Path | None = None,
    fixtures: Mapping[str, Path] = MappingProxyType({}),
    progress: Callable[[Progress], None] | None = None,
) -> Outcome:
    """Writes every sink and dead-letter file, or on a failure none."""
    if refusal := refusal_of(analysis) or unset_refusal(analysis):
        return Outcome(refusal.status, failure=refusal)
    context = context_for(analysis, workspace, Mode.RUN, fixtures, out_dir=out_dir)
    with context.publisher, closing(context.memory):
        try:
            failure = _run(context, progress)
            written = () if failure else context.publisher.commit()
        except AbortRun as abort:
            failure, written = context.run_error(abort.error), ()
    policy = context.error_policy
    return Outcome(
        failure.status if failure else Status.DEAD_LETTERS if policy.count else Status.CLEAN,
        written,
        0 if failure else policy.count,
        failure,
        tuple(context.run_error(error, step) for step, error in policy.warnings),
        context.origins.rows_read.total(),
        context.memory.spilled_bytes,
    )


def _run(context: Context, progress: Callable[[Progress], None] | None) -> RunError | None:
    own_files = [path for path in context.workspace.touched if path.suffix in (*SUFFIXES, ".toml")]
    context.publisher.protect([*own_files, *filter(None, [context.analysis.source.path])])
    plan = Plan(context)
    for sink in quirks.abandoned_sinks(context.analysis):
        Destination(
            path_for(Node(sink.name, sink.kind, sink), context), sink.config, context.publisher
        ).close()
    failed = next((plan_node for plan_node in plan.plan_nodes if plan_node.error), None)
    if not failed:
        loop = Loop(progress)
        loop.run(plan.run_order())
        failed = loop.failed
    if failed and failed.error:
        return context.run_error(failed.error, failed.step)
    write_dlq(context, plan.source_ranks)
    return None
