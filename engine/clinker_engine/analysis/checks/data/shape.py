"""Why a file's columns are not found. One cause is named, not each of its effects."""

from collections import Counter
from collections.abc import Iterable, Iterator

from clinker_engine.analysis.checks.data.issue import STOPS, Change, Finding, named, on_line
from clinker_engine.config.yaml.styles import quoted, written
from clinker_engine.diagnostics.codes import data as codes
from clinker_engine.formats import sniffing
from clinker_engine.formats.coercion import shown
from clinker_engine.formats.errors import BadField, NotUtf8, Ragged
from clinker_engine.formats.options import Field, Recipe
from clinker_engine.formats.sampling import Head, Sample, sample_of
from clinker_engine.formats.text import encoding_named
from clinker_engine.text.wording import listed, nearest, shortened, visible
from clinker_engine.values.types import Kind

_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "`|`"}


def whole_file_cause(head: Head, recipe: Recipe) -> Finding | None:
    """A cause that makes whatever else is seen in the file meaningless."""
    if form := sniffing.foreign_form(head):
        text = f"{recipe.format.replace('_', ' ')} text" if recipe.positional else recipe.format.upper()
        message = f"{named(head)} is {form}, which Clinker cannot read; save it as {text} in UTF-8"
        return Finding(codes.DATA_ENCODING, message, 1)
    sample = sample_of(head, recipe)
    if isinstance(sample.error, NotUtf8):
        return _not_utf8(head, recipe, sample.error.line)
    found = _score(sample.names, recipe)
    if recipe.positional or found == len({_folded(field.key) for field in recipe.fields}):
        return None
    if recipe.format == "csv":
        return _csv_cause(head, recipe, sample, found)
    return _record_path_cause(head, recipe, sample, found)


def garbled(head: Head, recipe: Recipe) -> Finding | None:
    if encoding_named(recipe.encoding) != "latin-1" or not sniffing.is_utf8(head):
        return None
    text = head.source.text
    if (letter := next((letter for letter in text if not letter.isascii()), None)) is None:
        return None
    message = (
        f"{named(head)} is UTF-8, so as Latin-1 its {shown(letter)} is read as "
        f"{shown(letter.encode().decode('latin-1'))}; write `encoding: utf-8`"
    )
    line = head.source.position(text.index(letter)).line + 1
    return Finding(codes.DATA_ENCODING, message, line, changes=(Change(None, "encoding", "utf-8"),))


def malformed(head: Head, recipe: Recipe) -> Iterator[Finding]:
    sample = sample_of(head, recipe)
    repeats = [name for name, count in Counter(sample.header).items() if name and count > 1]
    if repeats and recipe.format == "csv" and not recipe.positional:
        message = f"the header of {named(head)} has {shown(repeats[0])} twice; Clinker keeps only the last"
        yield Finding(codes.MALFORMED_DATA, message, 1, repeats[0])
    if (error := sample.error) is None:
        return
    where = on_line(head, error.line)
    if isinstance(error, BadField):
        message = f"on {where}, {error.problem}; {STOPS}"
        yield Finding(codes.CELL_MISFIT, message, error.line, error.text, (error.column or "",), "type")
        return
    message = f"{'on' if error.line else 'in'} {where}, {visible(error.message)}; {STOPS}"
    if isinstance(error, Ragged) and error.too_long:
        message += f"; a cell that holds {shown(recipe.delimiter)} needs quotes"
    declared = tuple(field.name for field in recipe.fields if error.column in (field.name, field.key))
    yield Finding(codes.MALFORMED_DATA, message, error.line, columns=declared[:1])


def absent_fields(sample: Sample, recipe: Recipe) -> list[Field]:
    if recipe.positional or not sample.names:
        return []
    names = set(sample.names)
    return [field for field in recipe.fields if field.key not in names]


def absent_columns(head: Head, recipe: Recipe, fate: str) -> Iterator[Finding]:
    """`fate` is what becomes of a row that fails."""
    sample = sample_of(head, recipe)
    absent = absent_fields(sample, recipe)
    if not recipe.has_header:
        # Other names are a mistake that the pipeline shows by itself.
        absent = [field for field in absent if field.key.startswith("col_")]
    elif recipe.format != "csv" and sample.error:
        return
    keys = {field.key for field in recipe.fields}
    spare = [name for name in sample.names if name not in keys]
    line = 1 if recipe.format == "csv" or not sample.lines else sample.lines[0]
    alike = {_folded(name): name for name in reversed(spare)}
    respelt = {field: name for field in absent if (name := alike.get(_folded(field.key)))}
    if respelt:
        yield _respelt(head, respelt, line, fate)
    spare = [name for name in spare if name not in respelt.values()]
    lost = []
    for field in absent:
        if field not in respelt and (near := _namesake(field.key, spare)):
            yield _respelt(head, {field: near}, line, fate)
        elif field not in respelt:
            lost.append(field)
    needed = [field for field in lost if not _may_be_absent(field)]
    blamed = tuple(field.name for field in needed or lost)
    if needed or (lost and recipe.format == "csv"):
        has = f"; it has {listed(visible(shortened(name, 30)) for name in spare)}" if spare else ""
        what = listed([field.key for field in needed or lost], "or")
        message = f"{named(head)} has no column {what}, so {_effect(needed or lost, fate)}{has}"
        yield Finding(
            codes.COLUMN_NOT_IN_FILE if needed else codes.COLUMN_LEFT_NULL, message, line, "", blamed
        )


def _respelt(head: Head, spellings: dict[Field, str], line: int, fate: str) -> Finding:
    (field, name), *others = spellings.items()
    more = f", and differs in {listed(other.key for other, _ in others)} too" if others else ""
    message = (
        f"{named(head)} has {shown(name)} where the schema has `{field.key}`{more}; names must match "
        f"exactly, so {_effect(spellings, fate)}; add `source_name: {visible(written(name))}`"
    )
    changes = tuple(Change(field.name, "source_name", written(name)) for field, name in spellings.items())
    columns = tuple(field.name for field in spellings)
    return Finding(codes.COLUMN_NOT_IN_FILE, message, line, name, columns, changes=changes)


def _namesake(key: str, spare: list[str]) -> str | None:
    """Also an attribute, or a nested name, that ends in `key`. `line_2` is no slip for `line_1`."""
    ends = (name for name in spare if name.rpartition(".")[2].lstrip("@") == key.lstrip("@"))
    near = next(ends, None) or (nearest(key, spare) if len(key) > 3 else None)
    return near if near and near.rstrip("0123456789") != key.rstrip("0123456789") else None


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


def _score(names: Iterable[str], recipe: Recipe) -> int:
    """How many declared columns are among `names`, in any case and spacing."""
    return len({_folded(field.key) for field in recipe.fields} & set(map(_folded, names)))


def _not_utf8(head: Head, recipe: Recipe, line: int | None) -> Finding:
    message = f"{on_line(head, line)} is not UTF-8, and {STOPS}; save the file as UTF-8"
    if recipe.format != "csv" or recipe.positional:
        return Finding(codes.DATA_ENCODING, message, line)
    message += ", or write `encoding: latin-1`"
    if any(0x80 <= byte < 0xA0 for byte in head.data):
        message += ", which garbles the `€`, curly quotes and dashes of Windows-1252"
    return Finding(codes.DATA_ENCODING, message, line, changes=(Change(None, "encoding", "latin-1"),))


def _csv_cause(head: Head, recipe: Recipe, sample: Sample, found: int) -> Finding | None:
    def score(row: list[str]) -> int:
        return _score(row, recipe) if recipe.has_header else _score_by_place(recipe, len(row))

    # Each line that could be the header, under each delimiter: the earliest and the declared one win a tie.
    readings = [
        (score(row), -index, delimiter == recipe.delimiter, delimiter, line, row)
        for delimiter in {recipe.delimiter, *sniffing.DELIMITERS}
        for index, (line, row) in enumerate(
            sniffing.first_records(head, recipe._replace(delimiter=delimiter))
        )
        if recipe.has_header or not index
    ]
    if not readings:
        return None
    best, index, _, delimiter, line, row = max(readings)
    if best > found and index:
        message = (
            f"the header of {named(head)} is on line {line}, but Clinker takes the first line for it and "
            "cannot skip any; remove what stands above the header"
        )
        return Finding(codes.MISPLACED_HEADER, message, line)
    if best <= found and len(sample.header or ()) == 1:
        delimiter = sniffing.delimiter(head, recipe)
    if delimiter != recipe.delimiter and (best > found or not found):
        now = _DELIMITERS.get(recipe.delimiter) or shown(recipe.delimiter)
        message = (
            f"{named(head)} separates its cells with {_DELIMITERS[delimiter]}, not {now}, so Clinker does "
            f"not find the columns; write `delimiter: {quoted(delimiter)}` in `options`"
        )
        return Finding(
            codes.WRONG_DELIMITER, message, line, changes=(Change(None, "delimiter", quoted(delimiter)),)
        )
    if recipe.has_header and not found and _score_by_place(recipe, len(row)):
        message = (
            f"`col_` names need `has_header: false`; as it is, Clinker takes {on_line(head, line)} for a "
            "header"
        )
        return Finding(codes.MISPLACED_HEADER, message, line, changes=(Change(None, "has_header", "false"),))
    return None


def _score_by_place(recipe: Recipe, width: int) -> int:
    return _score((f"col_{at}" for at in range(width)), recipe)


def _record_path_cause(head: Head, recipe: Recipe, sample: Sample, found: int) -> Finding | None:
    # Keys that are merely left out of some records are no reason to look elsewhere.
    if found and not sample.error and all(map(_may_be_absent, absent_fields(sample, recipe))):
        return None
    paths: list[str | None] = [*sniffing.record_paths(head, recipe), None]
    scores = {
        path: _score(sample_of(head, recipe._replace(record_path=path)).names, recipe) for path in paths
    }
    best = max(scores, key=scores.__getitem__)
    if scores[best] <= found or (found and scores[best] < len(recipe.fields)):
        if recipe.format == "xml" and sample.header == () and not sample.rows and len(paths) > 2:
            message = f"{named(head)} has no element at `{recipe.record_path}`, so Clinker reads no rows"
            return Finding(codes.WRONG_RECORD_PATH, message, 1)
        return None
    effect = "finds none of them" if recipe.record_path else "takes the whole document for one record"
    if best is None:
        message = f"the records of {named(head)} are at its top, so Clinker {effect}; remove `record_path`"
        return Finding(codes.WRONG_RECORD_PATH, message, 1)
    message = (
        f"the records of {named(head)} are at {shown(best)}, so Clinker {effect}; make that the `record_path`"
    )
    return Finding(codes.WRONG_RECORD_PATH, message, 1, changes=(Change(None, "record_path", written(best)),))
