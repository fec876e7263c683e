"""Join keys that match nothing, match too much, or are lost."""

from collections.abc import Iterator
from typing import Any

from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.joins import join_of, key_pairs
from clinker_engine.analysis.lineage import copied_columns
from clinker_engine.analysis.node import Node, Problem, cached_on_node
from clinker_engine.analysis.provenance import Ancestor, ancestry
from clinker_engine.config.model.nodes import AggregateNode, CombineNode
from clinker_engine.cxl import syntax
from clinker_engine.cxl.semantic_model import Checked, ColumnRef
from clinker_engine.diagnostics.codes.cxl_traps import CONSTANT_CONDITION
from clinker_engine.diagnostics.codes.joins import JOIN_KEY_TYPES, KEY_LOST_ON_MISS
from clinker_engine.diagnostics.diagnostic import Diagnostic, replacement
from clinker_engine.values.types import Kind


def check_one_sided(node: Node[CombineNode]) -> Iterator[Problem]:
    where = node.expression(node.model.config.where)
    for test in join_of(node).residual if where.sound else ():
        if not (isinstance(test, syntax.Binary) and test.operator.text in syntax.COMPARISONS):
            continue
        checked = where.checked
        read = next((part for part in syntax.walk(test.right) if isinstance(part, syntax.Dotted)), None)
        column = checked.references.get(read) if read else None
        if (
            read
            and isinstance(column, ColumnRef)
            and test.left.span.of(where.text) == test.right.span.of(where.text)
        ):
            others = [one for one in where.scope.owners(column.name) if one and one != column.qualifier]
            meant = f"; did you mean `{others[0]}.{column.name}`?" if len(others) == 1 else ""
            message = f"this compares `{checked.written(test.left)}` with itself, so it links nothing{meant}"
            fixes = (replacement(read.parts[0].span, others[0]),) if meant else ()
            yield where.text.scalar.embed(Diagnostic(CONSTANT_CONDITION, test.span, message, fixes=fixes))


def check_join_keys(graph: Graph) -> Iterator[Problem]:
    for node in graph.of(CombineNode):
        if graph.of(AggregateNode):
            yield from _grouped_ints(node, graph)
        for name, problem in _keys_from_lookup(node):
            if not _is_tested_for_null(name, node, graph):
                yield problem


def _grouped_ints(node: Node[CombineNode], graph: Graph) -> Iterator[Problem]:
    where = node.expression(node.model.config.where)
    for link, keys in key_pairs(node):
        if any(where.checked.types[key.expr].kind is not Kind.INT for key in keys):
            continue
        paths = {key: ancestry(key.edge, key.column, graph) for key in keys}
        groupers = {key: step.node for key, path in paths.items() for step in path if _groups_by(step)}
        # Only a key that comes from a source is sure to be an int still.
        if len(groupers) == 1 and all(
            key in groupers or (path and path[-1].node.kind == "source") for key, path in paths.items()
        ):
            [(key, aggregate)] = groupers.items()
            form = f"{key.expr.span.of(where.text)}.to_int()"
            message = (
                f"the aggregate `{aggregate.name}` turns its int group key into a float, which as a join "
                f"key never equals an int, so no row matches; write `{form}`"
            )
            fixes = (replacement(key.expr.span, form),)
            yield where.text.scalar.embed(Diagnostic(JOIN_KEY_TYPES, link.test.span, message, fixes=fixes))


def _groups_by(step: Ancestor) -> bool:
    return step.node.kind == "aggregate" and step.column in step.node.model.config.group_by


@cached_on_node
def _keys_from_lookup(node: Node[CombineNode]) -> list[tuple[str, Problem]]:
    """Each column that is named like the driver's key, but is its only copy and is taken from the lookup."""
    config, body, found = node.model.config, node.program, []
    if config.on_miss != "null_fields" or config.broken or not (body and body.sound):
        return []
    checked = body.checked
    for _, (driving, looked_up) in key_pairs(node):
        name = driving.column
        if (
            driving.edge.alias == node.driver
            # Joined to their own stream, rows find at least themselves.
            and driving.edge.node != looked_up.edge.node
            and ColumnRef(name, node.driver) not in checked.columns_read
            and copied_columns(checked).get(name) == ColumnRef(looked_up.column, looked_up.edge.alias)
            and not any(isinstance(one, syntax.Filter) for one in checked.program.statements)
        ):
            at = next(emit.value.span for emit in checked.emit_statements if emit.name.text == name)
            form = f"{node.driver}.{name}"
            message = f"a row without a match is kept, but loses its key, which is null here; write `{form}`"
            problem = Diagnostic(KEY_LOST_ON_MISS, at, message, fixes=(replacement(at, form),))
            found.append((name, body.text.scalar.embed(problem)))
    return found


def _is_tested_for_null(column: str, node: Node[Any], graph: Graph) -> bool:
    """Whether a later node asks if the column is null, which is how to find the rows without a match."""
    later = (graph.by_name[name] for name in graph.downstream(node) - {node.name})
    return any(_tests_null(one.checked, column) for other in later for one in other.expressions)


def _tests_null(checked: Checked, column: str) -> bool:
    for part, found in checked.references.items():
        match checked.parents.get(part) if isinstance(found, ColumnRef) and found.name == column else None:
            case (
                syntax.MethodCall(method=syntax.Word(text="is_null" | "is_empty" | "catch"))
                | syntax.Binary(operator=syntax.Word(text="??"))
                | syntax.Binary(right=syntax.Literal(value=None))
                | syntax.AggregateCall(function=syntax.Word(text="count"))
            ):
                return True
    return False
