"""The file of an EDI sink, which holds one document: an interchange, or a message."""

from collections.abc import Hashable

from clinker_engine.config.model.sink import SinkConfig
from clinker_engine.formats.documents import Sections
from clinker_engine.formats.errors import Unwritable
from clinker_engine.formats.writers.base import Writer, writer_for
from clinker_engine.run.documents import document_of, frame_of
from clinker_engine.run.errors import AbortRun, RowError, Status
from clinker_engine.run.rows import Batch, Row, RowSchema
from clinker_engine.run.sink.destination import Destination
from clinker_engine.run.sink.projection import Reader, columns_of

_SECOND_DOCUMENT = (
    "this row belongs to a second document, but an EDI file holds one; join them with an `envelope` of "
    "`strategy: concat`, or put `{source_file}` in the `path` if they come from several files"
)


class Interchange:
    """Writes the headers with the first row, from its `$doc`, and the trailers at the end."""

    def __init__(
        self, destination: Destination, config: SinkConfig, readers: dict[str, Reader], schema: RowSchema
    ) -> None:
        self._destination, self._config, self.readers = destination, config, readers
        self._schema = schema
        self._writer: Writer | None = None
        self._sections: Sections = {}
        self._frame: Hashable = None
        self._count = 0

    def write(self, rows: Batch) -> None:
        """Raises `AbortRun`."""
        if stranger := next(filter(self._is_stranger, rows), None):
            raise AbortRun(RowError(_SECOND_DOCUMENT, Status.IO, self._config.at("path"), stranger))
        try:
            writer = self._writer or self._start(rows[0])
            texts = writer.encode(columns_of(rows, self.readers.values()), len(rows))
        except Unwritable as reason:
            raise AbortRun(RowError(str(reason), Status.IO, row=rows[reason.index or 0])) from None
        self._destination.write(writer, texts, None)
        self._count += len(rows)

    def end(self) -> None:
        if self._writer:
            self._destination.write_frame(
                self._writer, self._writer.end_document(self._sections, self._count)
            )

    def _start(self, row: Row) -> Writer:
        writer = writer_for(self._config, (), list(self.readers))
        self._sections = document_of(row).sections
        self._destination.write_frame(writer, writer.start_document(self._sections))
        self._writer = writer
        return writer

    def _is_stranger(self, row: Row) -> bool:
        if (frame := frame_of(row, self._schema)) is None:
            return False
        self._frame = self._frame or frame
        return frame != self._frame
