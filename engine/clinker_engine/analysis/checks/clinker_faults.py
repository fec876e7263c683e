"""Correct pipelines on which Clinker itself fails or loses values."""

from collections.abc import Iterator, Sequence

from clinker_engine.analysis.correlation import Correlation, written_columns
from clinker_engine.analysis.graph import Graph, PipelineGraph
from clinker_engine.analysis.joins import JoinKey, key_pairs
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.analysis.provenance import Ancestor, ancestry
from clinker_engine.config.model.nodes import AggregateNode, CombineNode, SinkNode, SourceNode
from clinker_engine.config.tree import Place
from clinker_engine.cxl import syntax
from clinker_engine.cxl.semantic_model import Checked
from clinker_engine.diagnostics.codes import clinker_faults as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic, Related, replacement
from clinker_engine.text.source import Span
from clinker_engine.values.types import Kind


def check_keyed_aggregates(graph: PipelineGraph) -> Iterator[Problem]:
    blamed = set()
    for harm in Correlation(graph).harms:
        # Most inputs do have rows. If this one has none, the preview says so.
        if harm.effect != "needs rows" and harm.cause.path not in blamed:
            blamed.add(harm.cause.path)
            model = harm.cause.path[0].model
            at = model.use.place if len(harm.cause.path) > 1 else model.config.at("group_by")
            there = Related[Place](harm.path[0].model.name.place, "the rows arrive here")
            clinker_code = "E314" if harm.effect == "misfit" else None
            yield Diagnostic(codes.KEYED_AGGREGATE, at, harm.message, clinker_code, related=(there,))


def check_keyed_sorts(graph: PipelineGraph) -> Iterator[Problem]:
    if not any(source.model.config.correlation_key for source in graph.of(SourceNode)):
        return
    for sink in graph.of(SinkNode):
        written = written_columns(sink, graph) if sink.model.config.sort_order else {}
        for key in () if sink.model.config.broken else sink.model.config.sort_order:
            if key.field in sink.incoming and key.field not in written:
                harm = "every row is dropped" if key.null_order == "drop" else "it sorts nothing"
                message = (
                    f"under a correlation key Clinker sorts the columns as they are written, and "
                    f"`{key.field}` is not among them, so {harm}; write it under this name"
                )
                yield Diagnostic(codes.UNWRITTEN_SORT_KEY, key.field.place, message)


def check_trusted_order(graph: PipelineGraph) -> Iterator[Problem]:
    for node in graph.of(AggregateNode):
        config, stream = node.model.config, graph.stream_into(node)
        streams = config.strategy != "hash" and config.group_by and not config.has("time_window")
        if (
            streams
            and stream.shuffled_by
            and stream.is_sorted_by(config.group_by)
            and set(node.incoming.correlation_keys) <= set(config.group_by)
        ):
            message = (
                f"Clinker takes these rows for sorted, though `{stream.shuffled_by.name}` may move them, and "
                "rejects each that is out of order; write `strategy: hash`"
            )
            yield Diagnostic(codes.ORDER_LOST_IN_COMPOSITION, config.at("group_by"), message)


def check_on_miss(node: Node[CombineNode]) -> Iterator[Problem]:
    config = node.model.config
    if len(node.inputs) > 2 and config.has("on_miss") and config.on_miss != "skip" and not config.broken:
        message = (
            f"with {len(node.inputs)} inputs Clinker applies `on_miss` to the last lookup only, and drops a "
            "row that misses an earlier one; chain combines of two inputs each"
        )
        yield Diagnostic(codes.ON_MISS_IGNORED, config.at("on_miss"), message)


def check_range_keys(graph: Graph) -> Iterator[Problem]:
    for node in graph.of(CombineNode):
        where = node.expression(node.model.config.where)
        for link, keys in key_pairs(node, ranges=True):
            if problem := next(_unfit_keys(link.test.span, keys, where.checked, graph), None):
                yield where.text.scalar.embed(problem)


def _unfit_keys(
    at: Span, keys: Sequence[JoinKey], where: Checked, graph: Graph
) -> Iterator[Diagnostic[Span]]:
    kinds = {where.types[key.expr].kind for key in keys}
    for key in keys:
        path, written = ancestry(key.edge, key.column, graph), where.written(key.expr)
        grouper = next(filter(_groups_by, path), None)
        if grouper and where.types[key.expr].kind is Kind.INT and Kind.FLOAT not in kinds:
            form = f"{written}.to_decimal()" if Kind.DECIMAL in kinds else f"{written}.to_float()"
            message = (
                f"the aggregate `{grouper.node.name}` turns its int group key into a float, which this range "
                f"cannot compare, so no row matches; write `{form}`"
            )
            yield Diagnostic(
                codes.RANGE_ON_GROUPED_INT, at, message, fixes=(replacement(key.expr.outer, form),)
            )
        elif where.types[key.expr].kind is Kind.DECIMAL and path and _is_quotient(path[-1]):
            form = f"{written}.round_to(18)"
            message = (
                f"`{path[-1].node.name}` divides to get `{key.column}`, and Clinker ends the run on a "
                f"range key of more than 18 places; write `{form}`"
            )
            yield Diagnostic(codes.LONG_RANGE_KEY, at, message, "E326", (replacement(key.expr.outer, form),))


def _groups_by(step: Ancestor) -> bool:
    return step.node.kind == "aggregate" and step.column in step.node.model.config.group_by


def _is_quotient(step: Ancestor) -> bool:
    """Whether the column is a mean, or the result of a division that may never end."""
    emits = step.node.program.checked.emit_statements if step.node.program else ()
    match next((emit.value for emit in reversed(emits) if emit.name.text == step.column), None):
        case syntax.Binary(operator=syntax.Word(text="/"), right=syntax.Literal(value=int(divisor))):
            return bool(divisor and 10**9 % divisor)
        case syntax.Binary(operator=syntax.Word(text="/")):
            return True
        case syntax.AggregateCall(function=syntax.Word(text="avg" | "weighted_avg")):
            return True
    return False
