"""SWIFT MT: one message, with a field of block 4 for each row."""

import re
from collections.abc import Sequence

from clinker_engine.config.model.formats import SwiftWriting
from clinker_engine.config.model.sink import SinkConfig
from clinker_engine.formats.coercion import shown
from clinker_engine.formats.documents import Sections
from clinker_engine.formats.edi.headers import SWIFT_BLOCKS
from clinker_engine.formats.edi.writer import SegmentWriter
from clinker_engine.formats.errors import Unwritable
from clinker_engine.formats.options import Field


class SwiftWriter(SegmentWriter):
    leading = ("block", "tag", "value")

    def __init__(
        self, names: Sequence[str], options: SwiftWriting, config: SinkConfig, fields: Sequence[Field]
    ) -> None:
        super().__init__(names, config)
        self._options, self._trailer = options, ""

    def start_document(self, sections: Sections) -> str:
        *headers, self._trailer = (self._block(key, sections) for key in SWIFT_BLOCKS)
        return "".join(headers) + "{4:\r\n"

    def row(self, *leading: str, elements: list[str]) -> str:
        block, tag, value = leading
        if block and not re.fullmatch(r"\+?0*4", block):
            raise Unwritable(f"this row's `block` is {shown(block)}, but only the fields of block 4 are rows")
        if not tag:
            raise Unwritable("this row has no `tag` to name its field")
        if found := re.search(r"\n(:|-\})", value):
            raise Unwritable(f"a line of this `value` begins with `{found[1]}`, which would end the field")
        return f":{tag}:{value}\r\n"

    def end_document(self, sections: Sections, count: int) -> str:
        return "-}" + self._trailer

    def _block(self, key: str, sections: Sections) -> str:
        body, name = getattr(self._options, key), getattr(self._options, f"{key}_from_doc")
        if body is None and name is not None:
            if "body" not in sections.get(name, {}):
                raise Unwritable(f"this row has no `$doc.{name}.body` to copy block {SWIFT_BLOCKS[key]} from")
            body = self.text(f"$doc.{name}.body", sections[name]["body"])
        return "" if body is None else f"{{{SWIFT_BLOCKS[key]}:{body}}}"
