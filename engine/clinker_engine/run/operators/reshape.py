"""Changes rows and adds new ones, a group at a time. Every rule sees the rows as they came."""

from collections.abc import Iterator, Mapping
from itertools import islice, pairwise

from clinker_engine.config.model.groups import ReshapeRule
from clinker_engine.config.model.nodes import ReshapeNode
from clinker_engine.run import quirks
from clinker_engine.run.documents import NO_DOCUMENT
from clinker_engine.run.errors import RowError, Status
from clinker_engine.run.keys import group_keys, is_always_a_key
from clinker_engine.run.operators.base import Flow, Operator, Spans, evaluation_error
from clinker_engine.run.operators.reshape_rules import CompiledRules, sets_of
from clinker_engine.run.ordering import Ordering
from clinker_engine.run.rows import Batch, Port, Row, RowSchema, retagged, tag_of
from clinker_engine.run.slices.links import CORRELATION_KEY, FRAME, ROW, Link, group_link
from clinker_engine.run.spill.grouper import Grouper
from clinker_engine.run.trace.annotations import TraceNotes, changed_cells
from clinker_engine.run.trace.model import Rewrite, TracedRow, TracedRule
from clinker_engine.values.errors import EvalError
from clinker_engine.values.types import STRING


class Reshape(Operator[ReshapeNode]):
    loses = "group conflict"

    def prepare(self) -> dict[Port, RowSchema]:
        config, schema = self.node.model.config, self.inputs[0]
        self._kept_keys = quirks.keys_of_new_rows(schema.keys, self.node.outgoing)
        self._keys = group_keys(schema, config.partition_by, quirks.blank_key_is_null)
        self._ordering = Ordering(schema, quirks.nulls_follow_direction(config.order_by))
        self._groups = Grouper(self.context.memory, self._keys)
        self._rules = CompiledRules(self)
        syntheses = [rule.synthesize for rule in config.rules if rule.synthesize]
        written = [*map(sets_of, config.rules), *(synthesis.overrides for synthesis in syntheses)]
        self._written = {str(name) for names in written for name in names if name in schema.index}
        self._copies_rows = all(synthesis.copy_from == "trigger" for synthesis in syntheses)
        # For a preview: how many rows and groups came; and for each rule, how often it fired and the first.
        self._given = self._groups_given = 0
        self._fired = [0] * len(config.rules)
        self._rewrites: list[list[Rewrite]] = [[] for _ in config.rules]
        schema = schema.replace(types=self._rules.types, keys=self._kept_keys, grouped_by=self._grouped_by())
        return {None: quirks.leave_documents(quirks.forget_record_variables(schema))}

    def push(self, rows: Batch, input: int) -> Flow:
        self._given += len(rows)
        self._groups.add(rows)
        return ()

    def finish(self) -> Flow:
        for groups in self._groups.drain():
            self._ordering.sort_each(groups)
            made = self._rules.apply(groups, self._fail, self._lose)
            if self.notes:
                self._describe(groups, made, self.notes)
            self._rules.firings.clear()
            self._rules.ends.clear()
            if self._kept_keys != self.inputs[0].keys:
                made = [retagged(row, keys=tag_of(row).keys[: len(self._kept_keys)]) for row in made]
            if self.inputs[0].tagged_documents:
                made = [retagged(row, document=NO_DOCUMENT) for row in made]
            yield None, made

    def rules(self, span: Spans) -> Iterator[TracedRule]:
        for rule, fired, first in zip(self.node.model.config.rules, self._fired, self._rewrites, strict=True):
            yield TracedRule(
                "reshape", str(rule.name), span(rule.name.place), fired, self._given, (), tuple(first)
            )

    def links(self) -> list[Link]:
        return [group_link(self.node.model.config.partition_by, self.inputs[0])]

    def copied_from(self, column: str) -> Mapping[int, str]:
        if column == FRAME or (column == CORRELATION_KEY and self._kept_keys != self.inputs[0].keys):
            return {}
        is_kept = column == ROW or (self._copies_rows and column not in self._written)
        return super().copied_from(column) if is_kept else {}

    def _grouped_by(self) -> frozenset[str]:
        """The columns of `partition_by`, if no rule changes them and any node would group by them alike."""
        types = self.inputs[0].types
        columns = frozenset(str(name) for name in self.node.model.config.partition_by if name in types)
        is_kept = self._copies_rows and columns.isdisjoint(self._written)
        # Only a reshape takes a blank, or what cannot be a key, for null.
        is_plain = all(is_always_a_key(types[name]) and types[name] != STRING.or_null() for name in columns)
        return columns if is_kept and is_plain else frozenset()

    def _describe(self, groups: list[Batch], made: Batch, notes: TraceNotes) -> None:
        sizes = [end - start for start, end in pairwise([0, *self._rules.ends])]
        numbers = (number for number, size in enumerate(sizes, self._groups_given) for _ in range(size))
        for at, number in enumerate(islice(numbers, notes.room(None))):
            notes.note(None, at, group=number)
        self._groups_given += len(groups)
        if 0 in sizes:
            # The row that the rules fought over is a dead letter.
            lost = (len(group) - 1 for group, size in zip(groups, sizes, strict=True) if not size)
            notes.losses["group conflict"] += sum(lost)
        rules, index = self.node.model.config.rules, self.inputs[0].index
        columns = sorted((index[name], index[name]) for name in self._written)
        # The rows that the rules set or made, by their place.
        touched: dict[int, TracedRow] = {}
        for number, row, group, at, new in self._rules.firings:
            rule, self._fired[number] = rules[number], self._fired[number] + 1
            places = ([at, new] if rule.synthesize else [at]) if sizes[group] else []
            for place in (place for place in places if place < len(made)):
                if place not in touched:
                    changed = changed_cells(row, made[place], columns)
                    touched[place] = TracedRow(made[place][:-1], changed=changed, synthesized=place != at)
                if place != at or sets_of(rule):
                    touched[place] = touched[place]._replace(rules=(*touched[place].rules, str(rule.name)))
            if len(self._rewrites[number]) < notes.kept:
                after = tuple(touched[place] for place in places if place in touched)
                self._rewrites[number].append(Rewrite(TracedRow(row[:-1]), after))
        for place, one in touched.items():
            notes.totals["changed"] += bool(one.changed) and not one.synthesized
            notes.totals["synthesized"] += one.synthesized
            notes.note(None, place, rules=one.rules, changed=one.changed, synthesized=one.synthesized)

    def _fail(self, row: Row, error: EvalError) -> None:
        self.fail(evaluation_error(error, row, quirks.GROUP_RULE_FAILURE))

    def _lose(self, row: Row, column: str, first: ReshapeRule, second: ReshapeRule) -> None:
        message = (
            f"`{first.name}` and `{second.name}` both set `{column}` of this row, so its whole group is lost"
        )
        at = next(name.place for name in sets_of(second) if name == column)
        stage = f"reshape:{self.node.name}:{first.name}+{second.name}"
        self.dead_letter(RowError(message, Status.DEAD_LETTERS, at, row, column), "mutation_conflict", stage)
