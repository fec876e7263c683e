"""What every writer of segments does: it puts each numbered column in its place."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from clinker_engine.config.model.sink import SinkConfig
from clinker_engine.formats.coercion import shown
from clinker_engine.formats.documents import RAW_ELEMENTS, Sections
from clinker_engine.formats.edi.columns import MOST_COLUMNS, element_name, element_position, is_writable
from clinker_engine.formats.errors import Unwritable
from clinker_engine.formats.registry import FORMATS
from clinker_engine.formats.writers.base import ColumnPrinter, ColumnValues, Writer, too_nested
from clinker_engine.text.wording import listed
from clinker_engine.values.values import Value, to_text


class SegmentWriter(Writer):
    """Writes one file. A format says in `row` what a row becomes, with the headers and trailers before it."""

    # The columns that `row` is given before the elements.
    leading: ClassVar[tuple[str, ...]]

    def __init__(self, names: Sequence[str], config: SinkConfig) -> None:
        super().__init__(names)
        edi = FORMATS[config.type].edi
        assert edi
        self.edi, self._format = edi, config.type.upper()
        if unknown := [name for name in names if not is_writable(name, edi)]:
            raise Unwritable(f"{self._format} has no place for {listed(unknown, 'or')}; `exclude` it")

    def row(self, *leading: str, elements: list[str]) -> str:
        raise NotImplementedError

    def encode(self, columns: Sequence[ColumnValues], count: int) -> list[str]:
        by_name, blanks = dict(zip(self.names, columns, strict=True)), [""] * count
        leading = [self.texts(name, by_name[name]) if name in by_name else blanks for name in self.leading]
        placed = {at: cells for at, cells in self.placed(by_name).items() if any(cells)}
        if (width := max(placed, default=0)) > MOST_COLUMNS:
            raise Unwritable(f"element {width} is past the {MOST_COLUMNS:,} that are written here")
        rows = zip(*leading, *(placed.get(at + 1, blanks) for at in range(width)), strict=True)
        written: list[str] = []
        first = len(leading)
        try:
            for cells in rows:
                written.append(self.row(*cells[:first], elements=trimmed(list(cells[first:]))))
        except Unwritable as reason:
            reason.index = len(written)
            raise
        return written

    def placed(self, columns: Mapping[str, ColumnValues]) -> dict[int, Sequence[str]]:
        """The texts of the numbered columns, by their position."""
        positions = {name: element_position(name, self.edi.letter) for name in columns}
        return {at: self.texts(name, columns[name]) for name, at in positions.items() if at}

    def texts(self, name: str, column: ColumnValues) -> Sequence[str]:
        try:
            return ColumnPrinter(lambda value: self.text(name, value))(column)
        except Unwritable as reason:
            reason.index = next(at for at, value in enumerate(column) if type(value) in (list, dict))
            raise

    def text(self, name: str, value: Value) -> str:
        if type(value) in (list, dict):
            raise too_nested(value, name, self._format)
        return to_text(value)

    def copied(self, sections: Sections, name: str, *, skips_gaps: bool = False) -> list[str]:
        """A header's elements from a `$doc` section: as they were read, or else its numbered fields."""
        section = sections.get(name, {})
        if type(raw := section.get(RAW_ELEMENTS)) is list:
            return [self.text(name, value) for value in raw]
        keys = [element_name(self.edi.letter, at) for at in range(1, 100 if skips_gaps else len(section) + 2)]
        given = [key in section for key in keys]
        count = (
            max((at for at, has in enumerate(given, 1) if has), default=0)
            if skips_gaps
            else given.index(False)
        )
        if not count:
            raise Unwritable(f"this row has no `$doc.{name}.{keys[0]}` to copy the header from")
        return [self.text(f"$doc.{name}.{key}", section.get(key)) for key in keys[:count]]

    def interchange(self, literal: Sequence[str] | None, name: str | None, sections: Sections) -> list[str]:
        """The elements of the interchange header."""
        if literal is not None:
            return list(map(str, literal))
        if name is None:
            raise Unwritable(
                f"the `{self.edi.file_header}` needs `interchange` or `interchange_from_doc` in `options`"
            )
        return self.copied(sections, name)


def trimmed(elements: list[str]) -> list[str]:
    while elements and not elements[-1]:
        elements.pop()
    return elements


def as_bytes(text: str, encoding: str) -> str:
    """The bytes of a text, each as the Latin-1 character that stands for it. Raises `Unwritable`."""
    try:
        return text if text.isascii() else text.encode(encoding).decode("latin-1")
    except UnicodeEncodeError as error:
        raise Unwritable(f"{shown(text[error.start])} in {shown(text)} is not {encoding.upper()}") from None
