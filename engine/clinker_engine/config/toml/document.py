"""Reads `clinker.toml` into a document, as `config/document.py` does for YAML."""

import re
from collections.abc import Iterator
from copy import copy

from clinker_engine.config.decode.decoder import decode
from clinker_engine.config.decode.shapes import Keyed, MapOf, keys_of
from clinker_engine.config.document import Document
from clinker_engine.config.edits import retyped
from clinker_engine.config.model.workspace import CatalogConfig, WorkspaceConfig
from clinker_engine.config.toml.reader import TomlScalar, quoted, read_toml
from clinker_engine.config.tree import Place, YamlEntry, YamlMap, YamlSeq
from clinker_engine.diagnostics.codes.workspace import INVALID_CATALOG
from clinker_engine.diagnostics.codes.yaml import IGNORED_KEY, UNKNOWN_KEY
from clinker_engine.diagnostics.diagnostic import Diagnostic, Fix, replacement
from clinker_engine.text.source import SourceText
from clinker_engine.text.wording import nearest


def read_workspace(source: SourceText) -> Document:
    root, found = read_toml(source.text)
    found += _join_ids(root)
    # Other tools may keep their own tables in the file.
    own = copy(root)
    own.entries = {name: entry for name, entry in root.entries.items() if not _is_foreign(entry)}
    found += (one for name in root.entries.keys() - own.entries for one in _misspelt(root.entries[name]))
    model, mistakes, sound = decode(Keyed(WorkspaceConfig), own)
    diagnostics = (*found, *map(_for_toml, mistakes))
    return Document(source, "workspace", root, model, diagnostics, sound and not found, root.chunk)


def _is_foreign(entry: YamlEntry) -> bool:
    """Whether it is a table that is neither Clinker's nor one of Clinker's written a level too high."""
    tables = keys_of(WorkspaceConfig)
    below = (keys_of(key.shape.section) for key in tables.values() if isinstance(key.shape, Keyed))
    items = entry.value.items if isinstance(entry.value, YamlSeq) else [entry.value]
    is_table = bool(items) and all(isinstance(item, YamlMap) for item in items)
    name = entry.key.text
    return is_table and name not in tables and bool(_meant(name) or not any(name in keys for keys in below))


def _meant(name: str) -> str | None:
    """The table of Clinker's that it takes `name` to misspell: one edit away, or two for a long name."""
    folded = re.sub("[-_]", "", name.lower())
    return next((one for one in keys_of(WorkspaceConfig) if _is_within(folded, one, 1 + len(one) // 8)), None)


def _is_within(one: str, other: str, edits: int) -> bool:
    """Whether so many letters added, dropped or changed make one word the other. A swap counts twice."""
    if not (one and other and edits):
        return one == other or 0 < max(len(one), len(other)) <= edits
    if one[0] == other[0]:
        return _is_within(one[1:], other[1:], edits)
    pairs = (one[1:], other), (one, other[1:]), (one[1:], other[1:])
    return any(_is_within(*pair, edits - 1) for pair in pairs)


def _misspelt(entry: YamlEntry) -> Iterator[Diagnostic[Place]]:
    name, refused = entry.key.text, _meant(entry.key.text)
    if meant := refused or nearest(name, keys_of(WorkspaceConfig)):
        message = f"Clinker {'refuses' if refused else 'silently ignores'} the table `{name}`"
        yield Diagnostic(
            UNKNOWN_KEY if refused else IGNORED_KEY,
            entry.key.place,
            f"{message}; did you mean `{meant}`?",
            fixes=retyped(entry.key, meant),
        )


def _join_ids(root: YamlMap) -> Iterator[Diagnostic[Place]]:
    """Reports each id whose dots have made tables of it, and puts it in the tree as it was meant."""
    catalog = root.get("catalog")
    for name, key in keys_of(CatalogConfig).items():
        table = catalog.get(name) if isinstance(catalog, YamlMap) else None
        if isinstance(table, YamlMap) and isinstance(key.shape, MapOf):
            for outer in list(table.entries.values()):
                for entry in _joined(outer, holds_tables=isinstance(key.shape.value, Keyed)):
                    table.entries.pop(outer.key.text, None)
                    table.entries.setdefault(entry.key.text, entry)
                    at, right = entry.key.place, quoted(entry.key.text)
                    message = f"TOML makes a table of an id with a dot; write it in quotes, as `{right}`"
                    yield Diagnostic(INVALID_CATALOG, at, message, fixes=(replacement(at, right, safe=True),))


def _joined(entry: YamlEntry, *, holds_tables: bool, depth: int = 0) -> Iterator[YamlEntry]:
    inner = list(entry.value.entries.values()) if isinstance(entry.value, YamlMap) else []
    goes_on = all(
        isinstance(one.key, TomlScalar)
        and one.key.previous
        and (isinstance(one.value, YamlMap) or not holds_tables)
        for one in inner
    )
    if inner and goes_on:
        for one in inner:
            yield from _joined(one, holds_tables=holds_tables, depth=depth + 1)
    elif depth:
        parts = [entry.key]
        while len(parts) <= depth and (previous := getattr(parts[0], "previous", None)):
            parts.insert(0, previous)
        text = ".".join(part.text for part in parts)
        key = TomlScalar(entry.key.chunk, parts[0].start, entry.key.end, text, "", False)
        key.is_key = True
        if len(parts) > depth:
            yield entry._replace(key=key)


def _for_toml(found: Diagnostic[Place]) -> Diagnostic[Place]:
    """A diagnostic of the decoder in TOML's words, and without the fixes that write YAML."""
    fixes = (next(filter(_leaves_toml, _spellings(fix)), None) for fix in found.fixes)
    message = re.sub(r"\b(a|this) mapping\b", r"\1 table", found.message)
    return found.replace(message=message, fixes=tuple(filter(None, fixes)))


def _spellings(fix: Fix[Place]) -> Iterator[Fix[Place]]:
    """The fix; then, for a size such as `10MB`, the same with the quotes that YAML does without."""
    yield fix
    if len(fix.edits) == 1 and re.fullmatch("[0-9]+[A-Z]+", fix.edits[0].text):
        yield replacement(fix.edits[0].at, quoted(fix.edits[0].text))


def _leaves_toml(fix: Fix[Place]) -> bool:
    """Whether a fix removes whole lines of one key, or else leaves its one line valid."""
    if len(fix.edits) != 1:
        return False
    at, text = fix.edits[0].at, fix.edits[0].text
    before = at.chunk.text[at.start - at.column : at.start]
    after = at.chunk.text[at.end :].partition("\n")[0].rstrip("\r")
    if at.text.startswith(("\r", "\n")) or not (text or before or at.start):
        return not text and not at.text.lstrip().startswith("[") and not read_toml(at.text).diagnostics
    return "\n" not in at.text + text and not read_toml(before + text + after).diagnostics
