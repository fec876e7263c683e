"""Sends whole groups to a side port, by conditions on their aggregates."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import chain, compress, islice
from operator import not_

from clinker_engine.config.model.nodes import CullNode
from clinker_engine.cxl.compiler.aggregation import Aggregation, compile_aggregation
from clinker_engine.run import quirks
from clinker_engine.run.errors import AbortRun
from clinker_engine.run.keys import cells_at, group_keys
from clinker_engine.run.operators.base import Flow, Operator, Spans, evaluation_error
from clinker_engine.run.ordering import Ordering
from clinker_engine.run.rows import Batch, Port, Row, RowSchema, add_to_groups
from clinker_engine.run.slices.links import Link, group_link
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
        # Where the groups come one after another, it holds only the last, which may go on in the next batch.
        self._streams = bool(columns) and self.comes_grouped_by == set(columns)
        self._open: defaultdict[Hashable, Batch] = defaultdict(list)
        self._key_and_tag = cells_at([*(schema.index[column] for column in columns), -1])
        reads = self.bindings()
        texts = [rule.drop_group_when for rule in config.rules]
        self._rules = [
            compile_aggregation(self.node.expression(text).checked, reads, columns, text) for text in texts
        ]
        self._side = str(config.removed_to)
        # For a preview: how many groups there were; and for each rule, how many it removed and the first.
        self._tested = 0
        self._fired = [0] * len(texts)
        self._removed: list[list[RemovedGroup]] = [[] for _ in texts]
        self._witnesses = [
            self.branches.at("rule", rule.name.place) for rule in config.rules if self.branches
        ]
        return {None: schema, self._side: schema}

    def push(self, rows: Batch, input: int) -> Flow:
        if self._streams:
            add_to_groups(self._open, self._keys(rows), rows)
            *whole, _ = self._open.values()
            self._open = defaultdict(list, [self._open.popitem()])
            return self._cull(whole)
        try:
            self._groups.add(rows)
        except EvalError:
            for row in rows:
                self._check_key(row)
        return ()

    def finish(self) -> Flow:
        for groups in [list(self._open.values())] if self._streams else self._groups.drain():
            yield from self._cull(groups)

    def rules(self, span: Spans) -> Iterator[TracedRule]:
        for rule, fired, removed in zip(
            self.node.model.config.rules, self._fired, self._removed, strict=True
        ):
            yield TracedRule(
                "cull", str(rule.name), span(rule.name.place), fired, self._tested, tuple(removed)
            )

    def links(self) -> list[Link]:
        return [group_link(self.node.model.config.partition_by, self.inputs[0])]

    def _cull(self, groups: list[Batch]) -> Flow:
        by_rule = [self._judge(rule, groups) for rule in self._rules]
        for witnesses, verdicts in zip(self._witnesses, by_rule, strict=False):
            witnesses.add(group[0] for group, one in zip(groups, verdicts, strict=True) if one is True)
            if witnesses.altered:
                verdicts[:] = [False] * len(groups)
        removed = [verdict is True for verdict in self._verdicts(by_rule)]
        if self.notes:
            self._describe(groups, by_rule, removed, self.notes)
        self._ordering.sort_each(groups)
        yield None, list(chain.from_iterable(compress(groups, map(not_, removed))))
        yield self._side, list(chain.from_iterable(compress(groups, removed)))

    def _describe(
        self, groups: list[Batch], by_rule: list[list[Value]], removed: list[bool], notes: TraceNotes
    ) -> None:
        rules, names = self.node.model.config.rules, defaultdict[int, tuple[str, ...]](tuple)
        for number in compress(range(len(groups)), removed):
            for at, (rule, compiled) in enumerate(zip(rules, self._rules, strict=True)):
                if by_rule[at][number] is True:
                    names[number] += (str(rule.name),)
                    self._fired[at] += 1
                    if len(self._removed[at]) < notes.kept:
                        self._removed[at].append(
                            self._removal(groups[number], number, compiled, rule.drop_group_when)
                        )
        for port, chosen in (None, map(not_, removed)), (self._side, removed):
            numbers = (number for number in compress(range(len(groups)), chosen) for _ in groups[number])
            for at, number in enumerate(islice(numbers, notes.room(port))):
                notes.note(port, at, group=self._tested + number, rules=names[number])
        self._tested += len(groups)

    def _removal(self, group: Batch, number: int, rule: Aggregation, text: str) -> RemovedGroup:
        values = {span.of(text): value for span, value in rule.calls(rule.fold(rule.start, group)).items()}
        return RemovedGroup(
            self._key_cells(group[0]), tuple(values.items()), len(group), self._tested + number
        )

    def _verdicts(self, each: list[list[Value]]) -> list[Value]:
        if len(each) == 1:
            return each[0]
        try:
            return [*map(quirks.null_vetoes_removal, zip(*each, strict=True))]
        except EvalError as error:
            row_error = evaluation_error(error, None, quirks.GROUP_RULE_FAILURE)
            raise AbortRun(row_error.replace(at=self.node.model.config.key_at("rules"))) from None

    def _judge(self, rule: Aggregation, groups: list[Batch]) -> list[Value]:
        def fail(group: Batch, error: EvalError) -> None:
            if len(rule.admit(group, self._fail)) == len(group):
                self._fail(group[0], error)

        assert rule.per_group
        return rule.per_group(groups, self._key_and_tag, fail)

    def _check_key(self, row: Row) -> None:
        try:
            list(self._keys([row]))
        except EvalError as error:
            row_error = evaluation_error(error, row, quirks.GROUP_RULE_FAILURE)
            raise AbortRun(row_error.replace(at=self.node.model.config.at("partition_by"))) from None

    def _fail(self, row: Row, error: EvalError) -> None:
        self.fail(evaluation_error(error, row, quirks.GROUP_RULE_FAILURE))
