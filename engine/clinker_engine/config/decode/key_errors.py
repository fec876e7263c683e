"""Diagnostics for unknown and missing keys. A misspelt or misplaced key is both, and is reported once."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from clinker_engine.config.decode.shapes import Choice, Either, Key, Keyed, ListOf, String, Variants, keys_of
from clinker_engine.config.edits import flow, make_fixes, move_key, removal, retyped, set_key, unwrap
from clinker_engine.config.model.base import NameKind, Section
from clinker_engine.config.tree import Place, Scalar, YamlEntry, YamlMap, YamlSeq
from clinker_engine.diagnostics.codes.yaml import IGNORED_KEY, MISSING_KEY, RETIRED_KEY, UNKNOWN_KEY
from clinker_engine.diagnostics.diagnostic import Diagnostic, Fix, replacement
from clinker_engine.text.wording import listed, nearest

# A missing key with more values than this gets no fixes.
_MOST_CHOICES = 4
# Keys that people add for the reader, knowing that nothing acts on them.
_REMARKS = frozenset({"description", "comment", "note", "notes", "doc", "owner", "tags"})


class Level(NamedTuple):
    """A mapping, the section that it is read as, and the key that holds it."""

    section: type[Section]
    mapping: YamlMap
    key: Scalar | None

    def has_unknown(self, name: str) -> bool:
        return name in self.mapping.entries and name not in keys_of(self.section)

    def children(self) -> Iterator[tuple[str, type[Section], YamlMap | None]]:
        """The sections directly below, with their mappings where they are written."""
        for name, key in keys_of(self.section).items():
            shape, inner = key.shape, self.mapping.get(name)
            section = shape.chosen(self.mapping) if isinstance(shape, Variants) and shape.sibling else None
            if section := shape.section if isinstance(shape, Keyed) else section:
                yield name, section, inner if isinstance(inner, YamlMap) else None

    @property
    def title(self) -> str:
        kind = getattr(self.section, "kind", None)
        if self.key:
            return f"`{self.key.text}`"
        if isinstance(kind, str):
            return f"this {kind} node"
        return "the file" if "nodes" in keys_of(self.section) else "this mapping"

    @property
    def place(self) -> Place:
        """Where to report a missing key."""
        mapping, key = self.mapping, self.key
        if mapping.flow and mapping.start < mapping.end:
            return key.place.to(mapping.place) if key and key.end <= mapping.start else mapping.place
        if key or not mapping.entries:
            return (key or mapping).place
        first = next(iter(mapping.entries.values()))
        return first.place if isinstance(first.value, Scalar) else first.key.place


class Review:
    """Compares a mapping's keys with its section's. `parent` is the enclosing section."""

    def __init__(self, level: Level, parent: Level | None, excused: frozenset[str]) -> None:
        self._level, self._parent = level, parent
        self._keys, written = keys_of(level.section), level.mapping.entries
        self._missing = [
            name
            for name, key in self._keys.items()
            if key.required and name not in written and name not in excused
        ]
        # By the key that each is read as.
        self.entries = {name: entry for name, entry in written.items() if name in self._keys}
        self.broken = set(self._missing)
        self.diagnostics: list[Diagnostic[Place]] = []
        others = (entry for name, entry in written.items() if name not in self._keys)
        self._unknown = [entry for entry in others if not _says_nothing(entry, level.section)]
        if self._missing or self._unknown:
            self._review_keys()
        if level.section.exclusive and len(self.entries) != 1:
            self._review_choice()

    def _review_keys(self) -> None:
        # A key written one level too high or too low is reported as misplaced, not as missing.
        self._missing = [name for name in self._missing if not self._is_nearby(name)]
        for entry in self._unknown[:1] if self._is_all_unknown() else self._unknown:
            if entry.key.known:
                self._review_unknown(entry)
        if self._unknown and not self.entries and not self._level.section.open:
            self.broken.update(self._keys)
        if self._missing and self._level.mapping.complete and all(entry.key.known for entry in self._unknown):
            message = f"{self._level.title} needs {listed(self._missing)}"
            fixes = self._add_name_fix()
            if len(self._missing) == 1:
                key = self._keys[self._missing[0]]
                message += f": {_summary(key)}"
                if choices := _choices(key):
                    message += f"; write {listed(choices, 'or', 13)}"
                    fixes = self._add_choice_fixes(key.name, choices)
            self.diagnostics.append(Diagnostic(MISSING_KEY, self._level.place, message, fixes=fixes))

    def _add_choice_fixes(self, name: str, choices: tuple[str, ...]) -> tuple[Fix[Place], ...]:
        """A fix for each value that a missing key may have. Only the author can choose."""
        return tuple(
            fix
            for choice in (choices if len(choices) <= _MOST_CHOICES else ())
            for fix in make_fixes(f"Add `{name}: {choice}`", set_key(self._level.mapping, name, choice))
        )

    def _review_choice(self) -> None:
        level, written = self._level, list(self.entries.values())
        self.broken.update(self._keys)
        if not self._unknown and level.mapping.complete:
            message = f"{level.title} takes exactly one of {listed(self._keys, 'or')}"
            code, at = (UNKNOWN_KEY, written[1].key.place) if written else (MISSING_KEY, level.place)
            self.diagnostics.append(Diagnostic(code, at, message))

    def _is_all_unknown(self) -> bool:
        """Whether no key resembles a valid one, in which case one diagnostic covers them all."""
        if self._level.section.open or self.entries or self._missing:
            return False
        names = (entry.key.text for entry in self._unknown)
        return not any(nearest(name, self._keys) or self._move(name) for name in names)

    def _is_nearby(self, name: str) -> bool:
        if self._parent and self._parent.has_unknown(name):
            return True
        for child, section, inner in self._level.children():
            if inner and name in inner.entries and name not in keys_of(section):
                return True
            if not inner and child == name and any(map(self._level.has_unknown, keys_of(section))):
                return True
        return False

    def _add_name_fix(self) -> tuple[Fix[Place], ...]:
        """The fix for a `config` that lacks its copy of the node's name."""
        name = self._parent.mapping.get("name") if self._parent and "name" in self._missing else None
        shape = self._keys["name"].shape if name else None
        if not (isinstance(shape, String) and shape.role is NameKind.NODE_NAME and isinstance(name, Scalar)):
            return ()
        edits = set_key(self._level.mapping, "name", flow(name.text)) if name.known else ()
        return make_fixes(f"Add `name: {name.text}`", edits, safe=True)

    def _review_unknown(self, entry: YamlEntry) -> None:
        section, mapping, _ = self._level
        name = entry.key.text
        if retired := section.retired.get(name):
            if not (retired.null_passes and isinstance(entry.value, Scalar) and entry.value.is_null):
                message, fixes = f"Clinker refuses `{name}`: {retired.advice}", removal(mapping, name)
                self.diagnostics.append(
                    Diagnostic(RETIRED_KEY, entry.key.place, message, retired.clinker_code, fixes)
                )
            return
        needed = [*self._missing, *self._lacking_alternatives()]
        if "\xa0" in name and (meant := re.split("[:\xa0]", name)[0]) in self._keys:
            self.broken.add(meant)
            self._missing = [key for key in self._missing if key != meant]
            plain = replacement(
                entry.key.place, entry.key.place.text.replace("\xa0", " ").rstrip(), "Write a plain space"
            )
            self._report(
                entry,
                f"a no-break space follows `{meant}`; write a plain one",
                (plain,),
                is_fatal=meant in needed,
            )
        elif self._wraps_list(entry):
            self.broken.update(self._keys)
            fixes = make_fixes(f"Remove `{name}:`", unwrap(mapping, entry))
            self._report(entry, "write the list directly, without it", fixes, is_fatal=True)
        elif meant := nearest(name, needed):
            self._misspelt(entry, meant, needed)
        elif move := self._move(name):
            if move.child and (move.required or not section.open):
                self.broken.add(move.child)
            self._report(entry, move.advice, move.fixes, is_fatal=move.required)
        elif meant := self._guess(name, needed):
            self._misspelt(entry, meant, needed)
        elif not (section.open and name.startswith(("_", "x-"))):
            others = [key for key in self._keys if key not in self.entries and not key.startswith("_")]
            advice = f"it also takes {listed(others, most=12)}" if others else "remove it"
            self._report(entry, advice, removal(mapping, name), is_fatal=False)

    def _wraps_list(self, entry: YamlEntry) -> bool:
        """Whether it is a needless key around a list that could stand in this mapping's place."""
        section, mapping, key = self._level
        own = key and self._parent and keys_of(self._parent.section).get(key.text)
        shapes = own.shape.shapes if own and isinstance(own.shape, Either) else ()
        is_alone = len(mapping.entries) == 1 and not nearest(entry.key.text, keys_of(section))
        return is_alone and isinstance(entry.value, YamlSeq) and any(type(one) is ListOf for one in shapes)

    def _lacking_alternatives(self) -> tuple[str, ...]:
        one_of = self._level.section.one_of
        return one_of.keys if one_of and self.entries.keys().isdisjoint(one_of.keys) else ()

    def _guess(self, name: str, needed: list[str]) -> str | None:
        free = [key for key in self._keys if key not in self.entries]
        # One key too many and one too few are the same mistake, however unlike they look.
        lone = needed[0] if needed and len(self._unknown) == 1 and len(self._missing) <= 1 else None
        return meant_by(name, needed) or meant_by(name, free) or lone

    def _misspelt(self, entry: YamlEntry, meant: str, needed: list[str]) -> None:
        """Reports a misspelt key. If Clinker would reject it, decoding goes on under the intended key."""
        section = self._level.section
        is_fatal = meant in needed or not section.open
        fixes = retyped(entry.key, meant, safe=is_fatal and nearest(entry.key.text, [meant]) is not None)
        code = (
            section.one_of.clinker_code if section.one_of and meant in self._lacking_alternatives() else None
        )
        self._report(entry, f"did you mean `{meant}`?", fixes, is_fatal=is_fatal, clinker_code=code)
        if is_fatal:
            self.entries[meant] = entry
            self.broken.add(meant)
            self._missing = [key for key in self._missing if key != meant]

    def _report(
        self,
        entry: YamlEntry,
        advice: str,
        fixes: tuple[Fix[Place], ...],
        *,
        is_fatal: bool,
        clinker_code: str | None = None,
    ) -> None:
        name = entry.key.text
        if is_fatal or not self._level.section.open:
            code, message = UNKNOWN_KEY, f"{self._level.title} has no key `{name}`; {advice}"
        else:
            code = IGNORED_KEY.hint_if(name in _REMARKS)
            message = f"Clinker silently ignores `{name}` here; {advice}"
        self.diagnostics.append(Diagnostic(code, entry.key.place, message, clinker_code, fixes))

    def _move(self, name: str) -> "_Move | None":
        return _move_down(name, self._level) or _move_up(name, self._level, self._parent)


def _says_nothing(entry: YamlEntry, section: type[Section]) -> bool:
    name, value = entry.key.text, entry.value
    if isinstance(value, YamlMap):
        return name in section.empty_keys and not value.entries
    return isinstance(value, Scalar) and value.is_null and name in (*section.null_keys, *section.empty_keys)


class _Move(NamedTuple):
    """The advice and fix that take a misplaced key to where it belongs."""

    advice: str
    fixes: tuple[Fix[Place], ...]
    required: bool
    child: str | None = None


def _move_down(name: str, level: Level) -> _Move | None:
    for child, section, inner in level.children():
        keys = keys_of(section)
        if name not in keys or (inner and name in inner.entries):
            continue
        edits = move_key(level.mapping, name, inner) if inner else ()
        is_enough = not any(key.required for key in keys.values() if key.name != name)
        if child not in level.mapping.entries and is_enough:
            edits = move_key(level.mapping, name, level.mapping, (child,))
        required = keys[name].required and (inner is not None or keys_of(level.section)[child].required)
        return _Move(
            f"it belongs under `{child}`", make_fixes(f"Move it under `{child}`", edits), required, child
        )
    return None


def _move_up(name: str, level: Level, parent: Level | None) -> _Move | None:
    if not (parent and level.key) or name in parent.mapping.entries or name not in keys_of(parent.section):
        return None
    fixes = make_fixes("Move it one level up", move_key(level.mapping, name, parent.mapping))
    required = keys_of(parent.section)[name].required
    return _Move(f"it belongs beside `{level.key.text}`, one level up", fixes, required)


def _choices(key: Key) -> tuple[str, ...]:
    shapes = key.shape.shapes if isinstance(key.shape, Either) else (key.shape,)
    return next((shape.values for shape in shapes if isinstance(shape, Choice)), ())


def _summary(key: Key) -> str:
    sentence = key.doc.split(". ")[0].rstrip(".")
    return sentence[0].lower() + sentence[1:] if sentence[1].islower() or sentence[1] == " " else sentence


_SYNONYMS = {
    # Values.
    "int": "integer long bigint int32 int64 i64",
    "float": "double number real float64 f64",
    "string": "str text varchar char",
    "bool": "boolean",
    "date_time": "timestamp",
    "datetime": "timestamp",
    "array": "list",
    "map": "object dict",
    "asc": "ascending",
    "desc": "descending",
    "warn": "warning",
    "csv": "tsv",
    "json": "ndjson jsonl",
    "ndjson": "jsonl lines",
    "transform": "filter map",
    "combine": "join lookup",
    "merge": "union",
    "continue": "skip best_effort",
    # Keys.
    "nodes": "steps stages tasks",
    "input": "from source upstream inputs",
    "type": "format kind",
    "path": "file filename file_path location",
    "glob": "pattern",
    "schema": "columns fields",
    "cxl": "expr expression code script",
    "default": "value",
    "delimiter": "sep separator",
    "has_header": "header headers",
    "include_header": "header headers has_header",
    "width": "length len size",
    "field": "column name",
    "order": "direction",
    "max_records": "max_rows max_lines",
    "threads": "workers",
    "spool_dir": "dir path",
    "root_element": "root",
    "record_element": "record row",
}


def meant_by(word: str, known: Collection[str]) -> str | None:
    """The known word that `word` misspells, or else the first that it is another name for."""
    synonyms = (one for one in known if word.lower() in _SYNONYMS.get(one, "").split())
    return nearest(word, known) or next(synonyms, None)
