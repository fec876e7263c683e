"""Sends whole groups to a side port, by conditions on their aggregates."""

from itertools import chain, compress
from operator import not_

from clinker_engine.config.model.nodes import CullNode
from clinker_engine.cxl.compiler.aggregation import Aggregation, compile_aggregation
from clinker_engine.run import quirks
from clinker_engine.run.errors import AbortRun
from clinker_engine.run.keys import cells_at, group_keys
from clinker_engine.run.operators.base import Flow, Operator, evaluation_error
from clinker_engine.run.ordering import Ordering
from clinker_engine.run.rows import Batch, Port, Row, RowSchema
from clinker_engine.run.spill.grouper import Grouper
from clinker_engine.run.trace.annotations import TraceNotes
from clinker_engine.run.trace.model import RemovedGroup, TracedRule
from clinker_engine.values.errors import EvalError
from clinker_engine.values.values import Value, group_key


class Cull(Operator[CullNode]):
    def prepare(self) -> dict[Port, RowSchema]:
        config, schema = self.node.model.config, self.inputs[0]
        columns = [column for column in config.partition_by if column in schema.index]
        self._keys = group_keys(schema, columns, group_key)
        self._key_cells = cells_at([schema.index[column] for column in columns])
        self._ordering = Ordering(schema, quirks.nulls_follow_direction(config.order_by))
        self._groups = Grouper(self.context.memory, self._keys)
        reads = self.context.variables.bindings(self.step, schema)
        texts = [rule.drop_group_when for rule in config.rules]
        self._rules = [
            compile_aggregation(self.node.expression(text).checked, reads, columns, text) for text in texts
        ]
        self._side = str(config.removed_to)
        return {None: schema, self._side: schema}

    def push(self, rows: Batch, input: int) -> Flow:
        try:
            self._groups.add(rows)
        except EvalError:
            for row in rows:
                self._check_key(row)
        return ()

    def finish(self) -> Flow:
        for groups in self._groups.drain():
            removed = [verdict is True for verdict in self._verdicts(groups)]
            self._ordering.sort_each(groups)
            yield None, list(chain.from_iterable(compress(groups, map(not_, removed))))
            yield self._side, list(chain.from_iterable(compress(groups, removed)))

    def explain(self, trace_notes: TraceNotes) -> None:
        groups = trace_notes.number_groups(self._keys)
        removed = {trace_notes.id_of(row): row for row in trace_notes.outputs[self._side]}
        for rule, compiled in zip(self.node.model.config.rules, self._rules, strict=True):
            found = []
            for group, verdict in zip(groups, self._judge(compiled, groups), strict=True):
                if verdict is True and trace_notes.id_of(group[0]) in removed:
                    calls = compiled.calls(compiled.fold(compiled.start, group))
                    values = {span.of(rule.drop_group_when): value for span, value in calls.items()}
                    found.append(RemovedGroup(self._key_cells(group[0]), tuple(values.items()), len(group)))
                    for row in group:
                        trace_notes.touch(removed[trace_notes.id_of(row)], rule.name)
            span = trace_notes.span(rule.name.place)
            trace_notes.rules.append(
                TracedRule("cull", str(rule.name), span, len(found), len(groups), tuple(found))
            )

    def _verdicts(self, groups: list[Batch]) -> list[Value]:
        each = [self._judge(rule, groups) for rule in self._rules]
        if len(each) == 1:
            return each[0]
        try:
            return [*map(quirks.null_vetoes_removal, zip(*each, strict=True))]
        except EvalError as error:
            row_error = evaluation_error(error, None, quirks.GROUP_RULE_FAILURE)
            raise AbortRun(row_error.replace(at=self.node.model.config.key_at("rules"))) from None

    def _judge(self, rule: Aggregation, groups: list[Batch]) -> list[Value]:
        start, fold, finish, key = rule.start, rule.fold, rule.finish, self._key_cells
        verdicts: list[Value] = []
        for group in groups:
            try:
                verdicts += finish(fold(start, group), key(group[0]))
            except EvalError as error:
                if len(rule.admit(group, self._fail)) == len(group):
                    self._fail(group[0], error)
                verdicts.append(None)
        return verdicts

    def _check_key(self, row: Row) -> None:
        try:
            list(self._keys([row]))
        except EvalError as error:
            row_error = evaluation_error(error, row, quirks.GROUP_RULE_FAILURE)
            raise AbortRun(row_error.replace(at=self.node.model.config.at("partition_by"))) from None

    def _fail(self, row: Row, error: EvalError) -> None:
        self.fail(evaluation_error(error, row, quirks.GROUP_RULE_FAILURE))
