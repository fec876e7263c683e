"""From an analysis to plan nodes. Compositions are inlined, and what Clinker adds to a pipeline is added."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any

from clinker_engine.analysis.binding.calls import result_of
from clinker_engine.analysis.correlation import Correlation, KeyedAggregate
from clinker_engine.analysis.graph import Analysis
from clinker_engine.analysis.node import Node
from clinker_engine.config.model.nodes import CompositionNode, SourceNode
from clinker_engine.cxl.scope import BUILTIN_VARIABLES
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.run.context import Context
from clinker_engine.run.dlq.correlation import KeyGate, KeySort
from clinker_engine.run.dlq.documents import DocumentGate
from clinker_engine.run.errors import AbortRun, RowError, Status
from clinker_engine.run.executor import PlanNode
from clinker_engine.run.operators.base import Operator
from clinker_engine.run.operators.composition import PortEntry, PortExit
from clinker_engine.run.plan.clinker_order import (
    clinker_order,
    fused_sources,
    post_order,
    sorts_by_key,
    window_source,
)
from clinker_engine.run.rows import Port
from clinker_engine.run.source.files import files_of
from clinker_engine.run.source.metadata import Stamp
from clinker_engine.run.step import Step
from clinker_engine.run.unset_variables import require_known_node
from clinker_engine.text.source import Span

Feeds = Sequence[tuple[PlanNode, Port]]


class Plan:
    def __init__(
        self, context: Context, plan_node: Callable[[Step[Any], Feeds], PlanNode] = PlanNode
    ) -> None:
        """A node that cannot run gets a plan node with an error."""
        self._context, self._plan_node = context, plan_node
        # In Clinker's order.
        self.plan_nodes: list[PlanNode] = []
        self._last: list[PlanNode] = []
        self._correlation = Correlation(context.analysis)
        # For each node of the pipeline, the plan node that its rows leave from.
        self.exits = self._add_graph(context.analysis, (), {})

    @property
    def source_ranks(self) -> dict[str, int]:
        return {
            plan_node.step.name: plan_node.step.rank for plan_node in self.plan_nodes if not plan_node.feeds
        }

    def run_order(self) -> list[PlanNode]:
        """The order in which to finish the plan nodes: Clinker's, where the result depends on it.

        Otherwise each node's inputs come in the order that it takes them, so that none has to be held.
        """
        handling = self._context.error_policy.handling
        order = self.plan_nodes
        if handling.type_error_threshold is None and not any(plan_node.waits for plan_node in order):
            ends = [plan_node for plan_node in reversed(order) if not any(plan_node.readers.values())]
            order = post_order(ends, _producers)
        last = set(self._last)
        return [plan_node for plan_node in order if plan_node not in last] + self._last

    def _add_graph(
        self,
        analysis: Analysis,
        callers: tuple[Step[CompositionNode], ...],
        given: Mapping[str | None, Feeds],
    ) -> dict[str, PlanNode]:
        exits: dict[str, PlanNode] = {}
        fused = fused_sources(analysis)
        order = clinker_order(analysis, {} if callers else _sizes(analysis, self._context))
        for node in sorted(order, key=self._correlation.held.__contains__):
            if analysis.by_name[node.name] is not node:
                continue
            rank = exits[fused[node].name].step.rank if node in fused else len(self.plan_nodes)
            step = Step(node, analysis, callers, rank, node in fused)
            step = step.replace(keyed=self._keyed(step), cannot_rerun=self._cannot_rerun(node))
            feeds = [(exits[edge.node], edge.port) for edge in node.inputs if edge.node]
            if found := analysis.stopped.get(node.name):
                exits[node.name] = self._refuse(step, feeds, _as_row_error(found, analysis))
            else:
                first = len(self.plan_nodes)
                exits[node.name] = self._add_node(
                    step, given.get(node.name, ()) if node.kind == "port" else feeds
                )
                self._fail_as_clinker(step, self.plan_nodes[first])
        return exits

    def _keyed(self, step: Step[Any]) -> KeyedAggregate | None:
        """Dropped columns are made null only for a node that reads them. A preview still shows the others."""
        keyed = self._correlation.aggregates.get(step.path)
        is_read = any(harm.cause is keyed and harm.effect == "nulls" for harm in self._correlation.harms)
        return keyed if is_read or not keyed else keyed._replace(dropped=())

    def _cannot_rerun(self, node: Node[Any]) -> bool:
        cause = self._correlation.held.get(node)
        return any(harm.cause is cause and harm.effect == "needs rows" for harm in self._correlation.harms)

    def _fail_as_clinker(self, step: Step[Any], entry: PlanNode) -> None:
        """`entry` is the plan node that takes the step's rows."""
        for harm in self._correlation.harms:
            if harm.path == step.path and not entry.stopped_by:
                error = RowError(harm.message, Status.INVALID)
                if harm.effect == "no input":
                    entry.misfits[harm.input] = entry.needs_rows[harm.input] = error
                elif harm.effect == "needs rows":
                    entry.needs_rows[harm.input] = error
                elif harm.effect == "misfit":
                    entry.misfits[harm.input] = error

    def _add_node(self, step: Step[Any], feeds: Feeds) -> PlanNode:
        node, policy = step.node, self._context.error_policy
        try:
            has_fixture = self._context.fixture_of(step.name) is not None
            require_known_node(node, self._context.pipeline, has_fixture=has_fixture)
            _require_whole(step, feeds)
        except AbortRun as abort:
            return self._refuse(step, feeds, abort.error)
        match node.kind:
            case "source":
                plan_node = self._add(_operator_of(node), step, feeds)
                if Stamp.is_needed(node.model, self._context):
                    plan_node = self._add(Stamp, step, [(plan_node, None)])
                return (
                    self._add(KeySort, step, [(plan_node, None)]) if sorts_by_key(node.model) else plan_node
                )
            case "port":
                return self._add(PortEntry, step, feeds)
            case "composition" if node.body and (result := result_of(node.body)):
                given = {edge.alias: [feed] for edge, feed in zip(node.inputs, feeds, strict=True)}
                inner = self._add_graph(node.body, (*step.callers, step), given)
                return self._add(
                    PortExit, step.replace(rank=len(self.plan_nodes)), [(inner[result.name], None)]
                )
            case "transform" if node.model.config.analytic_window:
                other = window_source(node, step.analysis)
                filler = next((one for one in reversed(self.plan_nodes) if one.step.node is other), None)
                if other and other in fused_sources(step.analysis).values():
                    message = (
                        f"Clinker keeps no rows of `{other.name}`, which one transform reads, and fails; "
                        "declare the source a second time, for the window alone"
                    )
                    at = node.model.config.analytic_window.at("source")
                    return self._refuse(step, feeds, RowError(message, Status.INVALID, at))
                feeds = list(dict.fromkeys([feeds[0], (filler, None) if filler else _above_routes(feeds[0])]))
            case "sink" if self._context.key_groups:
                gate = self._add(KeyGate, step, feeds)
                self._last += [gate, sink := self._add(_operator_of(node), step, [(gate, None)])]
                if not sink.stopped_by and isinstance(gate.operator, KeyGate):
                    gate.operator.restore_order(sink.operator.schemas[None])
                return sink
            case "sink" if policy.whole_file_sources:
                feeds = [(self._add(DocumentGate, step, feeds), None)]
                feeds[0][0].waits = True
        plan_node = self._add(_operator_of(node), step, feeds)
        plan_node.waits = not step.fused and shares_state(node)
        return plan_node

    def _add(self, operator: type[Operator[Any]], step: Step[Any], feeds: Feeds) -> PlanNode:
        self.plan_nodes.append(plan_node := self._plan_node(step, feeds))
        if not plan_node.stopped_by:
            # A route that is read without a branch gives no rows, in the shape of its branches.
            ports = [(producer.operator.schemas, port) for producer, port in feeds]
            schemas = [known.get(port) or next(iter(known.values())) for known, port in ports]
            try:
                plan_node.prepare(operator, schemas, self._context)
            except AbortRun as abort:
                plan_node.stop(abort.error)
        return plan_node

    def _refuse(self, step: Step[Any], feeds: Feeds, error: RowError) -> PlanNode:
        self.plan_nodes.append(plan_node := self._plan_node(step, feeds))
        if not plan_node.stopped_by:
            plan_node.stop(error)
        return plan_node


def _operator_of(node: Node[Any]) -> type[Operator[Any]]:
    """The node's operator, from the module of its name, which is loaded only when a pipeline needs it."""
    kind = "window" if node.kind == "transform" and node.model.config.analytic_window else node.kind
    operator: type[Operator[Any]] = getattr(
        import_module(f"clinker_engine.run.operators.{kind}"), kind.title()
    )
    return operator


def _sizes(analysis: Analysis, context: Context) -> dict[Node[Any], int]:
    """The bytes of each source's files. They matter only where there are several sources."""
    sources, sizes = analysis.of(SourceNode), dict[Node[Any], int]()
    for source in sources if len(sources) > 1 else ():
        with suppress(AbortRun, OSError):
            files = files_of(source, context, ())
            sizes[source] = sum(file.path.stat().st_size for file in files)
    return sizes


def _above_routes(feed: tuple[PlanNode, Port]) -> tuple[PlanNode, Port]:
    """Where Clinker takes a window's rows from."""
    while feed[0].step.node.kind == "route":
        feed = feed[0].feeds[0]
    return feed


def _as_row_error(found: Diagnostic[Span], analysis: Analysis) -> RowError:
    assert analysis.document
    start = analysis.document.place(found.at.start)
    at = start._replace(end=start.end + found.at.end - found.at.start)
    return RowError(found.message, Status.INVALID, at)


def _require_whole(step: Step[Any], feeds: Feeds) -> None:
    """Raises `AbortRun` for a node that lacks a part, though no diagnostic in it stops a run."""
    node = step.node
    if node.kind == "unknown" or len(feeds) < len(node.inputs):
        raise AbortRun(RowError("it, or a node that it reads, has a broken `type` or `name`", Status.INVALID))
    if node.kind == "composition" and not (node.body and result_of(node.body)):
        raise AbortRun(RowError("this composition has no output", Status.INVALID))


def shares_state(node: Node[Any]) -> bool:
    """Whether it uses a variable whose value depends on how far other nodes have got."""
    used = (
        variable.key
        for expression in node.expressions
        for variable in (
            *expression.checked.variables_read,
            *(w.target for w in expression.checked.variables_written),
        )
    )
    return any(
        key == "source.count" or (key.startswith(("pipeline.", "source.")) and key not in BUILTIN_VARIABLES)
        for key in used
    )


def _producers(plan_node: PlanNode) -> list[PlanNode]:
    """Those that feed it, in the order in which it takes their rows."""
    inputs = range(len(plan_node.feeds)) if plan_node.stopped_by else plan_node.operator.order
    return [plan_node.feeds[input][0] for input in inputs]
