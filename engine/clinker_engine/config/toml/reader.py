"""Reads TOML 1.0 into the tree. It never raises: after a mistake it goes on with the next line.

`tomllib` gives no positions and stops at the first mistake, so it only judges single values here.
"""

import json
import re
from typing import NamedTuple

from clinker_engine.config.tree import Chunk, Place, Scalar, YamlEntry, YamlMap, YamlNode, YamlSeq
from clinker_engine.config.yaml.rewrite import Rewritten
from clinker_engine.config.yaml.styles import Style
from clinker_engine.config.yaml.values import Plain, untyped
from clinker_engine.diagnostics.codes.workspace import TOML_SYNTAX
from clinker_engine.diagnostics.codes.yaml import DUPLICATE_KEY
from clinker_engine.diagnostics.diagnostic import Diagnostic, Edit, Fix, Related, replacement
from clinker_engine.text.source import Span

_CONTROL = r"\0-\x08\x0a-\x1f\x7f"
_SPACE = re.compile(r"[ \t]*")
_COMMENT = rf"#[^{_CONTROL}]*"
_BLANK = re.compile(rf"(?:[ \t]|\r?\n|{_COMMENT})*")
_LINE_END = re.compile(rf"[ \t]*(?:{_COMMENT})?(?:\r?\n|\Z)")
_REST = re.compile(r"[^\r\n]*")
_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_BARE_VALUE = re.compile(r"[^\r\n,\[\]{}#]*[^\s,\[\]{}#]")
_STRING = re.compile(r""""(?:[^"\\\r\n]|\\.)*"|'[^'\r\n]*\'""")
_LONG_STRING = re.compile(r'(?s)"""(?:[^\\]|\\.)*?"{3,5}|' + r"'''.*?'{3,5}")
_SIMPLE = re.compile(rf'"[^"\\{_CONTROL}]*"|true|false|[1-9][0-9]{{0,17}}')
_MOST_DEPTH = 80


class TomlScalar(Scalar):
    """A value, or one part of a dotted key."""

    is_key = False
    # In `a.b`, the `a` of `b`.
    previous: "TomlScalar | None" = None

    @property
    def is_null(self) -> bool:
        return False

    @property
    def value(self) -> Plain:
        if self.style or self.is_key:
            return self.text
        # What else is bare is a date or an infinity. No key takes either, so any float will do.
        found = untyped(self.text)
        return float("nan") if isinstance(found, str) else found

    def edits(self, *changes: Edit[Span]) -> tuple[Edit[Place], ...]:
        text = Rewritten(self.text).changed(sorted((one.at, one.text) for one in changes)).text
        if self.style == "'" and text.isprintable() and "'" not in text:
            return (Edit(self.place, f"'{text}'"),)
        return (Edit(self.place, written_key(text) if self.is_key and not self.style else quoted(text)),)


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")


def written_key(text: str) -> str:
    return text if _BARE_KEY.fullmatch(text) else quoted(text)


class Toml(NamedTuple):
    root: YamlMap
    diagnostics: list[Diagnostic[Place]]


def read_toml(text: str) -> Toml:
    return _Reader(text).read()


class _Broken(Exception):
    """The rest of the line cannot be read. That has been reported."""


class _Reader:
    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0
        self.chunk = Chunk(text, Rewritten(text))
        self.diagnostics: list[Diagnostic[Place]] = []
        # A table is made once: by its header, by dotted keys, or only on the way to another's header.
        self.headed: set[YamlMap] = set()
        self.dotted: set[YamlMap] = set()

    def read(self) -> Toml:
        root = table = YamlMap(self.chunk, 0, len(self.text), flow=False)
        while self._skip(_BLANK) < len(self.text):
            reported, start = len(self.diagnostics), self.at
            try:
                if self.text.startswith("[", start):
                    # What stands under a broken header belongs nowhere.
                    table = self._table(start)
                    table = self._header(root)
                else:
                    self._pair(table, 0)
                if not _LINE_END.match(self.text, self.at):
                    raise self._expected("the end of the line")
            except _Broken:
                table.complete = False
                self.at = max(self._skip(_REST), start + 1)
            del self.diagnostics[reported + 1 :]
            table.end = max(table.end, self.at + self.text.startswith(("\r", "\n"), self.at))
        return Toml(root, self.diagnostics)

    def _header(self, root: YamlMap) -> YamlMap:
        start = self.at
        closer = "]]" if self._take("[[") else "]"
        self.at += closer == "]"
        *path, last = self._key()
        if not self._take(closer):
            self._expected(f"`{closer}`")
        holder = root
        for key in path:
            holder = self._enter(holder, key, by_header=True)
        table, found = self._table(start), holder.get(last.text)
        if closer == "]" and isinstance(found, YamlMap) and not found.flow:
            if found in self.headed or found in self.dotted:
                self._repeated(holder, last)
            table = found
        elif closer == "]":
            self._add(holder, last, table)
        else:
            if not (isinstance(found, YamlSeq) and not found.flow):
                self._add(holder, last, found := YamlSeq(self.chunk, start, self.at, flow=False))
            found.items.append(table)
        self.headed.add(table)
        return table

    def _enter(self, holder: YamlMap, key: TomlScalar, *, by_header: bool) -> YamlMap:
        found = holder.get(key.text)
        if by_header and isinstance(found, YamlSeq) and not found.flow:
            found = found.items[-1]
        if isinstance(found, YamlMap) and not found.flow and (by_header or found not in self.headed):
            return found
        self._add(holder, key, table := self._table(key.start))
        if not by_header:
            self.dotted.add(table)
        return table

    def _pair(self, table: YamlMap, depth: int) -> None:
        *path, last = self._key()
        for key in path:
            table = self._enter(table, key, by_header=False)
        value: YamlNode | None = None
        try:
            if not self._take("="):
                last.known = False
                raise self._expected("`=` and a value", last.place)
            value = self._value(depth)
        finally:
            if value is None:
                value = self._scalar(self.at, "", "")
                value.known = False
            self._add(table, last, value)

    def _key(self) -> list[TomlScalar]:
        parts: list[TomlScalar] = []
        while not parts or self._take("."):
            start = self._skip(_SPACE)
            if len(parts) > _MOST_DEPTH:
                raise self._expected(f"at most {_MOST_DEPTH} parts in a key")
            if _STRING.match(self.text, start):
                part = self._string(_STRING)
            elif self._skip(_BARE_KEY) > start:
                part = self._scalar(start, self.text[start : self.at], "")
            else:
                raise self._expected("a key")
            part.is_key, part.previous = True, parts[-1] if parts else None
            parts.append(part)
        return parts

    def _value(self, depth: int) -> YamlNode:
        start = self._skip(_SPACE)
        if depth > _MOST_DEPTH:
            raise self._expected(f"at most {_MOST_DEPTH} levels of brackets")
        if self._take("["):
            return self._array(start, depth + 1)
        if self._take("{"):
            return self._inline_table(start, depth + 1)
        if self.text.startswith(('"', "'"), start):
            return self._string(_LONG_STRING if self.text.startswith(('"""', "'''"), start) else _STRING)
        if self._skip(_BARE_VALUE) == start:
            raise self._expected("a value")
        scalar = self._scalar(start, self.text[start : self.at], "")
        if _meaning(scalar.text) is None:
            scalar.known, lower = False, scalar.text.lower()
            meant = lower if lower in ("true", "false") else quoted(scalar.text)
            message = f"this is no value in TOML; write `{meant}`"
            self._report(scalar.place, message, replacement(scalar.place, meant))
        return scalar

    def _array(self, start: int, depth: int) -> YamlSeq:
        array = YamlSeq(self.chunk, start, start, flow=True)
        while self._skip(_BLANK) and not self._take("]"):
            array.items.append(self._value(depth))
            end = self.at
            self._skip(_BLANK)
            if not (self._take(",") or self.text.startswith("]", self.at)):
                self.at = end
                raise self._expected("`,` or `]`")
        array.end = self.at
        return array

    def _inline_table(self, start: int, depth: int) -> YamlMap:
        table = YamlMap(self.chunk, start, start, flow=True)
        if not self._take("}"):
            self._pair(table, depth)
            while not self._take("}"):
                if not self._take(","):
                    raise self._expected("`,` or `}` on the same line")
                self._pair(table, depth)
        table.end = self.at
        return table

    def _string(self, pattern: re.Pattern[str]) -> TomlScalar:
        start = self.at
        style: Style = "'" if self.text[start] == "'" else '"'
        is_closed = self._skip(pattern) > start
        written = self.text[start : self.at if is_closed else self._skip(_REST)]
        text = _meaning(written) if is_closed else None
        scalar = self._scalar(start, written.strip(style) if text is None else text, style)
        if text is None:
            scalar.known = False
            message = "this string has a bad escape or character; single quotes keep a backslash as it is"
            self._report(scalar.place, message if is_closed else "this string has no closing quote")
        return scalar

    def _add(self, table: YamlMap, key: TomlScalar, value: YamlNode) -> None:
        if key.text in table.entries:
            self._repeated(table, key)
        else:
            table.entries[key.text] = YamlEntry(key, value, value.end)

    def _repeated(self, table: YamlMap, key: TomlScalar) -> None:
        first = Related[Place](table.entries[key.text].key.place, "first here")
        message = f"`{key.text}` is defined twice; keep one"
        self.diagnostics.append(Diagnostic(DUPLICATE_KEY, key.place, message, related=(first,)))

    def _table(self, start: int) -> YamlMap:
        return YamlMap(self.chunk, start, self.at, flow=False)

    def _scalar(self, start: int, text: str, style: Style) -> TomlScalar:
        return TomlScalar(self.chunk, start, self.at, text, style, False)

    def _skip(self, pattern: re.Pattern[str]) -> int:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return self.at

    def _take(self, mark: str) -> bool:
        is_there = self.text.startswith(mark, self._skip(_SPACE))
        self.at += len(mark) * is_there
        return is_there

    def _expected(self, what: str, at: Place | None = None) -> _Broken:
        start = self._skip(_SPACE)
        rest = _REST.match(self.text, start)
        here = Place(self.chunk, start, rest.end() if rest else start)
        self._report(
            at or (here if here.text else here._replace(start=max(start - 1, 0))), f"TOML needs {what} here"
        )
        return _Broken()

    def _report(self, at: Place, message: str, *fixes: Fix[Place]) -> None:
        self.diagnostics.append(Diagnostic(TOML_SYNTAX, at, message, fixes=fixes))


def _meaning(written: str) -> str | None:
    """The text of one value, without its quotes and escapes. None if it is malformed."""
    if _SIMPLE.fullmatch(written):
        return written.strip('"')
    import tomllib

    # Python 3.15 reads TOML 1.1, whose new escapes Clinker refuses.
    if written[0] == '"' and {"e", "x"} & set(re.findall(r"\\(.)", written)):
        return None
    try:
        return str(tomllib.loads(f"value = {written}")["value"])
    except ValueError:
        return None
