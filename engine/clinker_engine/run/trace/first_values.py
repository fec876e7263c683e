"""What the first rows of a port show of their documents: each `$doc` field, and each element by segment."""

from collections import defaultdict
from typing import Any

from clinker_engine.analysis.node import Node
from clinker_engine.formats.registry import FORMATS
from clinker_engine.run.documents import document_of
from clinker_engine.run.rows import Batch, RowSchema, tag_of
from clinker_engine.run.trace.model import MOST_FIRST_VALUES
from clinker_engine.values.values import Value

_MOST_ROWS = 2000


class FirstValues:
    """Keeps one different value more than is shown, which tells that there are others."""

    def __init__(self, node: Node[Any], schema: RowSchema) -> None:
        edi = FORMATS[node.model.config.type].edi if node.kind == "source" else None
        # The column that says what kind of segment, or of SWIFT field, a row is.
        self._kind = edi and edi.leading_columns[0 if edi.letter else 1]
        self._columns = [name for name in schema.columns if edi and name not in edi.leading_columns[:2]]
        self._schema, self._room = schema, _MOST_ROWS
        # By `section.field`; and by column, then by segment.
        self.doc_fields = defaultdict[str, list[Value]](list)
        self.elements = defaultdict[str, defaultdict[str, list[Value]]](lambda: defaultdict(list))

    @staticmethod
    def are_wanted(schema: RowSchema) -> bool:
        return schema.tagged_documents or bool(schema.sections_unknown_of)

    def add(self, rows: Batch) -> None:
        rows, self._room = rows[: self._room], max(self._room - len(rows), 0)
        for document in {id(one): one for one in map(document_of, rows)}.values():
            for section, fields in document.sections.items():
                for field, value in fields.items():
                    _note(self.doc_fields[f"{section}.{field}"], value)
        if self._kind:
            index = self._schema.index
            for row in rows:
                kind = (
                    row[index[self._kind]]
                    if self._kind in index
                    else (tag_of(row).extras or {}).get(self._kind)
                )
                for name in self._columns if kind else ():
                    if row[index[name]] is not None:
                        _note(self.elements[name][str(kind)], row[index[name]])


def _note(values: list[Value], value: Value) -> None:
    if len(values) <= MOST_FIRST_VALUES and value not in values:
        values.append(value)
