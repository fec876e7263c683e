"""Decides, for each group of rows that share a correlation key, whether it is written or dead-lettered."""

from collections.abc import Iterator
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from clinker_engine.run import quirks
from clinker_engine.run.dlq.policy import LAST_RANK, DeadLetter, ErrorPolicy
from clinker_engine.run.errors import RowError, Status
from clinker_engine.run.ordering import Ordering, SortKey
from clinker_engine.run.origins import MERGED, Origins, row_number
from clinker_engine.run.rows import BATCH_ROWS, Batch, Row, RowSchema, origin_of, tag_of
from clinker_engine.run.spill.memory import Memory
from clinker_engine.run.spill.sorter import Sorter
from clinker_engine.run.step import Step
from clinker_engine.values.types import INT, STRING
from clinker_engine.values.values import Value, group_value, to_literal, to_text

_STAGE = "correlation_commit"
_RETRACTED = (
    "Clinker's totals may differ from these: a row failed in `{node}`, and Clinker takes that source row "
    "back out of an aggregate that groups across the correlation key"
)


class GatedSink:
    """A sink whose rows wait for their groups."""

    def __init__(self, step: Step[Any], schema: RowSchema) -> None:
        self.step, self.schema = step, schema
        # Where its rows go if their group has not failed. Its `KeyGate` sets it.
        self.passed: Sorter


class KeyGroups:
    """All the rows that failed or reached a sink, by correlation key."""

    def __init__(self, policy: ErrorPolicy, origins: Origins, memory: Memory) -> None:
        self._policy, self._origins = policy, origins
        self._gates: list[GatedSink] = []
        # The aggregates that group across the key, until the user is told that their totals are unsure.
        self.regrouping: list[Step[Any]] = []
        # An entry is a key, a rank, the number of a gate and a row; or no gate, and a dead letter.
        order = Ordering(RowSchema({"key": STRING, "rank": INT}), [SortKey("key"), SortKey("rank")])
        self._entries = Sorter(memory, order)

    def add_gate(self, gate: GatedSink) -> int:
        self._gates.append(gate)
        return len(self._gates) - 1

    def add_rows(self, rows: Batch, gate: int) -> None:
        rank = self._gates[gate].step.rank
        self._entries.add([(self._key(row), rank, gate, row) for row in rows])

    def add_failure(self, step: Step[Any], row: Row, dead_letter: DeadLetter) -> None:
        while self.regrouping:
            self._policy.warn(
                self.regrouping.pop(), RowError(_RETRACTED.format(node=step.name), Status.CLEAN)
            )
        self._entries.add([(self._key(row), dead_letter.rank, None, dead_letter)])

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
        policy = self._policy
        failures: list[DeadLetter] = [dead_letter for _, _, gate, dead_letter in entries if gate is None]
        arrivals = [(gate, row) for _, _, gate, row in entries if gate is not None]
        most = policy.handling.max_group_buffer
        overflows = 0 < most < len(entries)
        if not (failures or overflows):
            yield from arrivals
            return
        seen: set[int] = set()
        for dead_letter in () if overflows else failures:
            if dead_letter.origin not in seen:
                seen.add(dead_letter.origin)
                policy.keep(dead_letter._replace(rank=LAST_RANK))
        if overflows:
            message = f"its correlation group {key} has {len(entries):,} rows, above `max_group_buffer`"
        else:
            message = f"a row of its correlation group failed: {failures[0].message}"
        # A failure spares the rows of other sources.
        failed_sources = {MERGED.source, *(self._source(dead_letter.origin) for dead_letter in failures)}
        for number, row in arrivals:
            origin, gate = origin_of(row), self._gates[number]
            if not overflows and self._source(origin) not in failed_sources:
                yield number, row
            elif origin not in seen:
                trigger = not seen
                seen.add(origin)
                category = "group_size_exceeded" if trigger else "correlated"
                error = RowError(message, Status.DEAD_LETTERS, row=row)
                if trigger:
                    policy.notice(gate.step, error, "failure", fatal=False)
                dead_letter = policy.set_aside(gate.step, error, category, _STAGE, gate.schema)
                policy.keep(dead_letter._replace(rank=LAST_RANK, trigger=trigger))

    def _source(self, origin: int) -> str:
        return self._origins.file(origin).source

    def _key(self, row: Row) -> str:
        """The row's group, as the text by which Clinker orders groups. A row without a key is alone."""
        tag = tag_of(row)
        parts = [_key_text(value) for value in tag.keys]
        if all(part == "null" for part in parts):
            numbers = self._policy.source_numbers
            parts += [str(numbers.get(self._source(tag.origin), 0)), str(row_number(tag.origin))]
        return f"[{', '.join(parts)}]"


def _key_text(value: Value) -> str:
    if quirks.blank_key_is_null(value) is None:
        return "null"
    return to_literal(value) if type(value) is str else to_text(group_value(value))
