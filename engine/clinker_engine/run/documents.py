"""Which document a row belongs to."""

from collections.abc import Hashable

from clinker_engine.formats.documents import DataDocument
from clinker_engine.run.origins import file_number
from clinker_engine.run.rows import Row, RowSchema, origin_of

# What a row is given when it leaves its document.
NO_DOCUMENT = DataDocument({}, frame=None)
# The `number` of a document that has taken in all those inside its file.
FUSED = -1
_WHOLE_FILE = DataDocument({})


def document_of(row: Row) -> DataDocument:
    tag = row[-1]
    return _WHOLE_FILE if isinstance(tag, int) else tag.document or _WHOLE_FILE


def frame_key(row: Row) -> Hashable:
    """The same for all rows that a sink or an envelope takes as one document, going by their tags alone."""
    document = document_of(row)
    if document.frame is None:
        return None
    file = file_number(origin_of(row))
    return document.joined_by or ((file, document.frame) if file else None)


def frame_of(row: Row, schema: RowSchema) -> Hashable:
    """The document that a row is framed in. None for a row of no file, or one that has left its document."""
    return None if schema.outside_documents else frame_key(row)
