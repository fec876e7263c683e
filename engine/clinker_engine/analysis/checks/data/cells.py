"""Cells that do not fit their column's type, or that Clinker changes as it reads them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clinker_engine.analysis.checks.data.issue import Change, DataIssue, on_line
from clinker_engine.analysis.checks.data.shape import absent_fields
from clinker_engine.config.yaml.styles import quoted
from clinker_engine.diagnostics.codes import data as codes
from clinker_engine.formats import sniffing
from clinker_engine.formats.coercion import fits, shown
from clinker_engine.formats.options import Field, ReadOptions
from clinker_engine.formats.sampling import Head, Sample, sample_of
from clinker_engine.text.wording import counted, listed
from clinker_engine.values.dates import Date, DateTime
from clinker_engine.values.types import FLOAT, Kind
from clinker_engine.values.values import WHITESPACE, Value, to_text

_NUMBERS = (Kind.INT, Kind.FLOAT, Kind.DECIMAL)
_MOMENTS = (Kind.DATE, Kind.DATE_TIME)
_AS_STRING = "read it as a `string`, and convert it with"
# What a number may be written with, and the CXL that removes it.
_NOTATIONS = {
    r"[-+]?(\d+|\d{1,3}(,\d{3})+)(\.\d+)?": ("commas between thousands", '.replace(",", "")'),
    r"[-+]?\d+,\d+": ("decimal commas", '.replace(",", ".")'),
    r"[-+]?(\d+|\d{1,3}(\.\d{3})+)(,\d+)?": ("decimal commas", '.replace(".", "").replace(",", ".")'),
    r"[-+]?(\d+|\d{1,3}( \d{3})+)(,\d+)?": (
        "spaces between thousands",
        '.replace(" ", "").replace(",", ".")',
    ),
}


class _Bad(NamedTuple):
    line: int
    cell: Value
    problem: str


class _Remedy(NamedTuple):
    advice: str
    key: str = "type"
    value: str | None = None
    # Columns share an issue if they have the same cause.
    cause: str | None = None


_NO_REMEDY = _Remedy("")


def misfits(head: Head, read_options: ReadOptions, fate: str) -> Iterator[DataIssue]:
    """One issue for each cause, however many columns it has. `fate` says what happens to a bad row."""
    sample = sample_of(head, read_options)
    absent = set(absent_fields(sample, read_options))
    non_data: dict[str, int] = {}
    bad: dict[Field, list[_Bad]] = {}
    for rows in sample.rows:
        for index, cells in rows.bad.items():
            line = rows.raw.lines[index]
            if reason := _why_no_data(rows.raw.record(index)) if read_options.traits.delimited else None:
                non_data.setdefault(reason, line)
                continue
            for field, cell, problem in cells:
                if field not in absent:
                    tag = rows.raw.record(index).get("seg_id") if read_options.traits.edi else None
                    where = f"in the segment {shown(tag)}, " if tag else ""
                    bad.setdefault(field, []).append(_Bad(line, cell, where + problem))
    for reason, line in non_data.items():
        yield DataIssue(codes.MALFORMED_DATA, f"{on_line(head, line)} {reason}, so it fails and {fate}", line)

    groups: dict[object, dict[Field, _Remedy]] = {}
    for field in filter(bad.__contains__, dict.fromkeys(read_options.fields)):
        remedy = _remedy(field, [one.cell for one in bad[field]], sample.cells(field.key), read_options)
        # Columns that are blank, or beyond mending, on just the same rows show one fault of those records.
        shares_fault = remedy is _NO_REMEDY or bad[field][0].cell in (None, "")
        lines = tuple(one.line for one in bad[field])
        groups.setdefault(lines if shares_fault else remedy.cause or field, {})[field] = remedy
    for remedies in groups.values():
        (field, remedy), *others = remedies.items()
        line, cell, problem = bad[field][0]
        count = len({one.line for each in remedies for one in bad[each]})
        more = f" (and {counted(count - 1, 'more row')})" if count > 1 else ""
        also = f"; the same goes for {listed(other.name for other, _ in others)}" if others else ""
        advice = f"; {remedy.advice}" if remedy.advice else ""
        yield DataIssue(
            codes.CELL_MISFIT,
            f"on {on_line(head, line)}{more}, {problem}, so {fate}{advice}{also}",
            line,
            to_text(cell),
            tuple(one.name for one in remedies),
            "type",
            tuple(Change(one.name, own.key, own.value) for one, own in remedies.items() if own.value),
            "E126",
        )
    for index, field in enumerate(read_options.fields) if not read_options.positional else ():
        if field not in bad and (issue := _changed(head, sample, field, index, read_options)):
            yield issue


def _why_no_data(record: dict[str, Value]) -> str | None:
    """Why a row holds no data, as words for a message. None for an ordinary row."""
    if len(record) > 1 and all(cell == "" for cell in record.values()):
        return "has only blank cells"
    return "repeats the header" if all(name == cell for name, cell in record.items()) else None


def _remedy(field: Field, bad: Sequence[Value], cells: Sequence[Value], read_options: ReadOptions) -> _Remedy:
    kind, first = field.type.kind, bad[0]
    given = [cell for cell in cells if cell is not None and cell != ""]
    wrong = [cell for cell in bad if cell is not None and cell != ""]
    if first is None or first == "":
        nullable = f"{{nullable: {kind}}}"
        return _Remedy(f"write `type: {nullable}` to allow that", value=None if wrong else nullable)
    if kind is Kind.STRING:
        typed_first = (
            "Clinker guesses the type of XML text before it applies the schema; "
            if read_options.traits.markup
            else ""
        )
        return _Remedy(f"{typed_first}declare it `any`", value=None if field.multiple else "any")
    # A new type or format fixes every bad cell but the blanks.
    fixes_all = len(wrong) == len(bad)
    if set(map(type, wrong)) == {str} and not field.multiple:
        as_string = "string" if read_options.traits.delimited else "any"
        converter = f"to_{kind.replace('_', '')}()"
        if fits([cell.strip(WHITESPACE) for cell in wrong], field):
            return _Remedy(
                f"cells are not trimmed; {_AS_STRING} `.trim().{converter}`",
                value=as_string,
                cause="spaces",
            )
        if kind in _MOMENTS and (pattern := sniffing.date_pattern(given, has_time=kind is Kind.DATE_TIME)):
            why = "the day comes first, and Clinker reads the month first even where both fit; "
            is_day_first = pattern.startswith(("%d/", "%d-%m")) and not field.format
            advice = f"{why if is_day_first else ''}write `format: {quoted(pattern)}`"
            return _Remedy(advice, "format", quoted(pattern) if fixes_all else None, pattern)
        if kind is Kind.DATE and (pattern := sniffing.date_pattern(given, has_time=True)):
            advice = f"write `format: {quoted(pattern)}` to drop the time"
            return _Remedy(advice, "format", quoted(pattern) if fixes_all else None)
        for shape, (cause, cleanup) in _NOTATIONS.items() if kind in _NUMBERS else ():
            if all(re.fullmatch(shape, cell) and re.search(r"[, ]|\..*\.", cell) for cell in wrong):
                if kind is Kind.INT and cleanup.endswith('".")') and "," in "".join(wrong):
                    converter = "to_decimal()"
                advice = f"Clinker has no option for {cause}; {_AS_STRING} `{cleanup}.{converter}`"
                return _Remedy(advice, value=as_string, cause=cause)
        if kind is Kind.BOOL:
            advice = (
                "a bool is `true`, `yes`, `on` or `1`, or their opposites; read it as a `string`, and "
                "compare it"
            )
            return _Remedy(advice, value=as_string)
    if kind is Kind.INT and fits(given, field._replace(type=FLOAT)):
        wider = "{nullable: float}" if field.type.nullable or not fixes_all else "float"
        return _Remedy("declare it `float` or `decimal`", value=wider)
    return _NO_REMEDY


def _changed(
    head: Head, sample: Sample, field: Field, index: int, read_options: ReadOptions
) -> DataIssue | None:
    kind = field.type.kind
    if field.multiple or kind not in (*_NUMBERS, *_MOMENTS):
        return None
    rows = zip(sample.lines, sample.cells(field.key), sample.values(index), strict=True)
    read = {
        cell: (line, value)
        for line, cell, value in reversed(list(rows))
        if type(cell) is str and value is not None
    }
    blamed = (field.name,)
    for cell, (line, value) in sorted(read.items(), key=lambda item: item[1][0]):
        if kind in _NUMBERS and len(cell) > 2 and cell[0] == "0" and cell.isdigit():
            message = (
                f"on {on_line(head, line)}, Clinker reads {shown(cell)} as {to_text(value)}, and writes it "
                "so; if it is a code, declare it `string`"
            )
            changes = (Change(field.name, "type", "string"),) if read_options.traits.delimited else ()
            return DataIssue(codes.CELL_CHANGED, message, line, cell, blamed, "type", changes)
        if kind in _MOMENTS and _is_early(value) and not re.search(r"\d{4}", cell):
            pattern = field.format.replace("%Y", "%y") if field.format else None
            pattern = pattern or sniffing.date_pattern(list(read), has_time=kind is Kind.DATE_TIME)
            changes = (
                (Change(field.name, "format", quoted(pattern)),)
                if pattern and fits(list(read), field._replace(format=pattern))
                else ()
            )
            message = (
                f"on {on_line(head, line)}, Clinker reads {shown(cell)} as {value}; a two-digit year needs "
                "`%y` in `format`"
            )
            return DataIssue(
                codes.CELL_CHANGED, message, line, cell, blamed, "format" if field.format else "type", changes
            )
    return _ambiguous(head, read, field) if kind in _MOMENTS and field.format is None else None


def _is_early(moment: Date | DateTime) -> bool:
    return 0 <= (moment.date() if isinstance(moment, DateTime) else moment).parts()[0] < 100


def _ambiguous(head: Head, read: dict[str, tuple[int, Value]], field: Field) -> DataIssue | None:
    """Dates that Clinker reads month first, where all of them could be day first too."""
    pattern = sniffing.date_pattern(list(read), has_time=field.type.kind is Kind.DATE_TIME)
    if not (pattern and pattern.startswith("%m")):
        return None
    swapped = f"%d{pattern[2]}%m{pattern[5:]}"
    if not fits(list(read), field._replace(format=swapped)):
        return None
    cell, (line, value) = min(read.items(), key=lambda item: (item[0][:2] == item[0][3:5], item[1][0]))
    message = (
        f"on {on_line(head, line)}, Clinker reads {shown(cell)} as {value}, the month first; "
        f"if the day comes first, write `format: {quoted(swapped)}`"
    )
    changes = (Change(field.name, "format", quoted(swapped)),)
    return DataIssue(codes.AMBIGUOUS_DATES, message, line, cell, (field.name,), "type", changes)
