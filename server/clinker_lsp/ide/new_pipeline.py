"""Writes what was inferred from a data file as YAML: a schema, or a whole first pipeline."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from clinker_engine.analysis.checks.guesses import GUESS
from clinker_engine.config.edits import Data, flow
from clinker_engine.formats.inference.model import Inferred, InferredColumn, Note
from clinker_engine.formats.inference.scan import identifier
from clinker_engine.text.wording import numbered, visible


def new_pipeline(path: Path, data: Path, format: str, found: Inferred) -> str:
    """A pipeline at `path` that reads `data`, which is in or below its folder, and writes a copy."""
    name = identifier(data.stem, "data")
    own_ending = data.suffix if data.suffix[1:].isalnum() else ""
    ending = f".{found.sink['type']}" if "type" in found.sink else own_ending
    # No file is named that is there already: a run would overwrite it.
    copy = next(one for one in numbered(f"{name}_out") if not os.path.lexists(path.with_name(one + ending)))
    source: dict[str, Data] = {"name": name, "type": format, "path": data.relative_to(path.parent).as_posix()}
    if found.options:
        source["options"] = dict(found.options)
    sink: dict[str, Data] = {"name": copy, "type": format, "path": copy + ending, **found.sink}
    lines = [
        "pipeline:",
        f"  name: {flow(identifier(path.stem, 'pipeline'))}",
        "",
        "nodes:",
        "  - type: source",
        f"    name: {flow(name)}",
        "    config:",
        *_indented(6, _keys(source)),
        "      schema:",
        *_indented(8, schema_lines(found)),
        "",
        "  - type: sink",
        f"    name: {flow(copy)}",
        f"    input: {flow(name)}",
        "    config:",
        *_indented(6, _keys(sink)),
    ]
    return "\n".join(lines) + "\n"


def schema_lines(found: Inferred) -> Iterator[str]:
    """The value of `schema` in block style, with each note as a comment above what it is about."""
    yield from map(comment, found.notes)
    for column in found.columns:
        if column.note:
            yield comment(column.note)
        yield f"- {flow(_entry(column))}"


def schema_data(found: Inferred) -> Data:
    return [_entry(column) for column in found.columns]


def notes_of(found: Inferred) -> list[Note]:
    """Every note, in words that stand alone."""
    about_columns = (
        one.note._replace(text=f"in `{one.name}`, {one.note.text}") for one in found.columns if one.note
    )
    return [*found.notes, *about_columns]


def comment(note: Note) -> str:
    # Clinker expands `${NAME}` in comments too.
    return f"{GUESS if note.is_guess else '#'} {visible(note.text).replace('${', '$ {')}"


def _entry(column: InferredColumn) -> Data:
    entry: dict[str, Data] = {"name": column.name}
    entry["type"] = {"nullable": column.type} if column.nullable else column.type
    details = {
        "source_name": column.source_name,
        "format": column.format,
        "multiple": column.multiple or None,
    }
    return entry | {key: value for key, value in details.items() if value is not None}


def _keys(mapping: Mapping[str, Data]) -> Iterator[str]:
    for key, value in mapping.items():
        if isinstance(value, list):
            yield f"{key}:"
            yield from (f"  - {flow(item)}" for item in value)
        else:
            yield f"{key}: {flow(value)}"


def _indented(margin: int, lines: Iterable[str]) -> Iterator[str]:
    return (" " * margin + line for line in lines)
