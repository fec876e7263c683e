"""Changes rows and adds new ones, a group at a time. Every rule sees the rows as they came."""

from collections import defaultdict
from collections.abc import Iterator

from clinker_engine.config.model.groups import ReshapeRule
from clinker_engine.config.model.nodes import ReshapeNode
from clinker_engine.cxl.compiler.ast_builder import AstBuilder
from clinker_engine.run import quirks
from clinker_engine.run.errors import RowError, Status
from clinker_engine.run.keys import group_keys
from clinker_engine.run.operators.base import Flow, Operator, evaluation_error
from clinker_engine.run.operators.reshape_rules import CompiledRules, sets_of
from clinker_engine.run.ordering import Ordering
from clinker_engine.run.rows import Batch, Port, Row, RowSchema
from clinker_engine.run.spill.grouper import Grouper
from clinker_engine.run.trace.annotations import TraceNotes
from clinker_engine.run.trace.model import Rewrite, RowId, TracedRule
from clinker_engine.values.errors import EvalError

_TRIGGERS = """
def triggers(rows):
    for row in rows:
        try:
            if WHEN:
                yield row
        except EvalError:
            pass
"""


class Reshape(Operator[ReshapeNode]):
    loses = "group conflict"

    def prepare(self) -> dict[Port, RowSchema]:
        config, schema = self.node.model.config, self.inputs[0]
        self._keys = group_keys(schema, config.partition_by, quirks.blank_key_is_null)
        self._ordering = Ordering(schema, quirks.nulls_follow_direction(config.order_by))
        self._groups = Grouper(self.context.memory, self._keys)
        self._rules = CompiledRules(self)
        schema = schema.replace(types=self._rules.types)
        return {None: quirks.leave_documents(quirks.forget_record_variables(schema))}

    def push(self, rows: Batch, input: int) -> Flow:
        self._groups.add(rows)
        return ()

    def finish(self) -> Flow:
        for groups in self._groups.drain():
            self._ordering.sort_each(groups)
            yield None, self._rules.apply(groups, self._fail, self._lose)

    def explain(self, trace_notes: TraceNotes) -> None:
        rules, index = self.node.model.config.rules, self.inputs[0].index
        trace_notes.number_groups(self._keys)
        written = [*map(sets_of, rules), *(rule.synthesize.overrides for rule in rules if rule.synthesize)]
        trace_notes.compare(
            None, {index[name]: index[name] for names in written for name in names if name in index}
        )
        families: defaultdict[RowId, list[int]] = defaultdict(list)
        for number, row in enumerate(trace_notes.outputs[None]):
            families[trace_notes.id_of(row)].append(number)
        for rule in rules:
            rewrites = tuple(self._rewrites(rule, families, trace_notes))
            span, tested = trace_notes.span(rule.name.place), len(trace_notes.inputs[0])
            trace_notes.rules.append(
                TracedRule("reshape", str(rule.name), span, len(rewrites), tested, (), rewrites)
            )

    def _rewrites(
        self, rule: ReshapeRule, families: dict[RowId, list[int]], trace_notes: TraceNotes
    ) -> Iterator[Rewrite]:
        """A family numbers an input row's output rows: itself, then one for each rule that adds one."""
        code, made = AstBuilder(), trace_notes.outputs[None]
        for row in code.function(_TRIGGERS, WHEN=self.compile(code, rule.when).truth)(trace_notes.inputs[0]):
            family = families[trace_notes.id_of(row)]
            after = family[:1]
            if after and sets_of(rule):
                trace_notes.touch(made[after[0]], rule.name)
            if family[1:] and rule.synthesize:
                after.append(family.pop(1))
                trace_notes.touch(made[after[1]], rule.name)
                trace_notes.note(made[after[1]], synthesized=True)
            yield Rewrite(
                trace_notes.id_of(row), tuple(RowId(trace_notes.node, None, number) for number in after)
            )

    def _fail(self, row: Row, error: EvalError) -> None:
        self.fail(evaluation_error(error, row, quirks.GROUP_RULE_FAILURE))

    def _lose(self, row: Row, column: str, first: ReshapeRule, second: ReshapeRule) -> None:
        message = (
            f"`{first.name}` and `{second.name}` both set `{column}` of this row, so its whole group is lost"
        )
        at = next(name.place for name in sets_of(second) if name == column)
        stage = f"reshape:{self.node.name}:{first.name}+{second.name}"
        self.dead_letter(RowError(message, Status.DEAD_LETTERS, at, row, column), "mutation_conflict", stage)
