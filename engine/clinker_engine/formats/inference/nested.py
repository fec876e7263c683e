"""Inference for JSON and XML: where their records are, and what their readers change."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal

from clinker_engine.config.edits import Data
from clinker_engine.formats import sniffing
from clinker_engine.formats.coercion import shown
from clinker_engine.formats.errors import DataError, Unwritable
from clinker_engine.formats.inference.model import CannotInfer, Inferred, Note, Subject
from clinker_engine.formats.inference.scan import explained, original_names, scan
from clinker_engine.formats.options import ReadOptions
from clinker_engine.formats.readers import json_values
from clinker_engine.formats.readers.xml import local_name, typed
from clinker_engine.formats.readers.xml_tokens import Markup, tokens
from clinker_engine.formats.sampling import sample_of
from clinker_engine.formats.text import as_text
from clinker_engine.formats.writers.base import tree_of
from clinker_engine.text.wording import listed
from clinker_engine.values.values import Value, to_text

_LONG_JSON_NUMBER = (
    rb"[:\[,]\s*(-?(?=[0-9.]{17})(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,3})?)(?=\s*[,\]}])"
)
_XML_NUMBER = rb"""(?:>\s*|CDATA\[|(?<!version)=["'])([-+.0-9][-+.0-9eE]*)(?=\s*</|\]\]|["'])"""


def infer_json(subject: Subject, declared: ReadOptions) -> Inferred:
    head = subject.head
    may_be_wrapped = declared.json_format is None and head.path.suffix.lower() not in (".jsonl", ".ndjson")
    is_wrapped = may_be_wrapped and len(sample_of(head, declared).lines) < 2
    found = _infer(subject, declared, finds_records=is_wrapped)
    has_lines = head.source.text.lstrip().startswith("{") and not (found.options or declared.record_path)
    sink: dict[str, Data] = {"options": {"format": "ndjson"}} if has_lines else {}
    changed = _changed_numbers(subject, _LONG_JSON_NUMBER, lambda text: json_values.parse(text, 1))
    return found._replace(sink={**sink, **found.sink}, notes=(*found.notes, *changed))


def infer_xml(subject: Subject, declared: ReadOptions) -> Inferred:
    found = _infer(subject, declared, finds_records=True)
    path = str(found.options.get("record_path") or declared.record_path or "").split("/")
    options: dict[str, Data] = {"root_element": path[0]} if path[1:] else {}
    sink: dict[str, Data] = {"options": options | {"record_element": path[-1]}} if path[-1] else {}
    notes = [
        *found.notes,
        *_changed_numbers(subject, _XML_NUMBER, typed),
        *_lost_text(subject, declared, path),
    ]
    if repeated := [one.key for one in found.columns if one.multiple and "." in one.key]:
        advice = "to keep each beside its neighbours, list the element that repeats in `split_to_rows`"
        notes.append(Note(f"each record's values of {listed(repeated)} are read as one list; {advice}", True))
    return found._replace(sink={**sink, **found.sink}, notes=tuple(notes))


def _lost_text(subject: Subject, declared: ReadOptions, record_path: list[str]) -> Iterator[Note]:
    """Clinker reads the text of a record's children, but not the record's own."""
    opened: list[str] = []
    with subject.open() as file, suppress(DataError):
        for before, kind, name, raw, line in tokens(as_text(file)):
            text = before.strip() or (kind is Markup.CDATA and raw)
            if text and (opened == record_path or (record_path == [""] and len(opened) == 1)):
                said = f"Clinker drops {shown(text)} on line {line}, which is a record's own text"
                yield Note(f"{said}; to keep it, put it in an element or an attribute", True)
                return
            if kind is Markup.START:
                opened.append(local_name(name, declared))
            elif kind is Markup.END:
                del opened[-1:]


def _infer(subject: Subject, declared: ReadOptions, *, finds_records: bool) -> Inferred:
    reading, notes = declared, []
    is_declared = declared.record_path is not None or declared.split_to_rows
    if finds_records and not is_declared and (paths := sniffing.record_paths(subject.head, declared)):
        path = paths[0]
        reading = declared._replace(record_path=path)
        rivals = [
            one for one in paths if not (f"{path}/".startswith(f"{one}/") or one.startswith(f"{path}/"))
        ]
        if rivals := [one for one in rivals if not one.startswith(f"{path}.")]:
            notes.append(
                Note(f"the records at {shown(path)} are read, and not those at {listed(rivals)}", True)
            )
        else:
            notes.append(Note(f"the records are at {shown(path)}; nothing outside them is read"))
    found = scan(subject, reading)
    if found.error and not found.rows:
        raise CannotInfer(explained(found.error) + _advice(subject, reading))
    if not found.columns:
        raise CannotInfer("no record with a value was found in it; add one, or declare the columns by hand")
    # Where `a` is null in one record and holds `b` in another, only `a.b` can be written.
    parents = {one.key[: dot.start()] for one in found.columns for dot in re.finditer(r"\.", one.key)}
    hollow = [one for one in found.columns if one.key in parents and one.key in found.valueless]
    columns = [one for one in found.columns if one not in hollow]
    sink: dict[str, Data] = {"exclude": [one.name for one in hollow]} if hollow else {}
    try:
        tree_of([one.key for one in columns])
        sink = original_names(columns) | sink
    except Unwritable as reason:
        notes.append(Note(f"columns are written under their new names, and do not nest, since {reason}"))
    if found.has_nulls:
        sink["preserve_nulls"] = True
    options: dict[str, Data] = {} if reading is declared else {"record_path": reading.record_path or ""}
    return Inferred(found.columns, options, sink, tuple(notes), found.obstacle)


def _advice(subject: Subject, reading: ReadOptions) -> str:
    is_lone = subject.head.source.text.lstrip().partition("\n")[0].rstrip() == "{" and not reading.record_path
    return ". Clinker reads an array of records, or one record a line; put `[` and `]` around it" * is_lone


def _changed_numbers(subject: Subject, pattern: bytes, read: Callable[[str], Value]) -> Iterator[Note]:
    """These readers make numbers before they look at the schema, so no type can keep what they drop."""
    respelt = None
    for block in subject.blocks():
        for text in map(bytes.decode, dict.fromkeys(re.findall(pattern, block))):
            if type(value := read(text)) is not str and (written := to_text(value)) != text:
                said = f"Clinker reads {shown(text)} as {shown(written)}, whatever its column's type"
                if re.match(r"\+|0[0-9]|.*[eE]", text) or Decimal(written) != Decimal(text):
                    yield Note(f"{said}; if that loses something, change how the file writes it", True)
                    return
                respelt = respelt or Note(said)
    if respelt:
        yield respelt
