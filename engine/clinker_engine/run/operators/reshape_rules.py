"""Compiles all the rules of a reshape into one loop over groups."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from clinker_engine.config.model.base import Text
from clinker_engine.config.model.groups import ReshapeRule, Synthesis
from clinker_engine.config.model.nodes import ReshapeNode
from clinker_engine.cxl import syntax
from clinker_engine.cxl.compiler.ast_builder import AstBuilder, Block, either
from clinker_engine.cxl.compiler.bindings import Cell, Fixed
from clinker_engine.cxl.compiler.expressions import witnessing
from clinker_engine.run.operators.base import Operator
from clinker_engine.run.origins import row_number
from clinker_engine.run.rows import Row, Tag, tag_of
from clinker_engine.values.types import NULL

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
        END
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
if claims.setdefault((at, COLUMN), RULE) is not RULE:
    raise CONFLICT(row, COLUMN, claims[at, COLUMN], RULE)
"""
_FIRING = "FIRINGS.append((RULE, row, len(ENDS), at, len(out)))"

# The rule's number, the row, its group's number, its place in the result, and that of a row made from it.
Firing = tuple[int, Row, int, int, int]


class _Conflict(Exception):
    """Two rules set one cell."""


class CompiledRules:
    """`apply(groups, fail, lose)` gives the new rows, which have `types`.

    It calls `fail(row, error)` where CXL fails, and `lose(row, column, earlier rule, later rule)` for a group
    that it leaves out because two rules set one cell.
    """

    def __init__(self, operator: Operator[ReshapeNode]) -> None:
        self._operator, self._code, self._schema = operator, AstBuilder(), operator.inputs[0]
        self.types = dict(self._schema.types)
        rules = operator.node.model.config.rules
        setters = Counter(column for rule in rules for column in sets_of(rule))
        self._contested = {column for column, count in setters.items() if count > 1}
        self._signs = _has_bare_distinct(operator)
        # In a preview `apply` adds to these: each firing, and the length of its result after each group.
        self.firings: list[Firing] = []
        self.ends: list[int] = []
        body: Block = []
        for number, rule in enumerate(rules):
            when = operator.compile(self._code, rule.when).truth
            actions = self._mutation(rule) if sets_of(rule) else []
            actions += self._synthesis(rule, rule.synthesize) if rule.synthesize else []
            if operator.branches:
                witnesses = operator.branches.at("rule", rule.name.place)
                actions = witnessing(self._code, witnesses, Cell(-1)) + ([] if witnesses.altered else actions)
            if operator.notes:
                actions = (
                    self._code.block(_FIRING, FIRINGS=Fixed(self.firings), ENDS=Fixed(self.ends), RULE=number)
                    + actions
                )
            body += self._code.block(_RULE, WHEN=when, ACTIONS=actions)
        start = self._code.block("claims = {}") if self._contested else []
        end = self._code.block("ENDS.append(len(out))", ENDS=Fixed(self.ends)) if operator.notes else []
        self.apply = self._code.function(_GROUPS, START=start, END=end, RULES=body, CONFLICT=_Conflict)

    def _mutation(self, rule: ReshapeRule) -> Block:
        block: Block = []
        for column, evaluation in self._values(sets_of(rule)):
            block += evaluation
            if column in self._contested:
                block += self._code.block(_CLAIM, COLUMN=str(column), RULE=rule, CONFLICT=_Conflict)
        tag = partial(_signed, f"set by {rule.name}") if self._signs else None
        template = f"old = out[at]\nout[at] = {self._row('old', sets_of(rule), tag)}"
        return block + self._code.block(template, TAG=tag)

    def _synthesis(self, rule: ReshapeRule, synthesis: Synthesis) -> Block:
        block = [statement for _, evaluation in self._values(synthesis.overrides) for statement in evaluation]
        tag: Callable[[Row], int | Tag] | None = (
            partial(_signed, f"made by {rule.name}") if self._signs else None
        )
        copies = synthesis.copy_from == "trigger"
        if not copies:
            tag = partial(_unrooted, tag)
            for column in self.types.keys() - synthesis.overrides.keys():
                self.types[column] = either(self.types[column], NULL)
        row = self._row("row", synthesis.overrides, tag, copies=copies)
        return block + self._code.block(f"out.append({row})", TAG=tag)

    def _values(self, values: Mapping[Text, Text]) -> Iterator[tuple[Text, Block]]:
        """Code that leaves each value in `cell_INDEX`, even one for a column that is not there."""
        for column, text in values.items():
            value = self._operator.compile(self._code, text)
            if column in self.types:
                self.types[column] = either(self.types[column], value.type)
            index = self._schema.index.get(column, len(self.types))
            yield column, self._code.block(f"cell_{index} = VALUE", VALUE=value)

    def _row(self, base: str, written: Mapping[Text, Text], tag: object, *, copies: bool = True) -> str:
        """A template of the row that has new cells for `written`, and otherwise those of `base` or nulls."""
        cells = [
            f"cell_{index}" if column in written else f"{base}[{index}]" if copies else "None"
            for index, column in enumerate(self.types)
        ]
        return f"({', '.join([*cells, f'TAG({base})' if tag else f'{base}[-1]'])},)"


def sets_of(rule: ReshapeRule) -> Mapping[Text, Text]:
    return rule.mutate.set if rule.mutate else {}


def _has_bare_distinct(operator: Operator[ReshapeNode]) -> bool:
    expressions = (one for node in operator.step.analysis.nodes for one in node.expressions)
    statements = (statement for one in expressions for statement in one.checked.program.statements)
    return any(isinstance(statement, syntax.Distinct) and not statement.by for statement in statements)


def _signed(signature: str, row: Row) -> Tag:
    tag = tag_of(row)
    return tag._replace(rules=(*tag.rules, signature))


def _unrooted(sign: Callable[[Row], int | Tag] | None, trigger: Row) -> int | Tag:
    """The tag of a row that copies no other. It keeps only its trigger's row number."""
    tag = tag_of((sign(trigger),) if sign else trigger)
    origin = row_number(tag.origin)
    if tag.keys or tag.rules or tag.marks:
        return Tag(origin, keys=(None,) * len(tag.keys), rules=tag.rules, marks=tag.marks)
    return origin
