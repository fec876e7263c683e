"""HL7 v2: a segment for each row, in a batch and a file where `options` give their headers."""

from collections.abc import Mapping, Sequence

from clinker_engine.config.model.formats import Hl7Writing
from clinker_engine.config.model.sink import SinkConfig
from clinker_engine.formats.documents import DELIMITERS, Sections
from clinker_engine.formats.edi.columns import MOST_COLUMNS, part_position
from clinker_engine.formats.edi.headers import Hl7Delimiters
from clinker_engine.formats.edi.writer import SegmentWriter
from clinker_engine.formats.errors import Unwritable
from clinker_engine.formats.options import Field
from clinker_engine.formats.writers.base import ColumnValues

# The parts of a field, each by its repetition, its component and its subcomponent.
SplitField = Sequence[tuple[tuple[int, ...], str]]


class Hl7Writer(SegmentWriter):
    leading = ("seg_id",)

    def __init__(
        self, names: Sequence[str], options: Hl7Writing, config: SinkConfig, fields: Sequence[Field]
    ) -> None:
        super().__init__(names, config)
        self._options, self._delimiters = options, Hl7Delimiters()
        self._terminator = "\r" if options.segment_newline is False else "\r\n"
        self._escapes: dict[int, str] = {}
        self._has_file_header, self._messages = False, 0

    def start_document(self, sections: Sections) -> str:
        options = self._options
        if type(marks := sections.get("transaction_set", {}).get(DELIMITERS)) is str:
            self._delimiters = Hl7Delimiters(*marks)
        # The other delimiters are not escaped, so a field keeps its components.
        escape = self._delimiters.escape
        codes = {self._delimiters.field: "F", escape: "E", "\r": "X0D"}
        self._escapes = {ord(mark): escape + code + escape for mark, code in codes.items()}
        header: Sequence[str] | None = options.file_header
        if header is None and options.file_header_from_doc is not None:
            header = self.copied(sections, options.file_header_from_doc, skips_gaps=True)
        self._has_file_header = header is not None
        headers = {"FHS": header, "BHS": options.batch_header}
        return "".join(
            self._segment(tag, own, is_header=True) for tag, own in headers.items() if own is not None
        )

    def row(self, *leading: str, elements: list[str]) -> str:
        if not (tag := leading[0]):
            raise Unwritable("this row has no `seg_id` to name its segment")
        self._messages += tag == "MSH"
        return "" if tag in self.edi.service_tags else self._segment(tag, elements, is_header=tag == "MSH")

    def end_document(self, sections: Sections, count: int) -> str:
        has_batch = self._options.batch_header is not None
        text = self._segment("BTS", [str(self._messages)]) if has_batch else ""
        return text + (self._segment("FTS", [str(int(has_batch))]) if self._has_file_header else "")

    def placed(self, columns: Mapping[str, ColumnValues]) -> dict[int, Sequence[str]]:
        """A field is put together from the columns of its parts, even where it has a column of its own."""
        split: dict[int, dict[tuple[int, ...], Sequence[str]]] = {}
        for name, column in columns.items():
            if position := part_position(name):
                split.setdefault(position[0], {})[position[1:]] = self.texts(name, column)
        marks = self._delimiters
        separators = marks.repetition + marks.component + marks.subcomponent
        return super().placed(columns) | {
            at: [
                _joined(list(zip(parts, row, strict=True)), separators)
                for row in zip(*parts.values(), strict=True)
            ]
            for at, parts in split.items()
        }

    def _segment(self, tag: str, fields: Sequence[str], *, is_header: bool = False) -> str:
        """The first field of a header lists the delimiters, so it is not escaped."""
        escaped = (field.translate(self._escapes) for field in fields[is_header:])
        return self._delimiters.field.join([tag, *fields[:is_header], *escaped]) + self._terminator


def _joined(parts: SplitField, separators: str) -> str:
    if not separators:
        return parts[0][1]
    below: dict[int, list[tuple[tuple[int, ...], str]]] = {}
    for place, text in parts:
        if text:
            below.setdefault(place[0], []).append((place[1:], text))
    if (count := max(below, default=0)) > MOST_COLUMNS:
        raise Unwritable(f"part {count} of a field is past the {MOST_COLUMNS:,} that are written here")
    return separators[0].join(
        _joined(below[at], separators[1:]) if at in below else "" for at in range(1, count + 1)
    )
