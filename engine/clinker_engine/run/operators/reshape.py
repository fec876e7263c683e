"""Changes rows and adds new ones, a group at a time. Every rule sees the rows as they came."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import TYPE_CHECKING

from clinker_engine.config.model.base import Text
from clinker_engine.config.model.groups import ReshapeRule
from clinker_engine.config.model.nodes import ReshapeNode
from clinker_engine.cxl.compiler.code import Block, Code, either
from clinker_engine.cxl.errors import EvalError
from clinker_engine.cxl.types import NULL
from clinker_engine.run import quirks
from clinker_engine.run.faults import Fault, Status
from clinker_engine.run.keys import group_keys
from clinker_engine.run.operators.base import Flow, Operator, fault_of
from clinker_engine.run.ordering import Ordering
from clinker_engine.run.origins import row_number
from clinker_engine.run.rows import Batch, Layout, Port, Row, Tag, tag_of
from clinker_engine.run.spill.grouper import Grouper
from clinker_engine.run.trace.model import Rewrite, RowId, TracedRule

if TYPE_CHECKING:
    from clinker_engine.run.trace.story import Story

# A group's rows go out at once and are replaced as rules change them; what a rule makes goes after them.
_GROUPS = """
def reshape(groups, fail, lose):
    out = []
    for group in groups:
        first = len(out)
        out += group
        START
        try:
            RULES
        except CONFLICT as conflict:
            del out[first:]
            lose(*conflict.args)
    return out
"""
_RULE = """
at = first
for row in group:
    try:
        if WHEN:
            ACTIONS
    except EvalError as error:
        fail(row, error)
    at += 1
"""
_CLAIM = """
if claims.setdefault((at, INDEX), NUMBER) != NUMBER:
    raise CONFLICT(row, INDEX, claims[at, INDEX], NUMBER)
"""
_TEST = """
def meeting(rows):
    met = []
    for row in rows:
        try:
            if WHEN:
                met.append(row)
        except EvalError:
            pass
    return met
"""


class _Conflict(Exception):
    """Two rules set one cell."""


class Reshape(Operator[ReshapeNode]):
    loses = "group conflict"

    def prepare(self) -> dict[Port, Layout]:
        config, layout, code = self.node.model.config, self.inputs[0], Code()
        self._keys = group_keys(layout, config.partition_by, quirks.blank_key_is_null)
        self._ordering = Ordering(layout, quirks.nulls_follow_direction(config.order_by))
        self._groups = Grouper(self.context.memory, self._keys)
        self._types = dict(layout.types)
        self._setters = Counter[str](column for rule in config.rules for column in _sets(rule))
        rules: Block = []
        for number, rule in enumerate(config.rules):
            when = self.compile(code, rule.when).truth
            actions = self._mutation(code, number) + self._synthesis(code, rule)
            rules += code.block(_RULE, WHEN=when, ACTIONS=actions)
        start = code.block("claims = {}" if max(self._setters.values(), default=0) > 1 else "pass")
        self._reshape = code.function(_GROUPS, START=start, RULES=rules, CONFLICT=_Conflict)
        return {
            None: quirks.leave_documents(quirks.forget_record_variables(layout.replace(types=self._types)))
        }

    def push(self, rows: Batch, input: int) -> Flow:
        self._groups.add(rows)
        return ()

    def finish(self) -> Flow:
        for groups in self._groups.drain():
            self._ordering.sort_each(groups)
            yield None, self._reshape(groups, self._fail, self._lose)

    def _mutation(self, code: Code, number: int) -> Block:
        block, cells = [], {}
        for column, index, evaluation in self._values(code, _sets(self.node.model.config.rules[number])):
            block += evaluation
            cells[index] = f"cell_{index}"
            if self._setters[column] > 1:
                block += code.block(_CLAIM, INDEX=index, NUMBER=number, CONFLICT=_Conflict)
        return block + code.block(
            f"old = out[at]\nout[at] = {self._row('old[{}]', cells, 'old[-1]')}"
        ) * bool(cells)

    def _synthesis(self, code: Code, rule: ReshapeRule) -> Block:
        if not rule.synthesize:
            return []
        block, cells = [], {}
        for _, index, evaluation in self._values(code, rule.synthesize.overrides):
            block += evaluation
            cells[index] = f"cell_{index}"
        if rule.synthesize.copy_from == "trigger":
            return block + code.block(f"out.append({self._row('row[{}]', cells, 'row[-1]')})")
        for column in self._types.keys() - rule.synthesize.overrides.keys():
            self._types[column] = either(self._types[column], NULL)
        return block + code.block(f"out.append({self._row('None', cells, 'TAG(row)')})", TAG=self._new_tag)

    def _values(self, code: Code, values: Mapping[Text, Text]) -> Iterator[tuple[str, int, Block]]:
        """Code that leaves each value in `cell_INDEX`, even one for a column that is not there."""
        for column, text in values.items():
            index, value = self.inputs[0].index.get(column, len(self._types)), self.compile(code, text)
            if column in self._types:
                self._types[column] = either(self._types[column], value.type)
            yield column, index, code.block(f"cell_{index} = VALUE", VALUE=value)

    def _row(self, otherwise: str, cells: Mapping[int, str], tag: str) -> str:
        items = [cells.get(index) or otherwise.format(index) for index in range(len(self._types))]
        return f"({', '.join([*items, tag])},)"

    def _new_tag(self, trigger: Row) -> int | Tag:
        """A row made from nothing keeps only its trigger's row number."""
        tag = tag_of(trigger)
        origin = row_number(tag.origin)
        return Tag(origin, keys=(None,) * len(tag.keys), marks=tag.marks) if tag.keys or tag.marks else origin

    def _fail(self, row: Row, error: EvalError) -> None:
        self.fail(fault_of(error, row, quirks.GROUP_RULE_FAILURE))

    def _lose(self, row: Row, index: int, earlier: int, later: int) -> None:
        first, second = (self.node.model.config.rules[number] for number in (earlier, later))
        column = self.inputs[0].columns[index]
        message = (
            f"`{first.name}` and `{second.name}` both set `{column}` of this row, so its whole group is lost"
        )
        at = next(name.place for name in _sets(second) if name == column)
        stage = f"reshape:{self.node.name}:{first.name}+{second.name}"
        self.dead_letter(
            Fault(message, Status.DEAD_LETTERS, at, row, str(column)), "mutation_conflict", stage
        )

    def explain(self, story: "Story") -> None:
        given, made = story.inputs[0], story.outputs[None]
        # Of the rows with one mark, the first is the row itself, and the others were synthesized from it.
        children: defaultdict[RowId, list[int]] = defaultdict(list)
        for index, row in enumerate(made):
            children[story.id_of(row)].append(index)
        story.number_groups(self._keys)
        rules, index_of = self.node.model.config.rules, self.inputs[0].index
        overridden = (rule.synthesize.overrides for rule in rules if rule.synthesize)
        written = [index_of[name] for name in chain(self._setters, *overridden) if name in index_of]
        story.compare(None, {index: index for index in written})
        for rule in rules:
            code, rewrites = Code(), []
            for row in code.function(_TEST, WHEN=self.compile(code, rule.when).truth)(given):
                family = children[story.id_of(row)]
                after = family[:1]
                if after and _sets(rule):
                    story.touch(made[after[0]], rule.name)
                if family[1:] and rule.synthesize:
                    after.append(family.pop(1))
                    story.touch(made[after[1]], rule.name)
                    story.note(made[after[1]], synthesized=True)
                rewrites.append(
                    Rewrite(story.id_of(row), tuple(RowId(story.node, None, index) for index in after))
                )
            span = story.span(rule.name.place)
            story.rules.append(
                TracedRule("reshape", str(rule.name), span, len(rewrites), len(given), (), tuple(rewrites))
            )


def _sets(rule: ReshapeRule) -> Mapping[Text, Text]:
    return rule.mutate.set if rule.mutate else {}
