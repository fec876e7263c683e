"""Why a row is gone: the test that it failed, and the values that decided."""

from collections.abc import Iterator, Mapping
from itertools import compress
from typing import NamedTuple

from clinker_engine.analysis.joins import join_of
from clinker_engine.cxl import syntax
from clinker_engine.cxl.compiler.aggregation import compile_aggregation
from clinker_engine.cxl.compiler.observer import Observer
from clinker_engine.run.explain.cells import Explainer
from clinker_engine.run.explain.entries import one_line
from clinker_engine.run.explain.replay import Replay, RowAt, as_given, bindings_of, joined_bindings, replay
from clinker_engine.run.plan.build import shares_state
from clinker_engine.run.slices.links import key_values
from clinker_engine.run.trace.model import Dropped
from clinker_engine.run.trace.recording import RecordedRun, Recording
from clinker_engine.values.values import Value

# How many rows of a lookup are tried, to find the match on which a combine's `filter` failed.
_MOST_CANDIDATES = 200


class Decision(NamedTuple):
    test: str
    values: list[tuple[str, Value]]


def decision(run: RecordedRun, step: str, dropped: Dropped) -> Decision | None:
    """None where no CXL of the node decided, or it cannot be run again."""
    recording, explainer = run.steps[step], Explainer(run)
    node = recording.step.node
    if dropped.mark is None or shares_state(node):
        return None
    at = RowAt(*run.marked[dropped.mark])
    if dropped.reason == "unmatched":
        keys = explainer.keys(recording, {node.driver: at})
        return Decision(one_line(node.model.config.where), [(str(key.name), key.value) for key in keys])
    if dropped.reason not in ("filtered", "duplicate") or not node.program:
        return None
    text, statements = node.program.text, node.program.checked.program.statements
    tests: dict[syntax.Expr, syntax.Statement]
    if dropped.reason == "duplicate":
        tests = {one.by: one for one in statements if isinstance(one, syntax.Distinct) and one.by}
    else:
        tests = {one.condition: one for one in statements if isinstance(one, syntax.Filter)}
    for roots, _, values in _replays(recording, dropped.mark, at):
        for root in roots:
            if (
                root.expr in tests
                and root in values
                and (values[root] is not True or dropped.reason == "duplicate")
            ):
                operands = explainer.evaluated(recording, text, values, {}).operands([root])
                named = [(operand.name, operand.value) for operand in operands if operand.name]
                return Decision(one_line(tests[root.expr].span.of(text)), named)
    return None


def _replays(recording: Recording, mark: int, at: RowAt) -> Iterator[Replay]:
    step, config = recording.step, recording.step.node.model.config
    if step.node.kind == "transform":
        yield replay(step, config.cxl, bindings_of(recording), as_given(recording, mark, at))
    elif step.node.kind == "aggregate":
        observer, checked = Observer(), step.node.expression(config.cxl).checked
        compiled = compile_aggregation(checked, bindings_of(recording).replace(observer=observer), ())
        compiled.admit([at.row], lambda *_: None)
        yield Replay(observer.roots, (), observer.values)
    elif step.node.kind == "combine" and len(step.node.inputs) == 2:
        for rows in _matches(recording, at):
            yield replay(step, config.cxl, joined_bindings(recording, rows), at.row)


def _matches(recording: Recording, at: RowAt) -> Iterator[Mapping[str, RowAt]]:
    """The driving row with each lookup row that it meets, in the order of the join; or else by itself."""
    node, operator, (link,) = recording.step.node, recording.operator, recording.operator.links()
    lookup, alone = operator.order[0], {str(node.driver): at}
    producer, port = recording.feed(lookup)
    (key,) = key_values(link.key, at.schema, [at.row])
    keys = key_values(link.other_key, operator.inputs[lookup], producer.outputs[port])
    places = list(compress(range(len(producer.outputs[port])), map(key.__eq__, keys)))
    found = False
    for place in (places if join_of(node).ranges else places[::-1])[:_MOST_CANDIDATES]:
        rows = {**alone, str(node.inputs[lookup].alias): RowAt(producer, port, place)}
        roots, _, values = replay(
            recording.step, node.model.config.where, joined_bindings(recording, rows), at.row
        )
        if values.get(roots[0]) is True:
            found = True
            yield rows
    if not found and len(places) <= _MOST_CANDIDATES:
        yield alone
