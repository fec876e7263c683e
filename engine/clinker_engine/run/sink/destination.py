"""The file that a sink writes, or the numbered files that it is split into."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby

from clinker_engine.config.model.sink import SinkConfig, Split
from clinker_engine.formats.errors import Unwritable
from clinker_engine.formats.paths import part_name
from clinker_engine.formats.registry import FORMATS
from clinker_engine.formats.writers.base import Writer
from clinker_engine.run import quirks
from clinker_engine.run.errors import AbortRun, Status
from clinker_engine.run.publish import PendingFile, Publisher
from clinker_engine.values.errors import EvalError
from clinker_engine.values.values import Value, group_key


class Destination:
    """Takes the texts of rows. None stands for a dead-lettered row, which still begins its file."""

    def __init__(self, path: str, config: SinkConfig, publisher: Publisher) -> None:
        self._path, self._config, self._publisher = path, config, publisher
        # The files so far, in order. A split file is made only for a row.
        self._parts: list[PendingFile] = [] if config.split else [self._open(path)]
        # The writer of the rows in the last part, once it has begun.
        self._writer: Writer | None = None
        self._number = self._rows = self._bytes = 0
        self._key: Hashable = None

    def write(self, writer: Writer, texts: Sequence[str | None], keys: Sequence[Value] | None) -> None:
        """Append rows. `keys` holds each row's `group_key`. Raises `Unwritable`."""
        if (split := self._config.split) is None:
            self._append(writer, texts)
            return
        numbers = self._numbers(split, writer, texts, keys)
        for number, run in groupby(zip(numbers, texts, strict=True), key=lambda pair: pair[0]):
            while number > len(self._parts):
                self.close(writer.empty)
                self._parts.append(self._open_part(part_name(self._path, split.naming, len(self._parts) + 1)))
            self._append(writer, [text for _, text in run])

    def write_frame(self, writer: Writer, text: str, rows: int = 0) -> None:
        """Append a piece of a framed document as it is: its start, some of its `rows`, or its end."""
        self._parts[-1].write(text.encode(writer.encoding), rows)

    def close(self, empty: str = "") -> None:
        if self._parts:
            output, writer = self._parts[-1], self._writer
            output.write((writer.closing if writer and output.rows else "" if writer else empty).encode())
        self._writer = None

    def _open(self, path: str) -> PendingFile:
        return self._publisher.open(path, self._config.if_exists, self._config.unique_suffix_width)

    def _open_part(self, path: str) -> PendingFile:
        try:
            return self._open(path)
        except AbortRun as abort:
            raise AbortRun(abort.error.replace(status=Status.IO)) from None

    def _opening(self, writer: Writer, number: int) -> str:
        """What the file of this number starts with, such as a CSV header."""
        omits_header = FORMATS[self._config.type].delimited and not quirks.has_header(self._config, number)
        return "" if omits_header else writer.opening

    def _append(self, writer: Writer, texts: Sequence[str | None]) -> None:
        output = self._parts[-1]
        kept = [text for text in texts if text is not None]
        lead = writer.separator if output.rows and kept else ""
        if self._writer is None:
            self._writer, lead = writer, self._opening(writer, len(self._parts))
        output.write((lead + writer.separator.join(kept)).encode(writer.encoding), len(kept))

    def _numbers(
        self, split: Split, writer: Writer, texts: Sequence[str | None], keys: Sequence[Value] | None
    ) -> Iterator[int]:
        """The number of the file that each row goes to."""
        # A line is counted with its end, but a separator only once a row follows it.
        ends_rows = writer.closing == writer.separator
        for index, text in enumerate(texts):
            key = _key(keys[index]) if keys else None
            is_full = (split.max_records is not None and self._rows >= split.max_records) or (
                split.max_bytes is not None and self._bytes >= split.max_bytes
            )
            if not self._number or (is_full and (keys is None or key != self._key)):
                full_at_once = is_full and not self._number and keys is None
                self._number = quirks.FIRST_FILE_AT_ZERO_LIMIT if full_at_once else self._number + 1
                self._rows, self._bytes = 0, len(self._opening(writer, self._number).encode())
            elif is_full and split.oversize_group == "error":
                raise Unwritable(
                    f"one group of `{split.group_key}` is over the limit, and `oversize_group` is `error`"
                )
            self._key = key
            if text is not None:
                self._bytes += len(text.encode()) + (len(writer.separator) if ends_rows or self._rows else 0)
                self._rows += 1
            yield self._number


def _key(value: Value) -> Hashable:
    try:
        return group_key(value)
    except EvalError as error:
        raise Unwritable(f"{error.message} of a split") from None
