"""Correlation keys: rows that share one reach the sinks together, or not at all."""

from collections.abc import Iterator
from itertools import chain, groupby
from operator import itemgetter

from clinker_engine.config.model.nodes import SinkNode, SourceNode
from clinker_engine.run import quirks
from clinker_engine.run.context import Context
from clinker_engine.run.dlq.policy import LAST_RANK, DeadLetter
from clinker_engine.run.errors import RowError, Status
from clinker_engine.run.operators.base import Flow, Operator
from clinker_engine.run.ordering import Ordering, SortKey, sort_keys
from clinker_engine.run.origins import MERGED, row_number
from clinker_engine.run.plan.clinker_order import sorts_by_key
from clinker_engine.run.rows import BATCH_ROWS, Batch, Port, Row, RowSchema, origin_of, tag_of
from clinker_engine.run.spill.sorter import Sorter
from clinker_engine.values.types import INT, STRING
from clinker_engine.values.values import Value, group_value, to_literal, to_text

_STAGE = "correlation_commit"


class KeySort(Operator[SourceNode]):
    """Clinker sorts a source by its correlation key."""

    def prepare(self) -> dict[Port, RowSchema]:
        self._sorter = Sorter(self.context.memory, Ordering(self.inputs[0], _key_order(self.node.model)))
        return super().prepare()

    def push(self, rows: Batch, input: int) -> Flow:
        self._sorter.add(rows)
        return ()

    def finish(self) -> Flow:
        return ((None, rows) for rows in self._sorter.drain())


class KeyGate(Operator[SinkNode]):
    """Holds a sink's rows until it is known which groups have failed. It finishes after all other nodes."""

    loses = "dead-lettered"

    def prepare(self) -> dict[Port, RowSchema]:
        assert self.context.letters.groups
        self._groups = self.context.letters.groups
        self._number = self._groups.add_gate(self)
        self.restore_order(RowSchema({}))
        return super().prepare()

    def restore_order(self, written: RowSchema) -> None:
        """Rows that come straight from a sorted source are sorted again, by the keys that are written."""
        source = self.step.analysis.stream_into(self.node).in_order_of
        keys = []
        if source and sorts_by_key(source.model) and not self.node.model.config.sort_order:
            keys = _key_order(source.model)
        ordering = Ordering(self.inputs[0], (key for key in keys if key.column in written.index))
        self.passed = Sorter(self.context.memory, ordering)

    def push(self, rows: Batch, input: int) -> Flow:
        self._groups.add_rows(rows, self._number)
        return ()

    def finish(self) -> Flow:
        self._groups.settle()
        return ((None, rows) for rows in self.passed.drain())


class KeyGroups:
    """All the rows that failed or reached a sink, by correlation key."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._gates: list[KeyGate] = []
        # An entry is a key, a rank, the number of a gate and a row; or no gate, and a failure's letter.
        order = Ordering(RowSchema({"key": STRING, "rank": INT}), [SortKey("key"), SortKey("rank")])
        self._entries = Sorter(context.memory, order)

    def add_gate(self, gate: KeyGate) -> int:
        self._gates.append(gate)
        return len(self._gates) - 1

    def add_rows(self, rows: Batch, gate: int) -> None:
        rank = self._gates[gate].step.rank
        self._entries.add([(self._key(row), rank, gate, row) for row in rows])

    def add_failure(self, row: Row, letter: DeadLetter) -> None:
        self._entries.add([(self._key(row), letter.rank, None, letter)])

    def settle(self) -> None:
        """Give each row to its gate or to the dead letters. A second call finds nothing left to do."""
        passed: list[Batch] = [[] for _ in self._gates]
        for key, entries in groupby(chain.from_iterable(self._entries.drain()), itemgetter(0)):
            for gate, row in self._survivors(key, list(entries)):
                passed[gate].append(row)
                if len(passed[gate]) == BATCH_ROWS:
                    self._gates[gate].passed.add(passed[gate])
                    passed[gate] = []
        for held, rows in zip(self._gates, passed, strict=True):
            if rows:
                held.passed.add(rows)

    def _survivors(self, key: str, entries: Batch) -> Iterator[tuple[int, Row]]:
        letters = self._context.letters
        failures: list[DeadLetter] = [letter for _, _, gate, letter in entries if gate is None]
        arrivals = [(gate, row) for _, _, gate, row in entries if gate is not None]
        most = letters.handling.max_group_buffer
        overflows = 0 < most < len(entries)
        if not (failures or overflows):
            yield from arrivals
            return
        seen: set[int] = set()
        for letter in () if overflows else failures:
            if letter.origin not in seen:
                seen.add(letter.origin)
                letters.keep(letter._replace(rank=LAST_RANK))
        if overflows:
            message = f"its correlation group {key} has {len(entries):,} rows, above `max_group_buffer`"
        else:
            message = f"a row of its correlation group failed: {failures[0].message}"
        # A failure spares the rows of other sources.
        guilty = {MERGED.source, *(self._source(letter.origin) for letter in failures)}
        for number, row in arrivals:
            origin, gate = origin_of(row), self._gates[number]
            if not overflows and self._source(origin) not in guilty:
                yield number, row
            elif origin not in seen:
                trigger = not seen
                seen.add(origin)
                category = "group_size_exceeded" if trigger else "correlated"
                fault = RowError(message, Status.DEAD_LETTERS, row=row)
                if trigger:
                    letters.notice(gate, fault, "failure", fatal=False)
                letter = letters.letter(gate, fault, category, _STAGE, gate.inputs[0])
                letters.keep(letter._replace(rank=LAST_RANK, trigger=trigger))

    def _source(self, origin: int) -> str:
        return self._context.origins.file(origin).source

    def _key(self, row: Row) -> str:
        """Clinker settles groups in the order of this text. A row without a key is a group of its own."""
        tag = tag_of(row)
        parts = [_key_text(value) for value in tag.keys]
        if all(part == "null" for part in parts):
            numbers = self._context.letters.source_numbers
            parts += [str(numbers.get(self._source(tag.origin), 0)), str(row_number(tag.origin))]
        return f"[{', '.join(parts)}]"


def _key_text(value: Value) -> str:
    if quirks.blank_key_is_null(value) is None:
        return "null"
    return to_literal(value) if type(value) is str else to_text(group_value(value))


def _key_order(source: SourceNode) -> list[SortKey]:
    key = source.config.correlation_key
    declared = sort_keys(source.config.sort_order)
    return [*map(SortKey, key), *(one for one in declared if one.column not in key)]
