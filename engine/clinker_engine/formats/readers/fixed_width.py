"""Fixed width, and the cutting of fields that multi-record files share with it."""

from collections.abc import Iterator
from typing import BinaryIO

from clinker_engine.formats.chunks import Opened, gathered
from clinker_engine.formats.coercion import Converter, Misfit, convert_positional
from clinker_engine.formats.errors import BadField, DataError, NotUtf8
from clinker_engine.formats.options import Field, ReadOptions, ValueSplit
from clinker_engine.formats.positions import extent
from clinker_engine.formats.splitting import split_text
from clinker_engine.formats.text import skip_bom
from clinker_engine.values.values import WHITESPACE, Value


def read(file: BinaryIO, read_options: ReadOptions) -> Opened:
    cutters = [
        Cutter(field, extent(field), read_options.split_of(field.name)) for field in read_options.fields
    ]
    length = max((cutter.place.stop for cutter in cutters), default=0)
    rows = (
        (line, {cutter.name: cutter.value(cutter.text(record, line), line) for cutter in cutters})
        for line, record in records(file, read_options, length)
    )
    return Opened(tuple(cutter.name for cutter in cutters), gathered(rows))


def records(file: BinaryIO, read_options: ReadOptions, length: int) -> Iterator[tuple[int, bytes]]:
    """Each line without its end. Records that are laid end to end are numbered as if they were lines."""
    skip_bom(file)
    if read_options.line_separator == "none":
        for line, record in enumerate(iter(lambda: file.read(min(length, 2**24)), b""), 1):
            if len(record) < length:
                raise DataError(f"the last record has only {len(record)} of its {length} bytes", line)
            yield line, record
        return
    for line, record in enumerate(file, 1):
        if read_options.line_separator == "cr_lf" and record.endswith(b"\r\n"):
            yield line, record[:-2]
        else:
            yield line, record.removesuffix(b"\n")


class Cutter:
    """Takes one field out of a line of bytes, or out of a row of CSV cells."""

    def __init__(self, field: Field, place: range, split: ValueSplit | None = None) -> None:
        self.field, self.name, self.place, self._split = field, field.name, place, split
        self._converter = Converter(field, convert_positional)
        self._pad = " " if field.pad is None else field.pad

    def text(self, record: bytes | list[str], line: int) -> str:
        """The field's text, without its padding. It is blank if it lies wholly past the line's end."""
        start, stop = self.place.start, self.place.stop
        if start >= len(record):
            return ""
        if stop > len(record):
            message = (
                f"the line has {len(record)} bytes, which cuts `{self.name}` short: it ends at byte {stop}"
            )
            raise DataError(message, line, column=self.name)
        try:
            text = record[start:stop].decode() if isinstance(record, bytes) else record[start]
        except UnicodeDecodeError:
            raise self._undecodable(bytes(record), line) from None  # type: ignore[arg-type]
        if self.field.trim is False:
            return text
        unpadded = text.lstrip(self._pad) if self.field.justify == "right" else text.rstrip(self._pad)
        return unpadded.strip(WHITESPACE)

    def value(self, text: str, line: int) -> Value:
        try:
            if self._split:
                return [self._converter[part] for part in split_text(text, self._split.delimiter) if text]
            return self._converter[text] if text else None
        except Misfit as problem:
            raise BadField(str(problem), line, self.name, text) from None

    def _undecodable(self, record: bytes, line: int) -> DataError:
        if record.decode(errors="ignore").encode() != record:
            return NotUtf8(line)
        message = f"an edge of `{self.name}` falls inside a character; `start` and `width` count bytes"
        return DataError(message, line, column=self.name)
