"""A sink's `sort_order`."""

from collections.abc import Hashable, Iterator
from itertools import groupby

from clinker_engine.analysis.correlation import written_columns
from clinker_engine.analysis.node import Node
from clinker_engine.config.model.nodes import SinkNode
from clinker_engine.run import quirks
from clinker_engine.run.context import Context
from clinker_engine.run.documents import frame_of
from clinker_engine.run.ordering import Ordering, sort_keys
from clinker_engine.run.origins import file_number
from clinker_engine.run.rows import Batch, Row, RowSchema, origin_of
from clinker_engine.run.spill.sorter import Sorter


class SinkSort:
    """Sorts a sink's rows: all together, or one document at a time."""

    def __init__(self, sink: Node[SinkNode], schema: RowSchema, context: Context) -> None:
        self._schema, self._context = schema, context
        config = sink.model.config
        keys = sort_keys(config.sort_order)
        dropping = [str(key.field) for key in config.sort_order if key.null_order == "drop"]
        self._drops_all = False
        if context.key_groups:
            sources = written_columns(sink, context.analysis)
            keys = quirks.sorts_as_written(keys, sources)
            self._drops_all = not sources.keys() >= set(dropping)
            dropping = [sources.get(name, name) for name in dropping]
        self._ordering = Ordering(schema, keys)
        self._not_null = [schema.index[name] for name in dropping if name in schema.index]
        self._by_document = quirks.sorts_each_document(config, bool(context.error_policy.whole_file_sources))
        self._sorter: Sorter | None = None
        self._document: Hashable = None

    def add(self, rows: Batch) -> Iterator[Batch]:
        """Gives the rows whose place is settled."""
        if self._drops_all:
            return
        for index in self._not_null:
            rows = [row for row in rows if row[index] is not None]
        if not self._ordering:
            yield rows
            return
        for document, run in groupby(rows, self._document_of) if self._by_document else [(0, rows)]:
            if document != self._document:
                yield from self.drain()
                self._document = document
            if document is None:
                yield list(run)
            else:
                self._sorter = self._sorter or Sorter(self._context.memory, self._ordering)
                self._sorter.add(list(run))

    def drain(self) -> Iterator[Batch]:
        if sorter := self._sorter:
            self._sorter = None
            yield from sorter.drain()

    def _document_of(self, row: Row) -> Hashable:
        """The row's document. None for a row outside all documents, which keeps its place."""
        origin, whole = origin_of(row), self._context.error_policy.whole_file_sources
        if not whole:
            return frame_of(row, self._schema)
        is_held = not self._schema.outside_documents and self._context.origins.file(origin).source in whole
        return file_number(origin) if is_held else None
