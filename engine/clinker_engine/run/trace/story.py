"""What an operator is given to explain itself with."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from clinker_engine.config.tree import Place
from clinker_engine.run.rows import Batch, Port, Row, tag_of
from clinker_engine.run.trace.model import Reason, RowId, TracedEmit, TracedRule
from clinker_engine.text.source import Span


class Story:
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

    def made_from(self, row: Row, parents: Iterable[Row]) -> None:
        """Name an output row's input rows, where its tag does not: those of an aggregate's group."""
        self.note(row, parents=tuple(map(self.id_of, parents)))

    def note(self, row: Row, **fields: Any) -> None:
        """Set fields of an output row's `TracedRow`, such as its `group`."""
        self.notes.setdefault(id(row), {}).update(fields)

    def lost(self, row: Row, reason: Reason, detail: str = "") -> None:
        """Say why an input row went out on no port."""
        self.losses[self.id_of(row)] = reason, detail
