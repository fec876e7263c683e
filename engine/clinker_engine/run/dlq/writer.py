"""The end of a run for its dead letters: their rates are checked, and their files written."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

from clinker_engine.config.model.pipeline import DeadLetterQueue, DeadLetters
from clinker_engine.formats.writers.csv import CsvWriter
from clinker_engine.run.clock import new_id
from clinker_engine.run.context import Context
from clinker_engine.run.dlq.documents import reject_file
from clinker_engine.run.dlq.policy import LAST_RANK, DeadLetter
from clinker_engine.run.errors import AbortRun, RowError, Status
from clinker_engine.run.origins import MERGED, row_number
from clinker_engine.run.rows import batches
from clinker_engine.run.spill.buffer import RowBuffer
from clinker_engine.values.dates import Date, DateTime
from clinker_engine.values.values import KINDS, Value, to_text
from clinker_engine.workspace.paths import absolute

_LEAST_ROWS_FOR_A_RATE = 100
_REASONS = ("error_category", "error_detail")
_FIELDS = (
    "id", "timestamp", "source_file", "source_name", "source_row", "triggering_field", "triggering_value",
    *_REASONS, "stage", "route", "trigger",
)  # fmt: skip


def write_dlq(context: Context, source_ranks: Mapping[str, int]) -> None:
    """Write the dead-letter files. Raises `AbortRun` if `max_rate` was reached at any moment."""
    policy = context.error_policy
    # Some failures may not have met a sink.
    if context.key_groups:
        context.key_groups.settle()
    for number in sorted(policy.failed_files, key=lambda number: context.origins.files[number].name):
        reject_file(policy, number, LAST_RANK)
    settings = policy.handling.dlq
    if not (settings and policy.count):
        return
    queues: dict[object, _Queue] = {}
    for batch in batches(_within_rates(context, settings, source_ranks)):
        by_path: dict[str | None, list[DeadLetter]] = {}
        for dead_letter in batch:
            own = _own_queue(settings, context.origins.file(dead_letter.origin).source)
            by_path.setdefault((own and own.path) or settings.path, []).append(dead_letter)
        for path, some in by_path.items():
            if path is not None:
                file = absolute(path, context.folder)
                queues.setdefault(file, _Queue(context, path)).add(some)
    for queue in queues.values():
        queue.write(settings)


def _own_queue(settings: DeadLetters, source: str) -> DeadLetterQueue | None:
    return next((queue for name, queue in settings.per_source.items() if name == source), None)


def _within_rates(
    context: Context, settings: DeadLetters, source_ranks: Mapping[str, int]
) -> Iterator[DeadLetter]:
    """The dead letters, each tested against `max_rate` with the rows that Clinker has read by then."""
    rejected = Counter[str]()
    least = _LEAST_ROWS_FOR_A_RATE if settings.min_records is None else settings.min_records
    for dead_letter in context.error_policy.drain():
        source = context.origins.file(dead_letter.origin).source
        rejected[source] += 1
        own = _own_queue(settings, source)
        if settings.max_rate is not None or own:
            read = Counter(
                {
                    name: n
                    for name, n in context.origins.rows_read.items()
                    if source_ranks[name] < dead_letter.rank
                }
            )
            if source_ranks.get(source) == dead_letter.rank:
                read[source] = dead_letter.read or row_number(dead_letter.origin)
            if own:
                _check_rate(own, rejected[source], read[source], least, dead_letter)
            _check_rate(settings, rejected.total(), read.total(), least, dead_letter)
        yield dead_letter


def _check_rate(queue: DeadLetterQueue, rejected: int, read: int, least: int, last: DeadLetter) -> None:
    least = least if queue.min_records is None else queue.min_records
    if queue.max_rate is not None and read >= max(least, 1) and rejected / read >= queue.max_rate:
        message = (
            f"{rejected:,} of the {read:,} rows read so far are dead letters, "
            f"which reaches the `max_rate` of {queue.max_rate:g}; the last: {last.message}"
        )
        raise AbortRun(RowError(message, Status.EVALUATION, queue.at("max_rate"), (last.origin,)))


class _Queue:
    """One file. Its header depends on all its dead letters."""

    def __init__(self, context: Context, path: str) -> None:
        self._context, self._path = context, path
        self._dead_letters = RowBuffer(context.memory)
        self._shapes: set[tuple[str, ...]] = set()

    def add(self, batch: list[DeadLetter]) -> None:
        self._shapes.update(dead_letter.columns for dead_letter in batch)
        self._dead_letters.add(list(batch))

    def write(self, settings: DeadLetters) -> None:
        fields = [field for field in _FIELDS if settings.include_reason or field not in _REASONS]
        first, *others = self._shapes
        columns = (
            (sorted(set(first).union(*others)) if others else first) if settings.include_source_row else ()
        )
        output = self._context.publisher.open(self._path)
        writer = CsvWriter([*(f"_cxl_dlq_{field}" for field in fields), *columns])
        output.write(writer.opening.encode(errors="replace"))
        for batch in self._dead_letters.drain():
            lines = []
            for dead_letter in map(DeadLetter._make, batch):
                about, cells = (
                    self._about(dead_letter),
                    dict(zip(dead_letter.columns, dead_letter.cells, strict=True)),
                )
                lines.append(writer.line([*map(_text, (*map(about.get, fields), *map(cells.get, columns)))]))
            output.write("".join(lines).encode(errors="replace"), len(lines))

    def _about(self, dead_letter: DeadLetter) -> dict[str, Value]:
        file = self._context.origins.file(dead_letter.origin)
        return {
            "id": new_id(),
            "timestamp": datetime.now(UTC).isoformat(),
            "source_file": (file if dead_letter.system_columns else MERGED).name,
            "source_name": file.source,
            "source_row": row_number(dead_letter.origin),
            "triggering_field": dead_letter.column,
            "triggering_value": dead_letter.value,
            "error_category": dead_letter.category,
            "error_detail": dead_letter.message,
            "stage": dead_letter.stage,
            "trigger": dead_letter.trigger,
        }


def _text(value: Value) -> str:
    """A cell of a dead letter. A time loses its fraction; an array or a map is as Clinker stores it."""
    if type(value) is DateTime:
        return value.text("T").partition(".")[0]
    if type(value) in (list, dict):
        import json

        items = [*map(_tagged, value)] if type(value) is list else {k: _tagged(v) for k, v in value.items()}
        return json.dumps(items, ensure_ascii=False, separators=(",", ":"))
    return to_text(value)


def _tagged(value: Value) -> object:
    match KINDS.get(type(value)):
        case "null":
            return "Null"
        case "array":
            return {"Array": [*map(_tagged, value)]}
        case "map":
            return {"Map": [[key, _tagged(item)] for key, item in value.items()]}
        case "date":
            return {"Date": value - (Date.of(1, 1, 1) or 0) + 1}
        case "date_time":
            return {"DateTime": value.epoch_nanos}
        case "decimal":
            sign, digits, exponent = value.as_tuple()
            mantissa = int("".join(map(str, digits)))
            return {"Decimal": [0, 0, -exponent, sign << 7, *mantissa.to_bytes(12, "little")]}
        case kind:
            return {"Integer" if kind == "int" else str(kind).title(): value}
