"""`dlq_granularity: document`: one failed row takes its whole file with it."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import itemgetter

from clinker_engine.config.model.nodes import SinkNode
from clinker_engine.run.dlq.policy import DeadLetter, ErrorPolicy, dead_letters_in
from clinker_engine.run.documents import NO_DOCUMENT, document_of
from clinker_engine.run.errors import RowError, Status
from clinker_engine.run.operators.base import Flow, Operator
from clinker_engine.run.ordering import Ordering, SortKey
from clinker_engine.run.origins import file_number
from clinker_engine.run.rows import Batch, Port, Row, RowSchema, batches, origin_of
from clinker_engine.run.slices.links import FILE, Link
from clinker_engine.run.spill.sorter import Sorter
from clinker_engine.values.types import INT

# When a file is settled. The last item is its number.
Turn = tuple[int, str, int]

_CATEGORY, _STAGE = "document_rejected", "document_dlq"
_MESSAGE = "another row of its file failed"


class DocumentGate(Operator[SinkNode]):
    """Lets a sink have the files in which nothing has failed so far, one after another."""

    loses = "dead-lettered"

    def prepare(self) -> dict[Port, RowSchema]:
        self._sorter = Sorter(self.context.memory, Ordering(RowSchema({"turn": INT}), [SortKey("turn")]))
        # By the number of a file: its turn, if it is kept or rejected whole; and the envelope that ends it.
        self._turns: dict[int, Turn | None] = {}
        self._joined_by: dict[int, str] = {}
        return super().prepare()

    def push(self, rows: Batch, input: int) -> Flow:
        if self.inputs[0].outside_documents:
            return ((None, rows),)
        free: Batch = []
        held: Batch = []
        for row in rows:
            number = file_number(origin_of(row))
            if number not in self._turns:
                if (document := document_of(row)).joined_by:
                    self._joined_by[document.first_file] = document.joined_by
                self._turns[number] = self._turn(number) if self._is_whole(number) else None
            if (turn := self._turns[number]) and document_of(row) != NO_DOCUMENT:
                held.append((turn, row))
            else:
                free.append(row)
        self._sorter.add(held)
        return ((None, free),)

    def finish(self) -> Flow:
        return ((None, rows) for rows in batches(self._clean_rows()))

    def links(self) -> list[Link]:
        return [] if self.inputs[0].outside_documents else [Link(0, (FILE,), None, (FILE,))]

    def _turn(self, number: int) -> Turn:
        """Files are settled in the order in which they end here; those that do not, by name."""
        file, ending = self.context.origins.files[number], self.inputs[0].documents
        ended_by = file.source if file.source in ending else self._joined_by.get(number)
        return (
            (ending.index(ended_by), "", number) if ended_by in ending else (len(ending), file.name, number)
        )

    def _is_whole(self, number: int) -> bool:
        return self.context.origins.files[number].source in self.context.error_policy.whole_file_sources

    def _clean_rows(self) -> Iterator[Row]:
        failed, origins = self.context.error_policy.failed_files, self.context.origins
        arrived = groupby(chain.from_iterable(self._sorter.drain()), itemgetter(0))
        next_turn, entries = next(arrived, (None, ()))
        numbers = filter(self._is_whole, range(len(origins.files)))
        for turn in sorted(self._turns.get(number) or self._turn(number) for number in numbers):
            number = turn[-1]
            rows = map(itemgetter(1), entries if turn == next_turn else ())
            if number not in failed:
                yield from rows
            elif turn == next_turn or origins.files[number].source in self.inputs[0].documents:
                errors = (RowError(_MESSAGE, Status.DEAD_LETTERS, row=row) for row in rows)
                policy = self.context.error_policy
                others = (
                    policy.set_aside(self.step, error, _CATEGORY, _STAGE, self.inputs[0]) for error in errors
                )
                reject_file(policy, number, self.step.rank, others)
            if turn == next_turn:
                next_turn, entries = next(arrived, (None, ()))


def reject_file(policy: ErrorPolicy, number: int, rank: int, others: Iterable[DeadLetter] = ()) -> None:
    """Dead-letter a file's rows, with its first failure as the trigger. A second call does nothing."""
    failures = dead_letters_in(policy.failed_files[number])
    if (first := next(failures, None)) is None:
        return
    policy.keep(first._replace(rank=rank))
    seen = {first.origin}
    for dead_letter in chain(failures, others):
        if dead_letter.origin not in seen:
            seen.add(dead_letter.origin)
            policy.keep(
                dead_letter._replace(
                    rank=rank,
                    category=_CATEGORY,
                    stage=_STAGE,
                    message=_MESSAGE,
                    column=None,
                    value=None,
                    trigger=False,
                    merged=dead_letter.merged or not dead_letter.system_columns,
                )
            )
