"""Why a file's columns are not found. One cause is named, not each of its effects."""

from collections import Counter
from collections.abc import Iterable, Iterator

from clinker_engine.analysis.checks.data.issue import STOPS, Change, DataIssue, named, on_line
from clinker_engine.config.yaml.styles import quoted, written
from clinker_engine.diagnostics.codes import data as codes
from clinker_engine.formats import sniffing
from clinker_engine.formats.coercion import shown
from clinker_engine.formats.errors import BadField, BadSection, BrokenDocument, NotUtf8, Ragged
from clinker_engine.formats.options import Field, ReadOptions
from clinker_engine.formats.sampling import Head, Sample, sample_of
from clinker_engine.formats.text import WINDOWS_1252_IS_GARBLED, encoding_named
from clinker_engine.text.wording import listed, nearest, shortened, visible
from clinker_engine.values.types import Kind

_MOST_TYPOS = 20
_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "`|`"}


def whole_file_cause(head: Head, read_options: ReadOptions) -> DataIssue | None:
    """A problem of the whole file, such as a wrong delimiter, that would explain any other in it."""
    if form := sniffing.foreign_form(head):
        text = (
            f"{read_options.format.replace('_', ' ')} text"
            if read_options.positional
            else read_options.format.upper()
        )
        message = f"{named(head)} is {form}, which Clinker cannot read; save it as {text} in UTF-8"
        return DataIssue(codes.DATA_ENCODING, message, 1)
    sample = sample_of(head, read_options)
    if isinstance(sample.error, NotUtf8):
        return _not_utf8(head, read_options, sample.error.line)
    found = _score(sample.names, read_options)
    if read_options.positional or found == len({_folded(field.key) for field in read_options.fields}):
        return None
    if read_options.traits.delimited:
        return _csv_cause(head, read_options, sample, found)
    if read_options.traits.record_finder:
        return _record_path_cause(head, read_options, sample, found)
    return None


def garbled(head: Head, read_options: ReadOptions) -> DataIssue | None:
    if encoding_named(read_options.encoding) != "latin-1" or not sniffing.is_utf8(head):
        return None
    text = head.source.text
    if (letter := next((letter for letter in text if not letter.isascii()), None)) is None:
        return None
    message = (
        f"{named(head)} is UTF-8, so as Latin-1 its {shown(letter)} is read as "
        f"{shown(letter.encode().decode('latin-1'))}; write `encoding: utf-8`"
    )
    line = head.source.position(text.index(letter)).line + 1
    return DataIssue(codes.DATA_ENCODING, message, line).setting("encoding", "utf-8")


def malformed(head: Head, read_options: ReadOptions, rejects_files: bool) -> Iterator[DataIssue]:
    sample = sample_of(head, read_options)
    repeats = [name for name, count in Counter(sample.header).items() if name and count > 1]
    if read_options.on_unmapped == "drop":
        repeats = [name for name in repeats if any(field.key == name for field in read_options.fields)]
    if repeats and read_options.traits.delimited and not read_options.positional:
        message = f"the header of {named(head)} has {shown(repeats[0])} twice; Clinker keeps only the last"
        yield DataIssue(codes.MALFORMED_DATA, message, 1, repeats[0])
    if (error := sample.error) is None:
        return
    # Sections have checks of their own.
    if isinstance(error, BadSection) or error.doc_field:
        return
    where = on_line(head, error.line)
    if isinstance(error, BadField):
        message = f"on {where}, {error.problem}; {STOPS}"
        yield DataIssue(codes.CELL_MISFIT, message, error.line, error.text, (error.column or "",), "type")
        return
    is_survived = rejects_files and isinstance(error, BrokenDocument)
    fate = "Clinker dead-letters the whole file" if is_survived else STOPS
    message = f"{'on' if error.line else 'in'} {where}, {visible(error.message)}; {fate}"
    if isinstance(error, Ragged) and error.too_long:
        message += f"; a cell that holds {shown(read_options.delimiter)} needs quotes"
    declared = tuple(field.name for field in read_options.fields if error.column in (field.name, field.key))
    yield DataIssue(codes.MALFORMED_DATA, message, error.line, columns=declared[:1])


def absent_fields(sample: Sample, read_options: ReadOptions) -> list[Field]:
    if read_options.positional or not sample.names:
        return []
    names = set(sample.names)
    return [field for field in read_options.fields if field.key not in names]


def absent_columns(head: Head, read_options: ReadOptions, fate: str) -> Iterator[DataIssue]:
    """Declared columns that the file lacks. `fate` says what happens to a row that fails."""
    sample = sample_of(head, read_options)
    absent = absent_fields(sample, read_options)
    if not read_options.has_header:
        # Other names are a mistake that the pipeline shows by itself.
        absent = [field for field in absent if field.key.startswith("col_")]
    elif not read_options.traits.delimited and sample.error:
        return
    elif not read_options.traits.delimited and not sample.whole:
        # A key that records may leave out can first come up past the head.
        absent = [field for field in absent if not _may_be_absent(field)]
    keys = {field.key for field in read_options.fields}
    spare = [name for name in sample.names if name not in keys]
    line = 1 if read_options.traits.delimited or not sample.lines else sample.lines[0]
    alike = {_folded(name): name for name in reversed(spare)}
    respelt = {field: name for field in absent if (name := alike.get(_folded(field.key)))}
    if respelt:
        yield _spelt_differently(head, respelt, line, fate)
    taken = set(respelt.values())
    spare = [name for name in spare if name not in taken]
    absent = [field for field in absent if field not in respelt]
    similar = _similar_names([field.key for field in absent], spare)
    lost = []
    for field in absent:
        if near := similar.get(field.key):
            issue = _spelt_differently(head, {field: near}, line, fate)
            # An optional column may just be absent, beside another that has a like name.
            is_typo = near.rpartition(".")[2].lstrip("@") == field.key.lstrip("@")
            yield issue._replace(code=issue.code.hint_if(_may_be_absent(field) and not is_typo))
        else:
            lost.append(field)
    needed = [field for field in lost if not _may_be_absent(field)]
    blamed = tuple(field.name for field in needed or lost)
    if needed or (lost and read_options.traits.delimited):
        has = f"; it has {listed(visible(shortened(name, 30)) for name in spare)}" if spare else ""
        what = listed([field.key for field in needed or lost], "or")
        message = f"{named(head)} has no column {what}, so {_effect(needed or lost, fate)}{has}"
        yield DataIssue(
            codes.COLUMN_NOT_IN_FILE if needed else codes.COLUMN_LEFT_NULL, message, line, "", blamed
        )


def _spelt_differently(head: Head, spellings: dict[Field, str], line: int, fate: str) -> DataIssue:
    (field, name), *others = spellings.items()
    more = f", and differs in {listed(other.key for other, _ in others)} too" if others else ""
    message = (
        f"{named(head)} has {shown(name)} where the schema has `{field.key}`{more}; names must match "
        f"exactly, so {_effect(spellings, fate)}; add `source_name: {visible(written(name))}`"
    )
    changes = tuple(Change(field.name, "source_name", written(name)) for field, name in spellings.items())
    columns = tuple(field.name for field in spellings)
    return DataIssue(codes.COLUMN_NOT_IN_FILE, message, line, name, columns, changes=changes)


def _similar_names(keys: list[str], spare: list[str]) -> dict[str, str]:
    """The name in the file that each key probably means, such as `@id` for `id`, but not `a2` for `a1`."""
    by_end = {name.rpartition(".")[2].lstrip("@"): name for name in reversed(spare)}
    # So many names that differ are not typos: it is another file.
    may_be_typos = min(len(keys), len(spare)) <= _MOST_TYPOS
    similar = {}
    for key in keys:
        near = by_end.get(key.lstrip("@")) or (nearest(key, spare) if may_be_typos and len(key) > 3 else None)
        if near and near.rstrip("0123456789") != key.rstrip("0123456789"):
            similar[key] = near
    return similar


def _may_be_absent(field: Field) -> bool:
    return field.type.may_be_null or field.type.kind in (Kind.ANY, Kind.UNKNOWN)


def _effect(fields: Iterable[Field], fate: str) -> str:
    return (
        "Clinker reads null there in every row"
        if all(map(_may_be_absent, fields))
        else f"every row fails and {fate}"
    )


def _folded(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold())) or name


def _score(names: Iterable[str], read_options: ReadOptions) -> int:
    """How many declared columns are among `names`, in any case and spacing."""
    return len({_folded(field.key) for field in read_options.fields} & set(map(_folded, names)))


def _not_utf8(head: Head, read_options: ReadOptions, line: int | None) -> DataIssue:
    message = f"{on_line(head, line)} is not UTF-8, and {STOPS}; save the file as UTF-8"
    if not read_options.traits.delimited or read_options.positional:
        return DataIssue(codes.DATA_ENCODING, message, line)
    if any(0x80 <= byte < 0xA0 for byte in head.data):
        message = f"{on_line(head, line)} is not UTF-8, and {STOPS}. {WINDOWS_1252_IS_GARBLED}"
        return DataIssue(codes.DATA_ENCODING, message, line)
    message += ", or write `encoding: latin-1`"
    return DataIssue(codes.DATA_ENCODING, message, line).setting("encoding", "latin-1")


def _csv_cause(head: Head, read_options: ReadOptions, sample: Sample, found: int) -> DataIssue | None:
    def score(row: list[str]) -> int:
        return (
            _score(row, read_options) if read_options.has_header else _score_by_place(read_options, len(row))
        )

    # Each line that could be the header, under each delimiter: the earliest and the declared one win a tie.
    readings = [
        (score(row), -index, delimiter == read_options.delimiter, delimiter, line, row)
        for delimiter in {read_options.delimiter, *sniffing.DELIMITERS}
        for index, (line, row) in enumerate(
            sniffing.first_records(head, read_options._replace(delimiter=delimiter))
        )
        if read_options.has_header or not index
    ]
    if not readings:
        return None
    best, index, _, delimiter, line, row = max(readings)
    if best > found and index:
        message = (
            f"the header of {named(head)} is on line {line}, but Clinker takes the first line for it and "
            "cannot skip any; remove what stands above the header"
        )
        return DataIssue(codes.MISPLACED_HEADER, message, line)
    if best <= found and len(sample.header or ()) == 1:
        delimiter = sniffing.delimiter(head, read_options)
    if delimiter != read_options.delimiter and (best > found or not found):
        now = _DELIMITERS.get(read_options.delimiter) or shown(read_options.delimiter)
        message = (
            f"{named(head)} separates its cells with {_DELIMITERS[delimiter]}, not {now}, so Clinker does "
            f"not find the columns; write `delimiter: {quoted(delimiter)}` in `options`"
        )
        return DataIssue(codes.WRONG_DELIMITER, message, line).setting("delimiter", quoted(delimiter))
    if read_options.has_header and not found and _score_by_place(read_options, len(row)):
        message = (
            f"`col_` names need `has_header: false`; as it is, Clinker takes {on_line(head, line)} for a "
            "header"
        )
        return DataIssue(codes.MISPLACED_HEADER, message, line).setting("has_header", "false")
    return None


def _score_by_place(read_options: ReadOptions, width: int) -> int:
    return _score((f"col_{at}" for at in range(width)), read_options)


def _lies_past_the_head(head: Head, read_options: ReadOptions, sample: Sample) -> bool:
    """Whether the head ends before the first record, with nothing to say that none will come."""
    if sample.whole or sample.error or sample.lines:
        return False
    path = read_options.record_path
    if path and read_options.traits.markup:
        root = path.partition("/")[0]
        return all(found.partition("/")[0] == root for found in sniffing.record_paths(head, read_options))
    return bool(path or read_options.split_to_rows)


def _record_path_cause(head: Head, read_options: ReadOptions, sample: Sample, found: int) -> DataIssue | None:
    # Keys that are merely left out of some records are no reason to look elsewhere.
    if found and not sample.error and all(map(_may_be_absent, absent_fields(sample, read_options))):
        return None
    if _lies_past_the_head(head, read_options, sample):
        return None
    paths: list[str | None] = [*sniffing.record_paths(head, read_options), None]
    scores = {
        path: _score(sample_of(head, read_options._replace(record_path=path)).names, read_options)
        for path in paths
    }
    best = max(scores, key=scores.__getitem__)
    if scores[best] <= found or (found and scores[best] < len(read_options.fields)):
        if read_options.traits.markup and sample.header == () and not sample.rows and len(paths) > 2:
            message = (
                f"{named(head)} has no element at `{read_options.record_path}`, so Clinker reads no rows"
            )
            return DataIssue(codes.WRONG_RECORD_PATH, message, 1)
        return None
    effect = "finds none of them" if read_options.record_path else "takes the whole document for one record"
    if best is None:
        message = f"the records of {named(head)} are at its top, so Clinker {effect}; remove `record_path`"
        return DataIssue(codes.WRONG_RECORD_PATH, message, 1)
    message = (
        f"the records of {named(head)} are at {shown(best)}, so Clinker {effect}; make that the `record_path`"
    )
    return DataIssue(codes.WRONG_RECORD_PATH, message, 1).setting("record_path", written(best))
