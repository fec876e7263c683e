"""X12: one interchange. A new `group_ref` begins a group, and a new `set_ref` a transaction set."""

from collections.abc import Sequence

from clinker_engine.config.model.formats import X12Writing
from clinker_engine.config.model.sink import SinkConfig
from clinker_engine.formats.coercion import shown
from clinker_engine.formats.documents import DELIMITERS, Sections
from clinker_engine.formats.edi.segments import BYTES
from clinker_engine.formats.edi.writer import SegmentWriter, as_bytes
from clinker_engine.formats.errors import Unwritable
from clinker_engine.formats.options import Field
from clinker_engine.formats.text import encoding_named


class X12Writer(SegmentWriter):
    leading = ("seg_id", "group_ref", "set_ref", "set_type")
    encoding = BYTES

    def __init__(
        self, names: Sequence[str], options: X12Writing, config: SinkConfig, fields: Sequence[Field]
    ) -> None:
        super().__init__(names, config)
        if (charset := encoding_named("utf-8" if options.encoding is None else options.encoding)) is None:
            raise Unwritable(f"Clinker has no encoding {shown(str(options.encoding))}")
        self._options, self._charset = options, charset
        self._separator, self._terminator = "*", "~"
        self._line_end = "" if options.segment_newline is False else "\n"
        # The control numbers of the envelopes that are open, and the `group_ref` that began the group.
        self._interchange = self._group = self._group_ref = self._set = ""
        # How many groups the interchange has so far, how many sets the group, how many segments the set.
        self._groups = self._sets = self._segments = 0

    def start_document(self, sections: Sections) -> str:
        literal, name = self._options.interchange, self._options.interchange_from_doc
        header = self.interchange(literal, name, sections)
        if literal is None and type(marks := sections[name or ""].get(DELIMITERS)) is list:
            self._separator, _, self._terminator = map(chr, marks)
        self._interchange = "".join(header[12:13])
        return self._segment("ISA", header)

    def row(self, *leading: str, elements: list[str]) -> str:
        tag, group, reference, kind = leading
        text = ""
        if not self._group or (group and group != self._group_ref):
            text = self._end_group() + self._start_group(group)
        if not self._set or (reference and reference != self._set):
            text += self._end_set() + self._start_set(reference, kind)
        if tag == "ST" or tag in self.edi.service_tags:
            return text
        self._segments += 1
        return text + self._segment(tag, elements)

    def end_document(self, sections: Sections, count: int) -> str:
        return self._end_group() + self._segment("IEA", [str(self._groups), self._interchange])

    def _start_group(self, reference: str) -> str:
        if (given := self._options.group_header) is None:
            raise Unwritable("the `GS` header needs `group_header` in `options`")
        self._groups += 1
        self._group, self._group_ref, self._sets = reference or str(self._groups), reference, 0
        header = [*given, *[""] * (6 - len(given))]
        header[5] = self._group
        return self._segment("GS", header)

    def _end_group(self) -> str:
        return self._end_set() + self._segment("GE", [str(self._sets), self._group]) if self._group else ""

    def _start_set(self, reference: str, kind: str) -> str:
        if not kind and self._options.set_type is None:
            raise Unwritable(
                "this row begins a transaction set, but has no `set_type`; give one in `options`"
            )
        self._sets += 1
        self._set, self._segments = reference or f"{self._sets:04}", 1
        return self._segment("ST", [kind or self._options.set_type or "", self._set])

    def _end_set(self) -> str:
        control, self._set = self._set, ""
        return self._segment("SE", [str(self._segments + 1), control]) if control else ""

    def _segment(self, tag: str, elements: list[str]) -> str:
        data = "".join(elements)
        for mark in (self._separator, self._terminator):
            if mark in as_bytes(data, "utf-8"):
                culprit = next(text for text in elements if mark in as_bytes(text, "utf-8"))
                raise Unwritable(f"{shown(culprit)} holds the delimiter {shown(mark)}, and X12 has no escape")
        if not data.isascii():
            elements = [as_bytes(text, self._charset) for text in elements]
        return self._separator.join([as_bytes(tag, "utf-8"), *elements]) + self._terminator + self._line_end
