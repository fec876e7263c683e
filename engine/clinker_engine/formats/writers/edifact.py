"""EDIFACT: one interchange, always with the default delimiters. A new `msg_ref` begins a message."""

from collections.abc import Sequence

from clinker_engine.config.model.formats import EdifactWriting
from clinker_engine.config.model.sink import SinkConfig
from clinker_engine.formats.coercion import shown
from clinker_engine.formats.documents import Sections
from clinker_engine.formats.edi.headers import DEFAULT_UNA, SYNTAX_LEVELS, control_references, level_encoding
from clinker_engine.formats.edi.segments import BYTES
from clinker_engine.formats.edi.writer import SegmentWriter, as_bytes
from clinker_engine.formats.errors import Unwritable
from clinker_engine.formats.options import Field
from clinker_engine.text.wording import listed

# A colon is not released, so an element keeps its components.
_RELEASED = str.maketrans({mark: f"?{mark}" for mark in "?+'"})


class EdifactWriter(SegmentWriter):
    leading = ("seg_id", "msg_ref", "msg_type")
    encoding = BYTES

    def __init__(
        self, names: Sequence[str], options: EdifactWriting, config: SinkConfig, fields: Sequence[Field]
    ) -> None:
        super().__init__(names, config)
        self._options, self._charset = options, "utf-8"
        self._line_end = "" if options.segment_newline is False else "\n"
        # The references of the envelopes that are open, and how much each holds so far.
        self._interchange = self._message = ""
        self._messages = self._segments = 0

    def start_document(self, sections: Sections) -> str:
        header = self.interchange(self._options.interchange, self._options.interchange_from_doc, sections)
        level = "".join(header[:1]).partition(":")[0]
        if (charset := level_encoding(level)) is None:
            raise Unwritable(f"the `UNB` must begin with {listed(SYNTAX_LEVELS, 'or')}, not {shown(level)}")
        self._charset, self._interchange = charset, "".join(control_references(header)[:1])
        return (DEFAULT_UNA + self._line_end if self._options.write_una else "") + self._segment(
            "UNB", header
        )

    def row(self, *leading: str, elements: list[str]) -> str:
        tag, reference, kind = leading
        text = ""
        if not self._message or (reference and reference != self._message):
            text = self._end_message() + self._start_message(
                reference, kind, elements[2:] if tag == "UNH" else []
            )
        if tag == "UNH" or tag in self.edi.service_tags:
            return text
        self._segments += 1
        return text + self._segment(tag, elements)

    def end_document(self, sections: Sections, count: int) -> str:
        return self._end_message() + self._segment("UNZ", [str(self._messages), self._interchange])

    def _start_message(self, reference: str, kind: str, others: list[str]) -> str:
        if not kind and self._options.message_type is None:
            raise Unwritable(
                "this row begins a message, but has no `msg_type`; give `message_type` in `options`"
            )
        self._messages += 1
        self._message, self._segments = reference or str(self._messages), 1
        return self._segment("UNH", [self._message, kind or self._options.message_type or "", *others])

    def _end_message(self) -> str:
        return self._segment("UNT", [str(self._segments + 1), self._message]) if self._message else ""

    def _segment(self, tag: str, elements: list[str]) -> str:
        released = (as_bytes(text, self._charset).translate(_RELEASED) for text in elements)
        return "+".join([as_bytes(tag, "utf-8"), *released]) + "'" + self._line_end
