"""Compiles what the rows of a join are matched by."""

from collections.abc import Callable, Hashable
from typing import Any

from clinker_engine.cxl.compiler.ast_builder import AstBuilder, Block, Operand
from clinker_engine.cxl.compiler.bindings import Bindings, Cell
from clinker_engine.cxl.compiler.expressions import Lowering
from clinker_engine.cxl.semantic_model import Checked
from clinker_engine.run import quirks
from clinker_engine.run.join.steps import JoinStep
from clinker_engine.run.join.table import KeyedBatch
from clinker_engine.run.rows import Batch, Row
from clinker_engine.values.errors import EvalError
from clinker_engine.values.types import ANY, Kind
from clinker_engine.values.values import CLASSES, KINDS, Value

# Keys a batch. A row on which CXL fails is left out, and handed to the second argument.
_Keyer = Callable[[Batch, Callable[[Row, EvalError], None]], KeyedBatch]

_EVERY_ROW = "def keyed(rows, fail): return KEYED(rows, [KEY for ROW in rows])"
_SOME_ROWS = """
    def keyed(rows, fail):
        kept, keys, bounds = [], [], []
        for ROW in rows:
            try:
                SETUP
                keys.append(KEY)
            except EvalError as error:
                fail(ROW, error)
            else:
                BOUNDS
                kept.append(ROW)
        return KEYED(kept, keys, bounds)
"""


class JoinKeys:
    """`of_drivers` and `of_lookups` key a batch of each side. Their CXL reads `row` and `match`."""

    def __init__(self, step: JoinStep, where: Checked, reads: Bindings, owner: object) -> None:
        self._is_bare = len(step.equalities) == 1
        both = drivers, lookups = _Keying("row", where, reads, owner), _Keying("match", where, reads, owner)
        for sides in step.equalities:
            values = [one.simple(one.value(side.expr)) for one, side in zip(both, sides, strict=True)]
            kinds = {value.type.kind for value in values}
            is_plain = len(kinds) == 1 and kinds < CLASSES.keys() - {Kind.FLOAT, Kind.ARRAY, Kind.MAP}
            for one, value in zip(both, values, strict=True):
                one.keys.append(value if is_plain else one.compute("KEY(VALUE)", ANY, KEY=_key, VALUE=value))
        for sides in step.ranges:
            kinds = {where.types[side.expr].kind for side in sides}
            for one, side in zip(both, sides, strict=True):
                one.add_bound(one.value(side.expr), kinds)
        for part in (*lookups.keys, *lookups.bounds):
            if part.may_be_null:
                lookups.write("if PART is None: continue", PART=part)
        self.of_drivers, self.of_lookups = drivers.keyer(), lookups.keyer()

    def sought_by(self, row: Row) -> tuple[Value, ...]:
        """What a driving row looks for: its side of each equality, then of each range."""
        keyed = self.of_drivers([row], lambda *_: None)
        return (*self.values_of(keyed.keys[0]), *next(iter(keyed.bounds), ())) if keyed.rows else ()

    def values_of(self, key: Any) -> tuple[Value, ...]:
        """The values that a key was made from, as far as showing it needs."""
        return (_value_of(key),) if self._is_bare else tuple(map(_value_of, key))


class _Keying(Lowering):
    """The code for one side."""

    def __init__(self, row: str, where: Checked, reads: Bindings, owner: object) -> None:
        super().__init__(AstBuilder(), where, reads.replace(tag=Cell(-1, row=row)), owner)
        self._row = self.code.name(row)
        self.keys: list[Operand] = []
        self.bounds: list[Operand] = []

    def add_bound(self, value: Operand, kinds: set[Kind]) -> None:
        if Kind.DECIMAL in kinds:
            value = self.code.expression("FIT(VALUE)", ANY, FIT=quirks.decimal_range_key, VALUE=value)
        holes = {"VALUE": self.stored(value), "CLASSES": quirks.range_key_classes(kinds)}
        self.bounds.append(
            self.compute("VALUE if type(VALUE) in CLASSES and VALUE == VALUE else None", ANY, **holes)
        )

    def keyer(self) -> _Keyer:
        bounds: Block = self.code.block("bounds.append(BOUNDS)", BOUNDS=self.bounds) if self.bounds else []
        return self.code.function(
            _SOME_ROWS if self.block else _EVERY_ROW,
            KEYED=KeyedBatch,
            ROW=self._row,
            SETUP=self.block,
            KEY=self.keys[0] if len(self.keys) == 1 else self.keys,
            BOUNDS=bounds,
        )


def _key(value: Value) -> Hashable:
    """A value as a join key. 1 does not match 1.0, NaN matches itself, and a null inside matches nothing."""
    held = type(value)
    if held is list or held is dict:
        items = sorted(value.items()) if held is dict else enumerate(value)
        keys = tuple((name, _key(item)) for name, item in items)
        return None if any(key is None for _, key in keys) else (KINDS[held], keys)
    return None if value is None else (KINDS[held], value if value == value else None)


def _value_of(part: Any) -> Value:
    if type(part) is not tuple:
        return part
    kind, value = part
    if kind is Kind.MAP:
        return {name: _value_of(item) for name, item in value}
    if kind is Kind.ARRAY:
        return [_value_of(item) for _, item in value]
    return float("nan") if value is None else value
