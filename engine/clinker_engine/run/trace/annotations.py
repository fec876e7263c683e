"""What an operator is given to explain itself with."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

from clinker_engine.config.tree import Place
from clinker_engine.run.rows import Batch, Port, Row, tag_of
from clinker_engine.run.spill.grouper import Keys
from clinker_engine.run.trace.model import Reason, RowId, TracedEmit, TracedRule
from clinker_engine.text.source import Span
from clinker_engine.values.values import identical


class TraceNotes:
    """All that went in and out of one operator. Rows are known by identity: use these very tuples."""

    def __init__(
        self,
        node: str,
        inputs: Sequence[Batch],
        outputs: Mapping[Port, Batch],
        marked: Sequence[RowId],
        span: Callable[[Place], Span],
    ) -> None:
        self.node, self.inputs, self.outputs, self.span = node, inputs, outputs, span
        self.rules: list[TracedRule] = []
        self.emits: list[TracedEmit] = []
        self.notes: dict[int, dict[str, Any]] = {}
        self.losses: dict[RowId, tuple[Reason, str]] = {}
        self._marked = marked

    def id_of(self, row: Row) -> RowId:
        """Of an input row; for an output row, of the input row whose tag it has."""
        return self._marked[tag_of(row).marks[0]]

    def compare(self, port: Port, columns: Mapping[int, int | None]) -> None:
        """Mark the cells that have changed. `columns` maps the index of each that may have to its input's."""
        given = {tag_of(row).marks: row for row in self.inputs[0]}
        for row in self.outputs[port]:
            old = given[tag_of(row).marks]
            changed = (
                new for new, was in columns.items() if was is None or not identical(row[new], old[was])
            )
            self.note(row, changed=tuple(sorted(changed)))

    def made_from(self, row: Row, parents: Iterable[Row]) -> None:
        """Name an output row's input rows, where its tag does not: those of an aggregate's group."""
        self.note(row, parents=tuple(map(self.id_of, parents)))

    def note(self, row: Row, **fields: Any) -> None:
        """Set fields of an output row's `TracedRow`, such as its `group`."""
        self.notes.setdefault(id(row), {}).update(fields)

    def touch(self, row: Row, rule: str) -> None:
        self.note(row, rules=(*self.notes.get(id(row), {}).get("rules", ()), str(rule)))

    def number_groups(self, keys: Keys) -> list[Batch]:
        """Put each output row in the group of the input row whose tag it has. Gives the input's groups."""
        groups: dict[Hashable, Batch] = {}
        for key, row in zip(keys(self.inputs[0]), self.inputs[0], strict=True):
            groups.setdefault(key, []).append(row)
        numbers = {self.id_of(row): number for number, group in enumerate(groups.values()) for row in group}
        for rows in self.outputs.values():
            for row in rows:
                self.note(row, group=numbers[self.id_of(row)])
        return list(groups.values())

    def lost(self, row: Row, reason: Reason, detail: str = "") -> None:
        """Say why an input row went out on no port."""
        self.losses[self.id_of(row)] = reason, detail
