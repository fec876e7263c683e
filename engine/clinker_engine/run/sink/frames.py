"""The file of a sink that writes a header and a footer around each document's rows."""

from collections.abc import Hashable, Sequence
from itertools import groupby
from operator import itemgetter

from clinker_engine.formats.documents import Sections
from clinker_engine.formats.errors import Unwritable
from clinker_engine.formats.writers.base import Writer
from clinker_engine.run.documents import document_of, frame_of
from clinker_engine.run.rows import Batch, RowSchema
from clinker_engine.run.sink.destination import Destination


class Frames:
    """A frame opens at each row whose document is not the last one's. A row of none joins the open frame."""

    def __init__(self, destination: Destination, schema: RowSchema) -> None:
        self._destination, self._schema = destination, schema
        self._writer: Writer | None = None
        self._frame: Hashable = None
        self._sections: Sections = {}
        self._count = 0

    def write(self, writer: Writer, rows: Batch, texts: Sequence[str | None]) -> None:
        """Raises `Unwritable`."""
        if self._writer is None:
            self._writer = writer
            self._destination.write_frame(writer, writer.opening)
        framed = zip((frame_of(row, self._schema) for row in rows), rows, texts, strict=True)
        for frame, run in groupby(framed, itemgetter(0)):
            _, members, own = zip(*run, strict=True)
            if frame is not None and frame != self._frame:
                lead = "" if self._frame is None else self._ending(writer) + writer.between_documents
                self._frame, self._sections, self._count = frame, document_of(members[0]).sections, 0
                self._destination.write_frame(writer, lead + writer.start_document(self._sections))
            elif self._frame is None and not writer.holds_loose_rows:
                raise Unwritable("this row comes from no single file, so it has no document to be written in")
            text = writer.separator.join(text + writer.row_end for text in own)
            self._destination.write_frame(writer, (writer.separator if self._count else "") + text, len(own))
            self._count += len(own)

    def end(self) -> None:
        """Raises `Unwritable`."""
        if writer := self._writer:
            ending = "" if self._frame is None else self._ending(writer)
            self._destination.write_frame(writer, ending + writer.closing)

    def _ending(self, writer: Writer) -> str:
        return writer.end_document(self._sections, self._count)
