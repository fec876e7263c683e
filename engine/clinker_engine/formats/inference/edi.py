"""The columns of an EDI file. All stay text, since each holds something else in each kind of segment."""

from contextlib import suppress
from itertools import compress

from clinker_engine.config.edits import Data
from clinker_engine.formats.edi.columns import row_columns
from clinker_engine.formats.errors import DataError, NotInEncoding, TooWide
from clinker_engine.formats.inference.model import CannotInfer, Inferred, InferredColumn, Note, Subject
from clinker_engine.formats.inference.scan import explained
from clinker_engine.formats.options import ReadOptions
from clinker_engine.formats.reading import open_bytes
from clinker_engine.formats.sampling import EndOfHead
from clinker_engine.text.wording import listed

_MOST_TAGS = 50


def infer(subject: Subject, read_options: ReadOptions) -> Inferred:
    """Declares the elements up to the last that is filled. The others still pass through, undeclared."""
    edi = read_options.traits.edi
    assert edi
    options: dict[str, Data] = {}
    notes: list[Note] = []
    while True:
        tags, error = _filled(subject, read_options._replace(**options))  # type: ignore[arg-type]
        may_be_latin = hasattr(read_options.traits.source_options, "encoding")
        if isinstance(error, TooWide) and edi.limit_key not in subject.settled:
            # With room to spare, so that the file is read again only a few times.
            options[edi.limit_key] = 2 ** error.count.bit_length()
        elif (
            isinstance(error, NotInEncoding)
            and may_be_latin
            and "encoding" not in {*subject.settled, *options}
        ):
            options["encoding"] = "iso-8859-1"
            notes.append(Note("the file is not UTF-8, so it is read as Latin-1; check its accents", True))
        else:
            break
    if not tags:
        raise CannotInfer(explained(error) if error else "it has no segments; add a message to work from")
    limit = options.get(edi.limit_key, getattr(read_options, edi.limit_key))
    names = row_columns(edi, limit, read_options.split_fields)  # type: ignore[arg-type]
    last = max(len(edi.leading_columns), *(at for at, name in enumerate(names, 1) if name in tags))
    columns = []
    for name in names[:last]:
        has_note = name in tags and name not in edi.leading_columns
        note = Note(f"a value of {listed(tags[name], 'or')}") if has_note else None
        columns.append(InferredColumn(name, "string", name not in (names[0], "tag"), note=note))
    # An EDI sink would need headers of its own, and takes only one message of HL7.
    return Inferred(
        tuple(columns), options, {"type": "csv"}, tuple(notes), explained(error) if error else None
    )


def _filled(
    subject: Subject, read_options: ReadOptions
) -> tuple[dict[str, dict[str, None]], DataError | None]:
    """The tags of the segments that fill each column, and what ended the reading early."""
    tags: dict[str, dict[str, None]] = {}
    rows = 0
    try:
        with subject.open() as file, suppress(EndOfHead):
            header, chunks, _ = open_bytes(file, read_options)
            for chunk in chunks:
                for name in header:
                    if len(tags.get(name, ())) < _MOST_TAGS and any(cells := chunk.column(name)):
                        tags.setdefault(name, {}).update(
                            dict.fromkeys(compress(chunk.column(header[0]), cells))
                        )
                subject.progress(rows := rows + len(chunk.lines))
    except DataError as error:
        return tags, error
    return tags, None
