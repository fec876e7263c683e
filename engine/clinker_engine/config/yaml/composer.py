"""Builds the YAML tree from the parser's events, without recursion, enforcing Clinker's rules and limits."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from clinker_engine.config.tree import Chunk, Place, Scalar, YamlEntry, YamlMap, YamlNode, YamlSeq, column_of
from clinker_engine.config.yaml import strictness
from clinker_engine.config.yaml.masking import masked
from clinker_engine.config.yaml.styles import Style, decoded
from clinker_engine.diagnostics.code import Code
from clinker_engine.diagnostics.codes import yaml as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic, Fix, Related, replacement
from clinker_engine.record import Record
from clinker_engine.text.wording import nearest

PARSER: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

MAX_VALUES = 100_000
MAX_DEPTH = 256
MAX_MERGES = 10_000
# From this many aliases on, there must be an anchor for every `ALIASES_PER_ANCHOR` of them.
MANY_ALIASES = 100
ALIASES_PER_ANCHOR = 10


class Unparsable(Exception):
    """A syntax error: `at` is where the parser gave up, `since` where the construct it was in began."""

    def __init__(self, at: int, since: int, flow_start: int | None) -> None:
        self.at = at
        self.since = since
        # The offset of the outermost open bracket.
        self.flow_start = flow_start


class LostDash(Unparsable):
    """A list item repeats its keys from the first on, so it is probably two items with a dash missing."""


class OverLimit(Exception):
    def __init__(self, at: Place, message: str) -> None:
        self.diagnostic = Diagnostic(codes.YAML_LIMIT, at, message)


class Composed(NamedTuple):
    root: YamlNode
    diagnostics: list[Diagnostic[Place]]
    # How many values it holds, once aliases are expanded.
    size: int
    # Whether it has anchors or aliases, which may tie it to other chunks.
    linked: bool


class _Open:
    """A collection whose end has not come yet."""

    def __init__(self, value: YamlSeq | YamlMap, anchor: str | None, size: int) -> None:
        self.value = value
        self.anchor = anchor
        self.size_before = size
        self.height = 1
        self.wants_key = type(value) is YamlMap
        # In a mapping, the key whose value comes next.
        self.key: Scalar
        self.merged: list[YamlMap] = []
        # Where its first key comes a second time.
        self.restart: int | None = None


class _Anchored(Record):
    value: YamlNode
    size: int
    height: int


def compose(chunk: Chunk, room: int = MAX_VALUES, depth: int = 0) -> Composed:
    """Parses a chunk nested `depth` deep. Raises `Unparsable`, or `OverLimit` past `room` values."""
    return _Composer(chunk, room, depth).run()


class _Composer:
    def __init__(self, chunk: Chunk, room: int, depth: int) -> None:
        self.chunk = chunk
        self.text = chunk.parsed.text
        self.masked = masked(self.text)
        self.is_masked = self.masked != self.text
        self.has_odd_characters = self.is_masked or "\xa0" in self.text
        self.room = room
        self.headroom = MAX_DEPTH - depth
        self.size = self.aliases = self.anchors = self.merges = 0
        self.named: dict[str, _Anchored] = {}
        self.stack: list[_Open] = []
        # The innermost open collection. Outside all, it is a list that takes the root.
        self.documents = YamlSeq(chunk, 0, 0, False)
        self.top = self.outside = _Open(self.documents, None, 0)
        # The outermost open bracket's offset, and the enclosing block's column: lines inside indent past it.
        self.flow_start: int | None = None
        self.margin = -1
        # A quote in brackets may go on at any column. But if an error follows, it was probably left open.
        self.unclosed_quote: Unparsable | None = None
        self.diagnostics: list[Diagnostic[Place]] = []

    def run(self) -> Composed:
        parser = PARSER(self.masked)
        event: Any
        handlers = {
            yaml.ScalarEvent: self._scalar,
            yaml.MappingStartEvent: self._open,
            yaml.SequenceStartEvent: self._open,
            yaml.MappingEndEvent: self._close,
            yaml.SequenceEndEvent: self._close,
            yaml.AliasEvent: self._alias,
        }
        try:
            for event in iter(parser.get_event, None):
                if handler := handlers.get(type(event)):
                    handler(event)
                elif self.size and type(event).__name__ == "DocumentStartEvent":
                    self._second_document(event.start_mark.index)
                    break
        except yaml.MarkedYAMLError as error:
            at = error.problem_mark.index if error.problem_mark else 0
            if "nesting depth" in (error.problem or ""):
                # libyaml's own limit, which it meets as it looks ahead.
                self._count(0, MAX_DEPTH + 1, at)
            raise self.unclosed_quote or Unparsable(
                at, error.context_mark.index if error.context_mark else at, self.flow_start
            ) from None
        except (ValueError, OverflowError):
            # The pure Python parser raises these for an escape that is not a valid character.
            raise Unparsable(parser.index, parser.index, self.flow_start) from None
        if self.aliases >= MANY_ALIASES and self.aliases > ALIASES_PER_ANCHOR * self.anchors:
            raise OverLimit(
                self.last_alias,
                f"{self.aliases:,} aliases are too many: from {MANY_ALIASES} on, "
                f"Clinker allows {ALIASES_PER_ANCHOR} for each anchor",
            )
        root = self.documents.items[0] if self.documents.items else Scalar(self.chunk, 0, 0, "", "", False)
        return Composed(root, self.diagnostics, self.size, bool(self.anchors or self.aliases))

    def _scalar(self, event: Any) -> None:
        in_flow = self.flow_start is not None
        if event.style or event.anchor or event.tag or self.has_odd_characters:
            scalar = self._special_scalar(event, in_flow)
        else:
            mark = event.start_mark
            scalar = Scalar(self.chunk, mark.index, event.end_mark.index, event.value, "", in_flow)
            if in_flow and mark.column <= self.margin and scalar.start < scalar.end:
                raise Unparsable(scalar.start, scalar.start, self.flow_start)
        self.size += 1
        if self.size > self.room:
            self._count(0, 0, scalar.start)
        if (top := self.top).wants_key:
            top.key, top.wants_key = scalar, False
        else:
            self._add(scalar, scalar.end)

    def _special_scalar(self, event: Any, in_flow: bool) -> Scalar:
        """Any scalar, though most are plain words that need none of this."""
        start, end, text = event.start_mark.index, event.end_mark.index, event.value
        style: Style = event.style or ""
        if event.anchor or event.tag:
            start = self._after_properties(start, end)
        if style in ("|", ">"):
            end = start + len(self.text[start:end].rstrip(" \r\n"))
        if self.is_masked and self.masked[start:end] != self.text[start:end]:
            text = decoded(self.text, start, end, style, text)
        scalar = Scalar(self.chunk, start, end, text, style, in_flow)
        if in_flow and start < end and event.start_mark.column < self.margin + (not style):
            raise Unparsable(start, start, self.flow_start)
        if style in ("'", '"'):
            self._check_quoted(scalar)
        if self.is_masked:
            self._check_masked(scalar)
        if text.startswith("\xa0") and not style and not event.start_mark.column:
            raise Unparsable(start, start, None)
        if event.tag:
            scalar.tag = event.tag.rpartition(":")[2].lstrip("!") or "str"
        if event.anchor:
            self.anchors += 1
            self.named[event.anchor] = _Anchored(scalar, 1, 0)
        return scalar

    def _open(self, event: Any) -> None:
        start, flow = event.start_mark.index, bool(event.flow_style)
        if event.anchor or event.tag:
            start = self._after_properties(start, event.end_mark.index)
        if self.flow_start is not None:
            if event.start_mark.column < self.margin:
                raise Unparsable(start, start, self.flow_start)
        elif flow:
            self.flow_start = start
            self.margin = column_of(self.text, self.stack[-1].value.start) if self.stack else -1
        if event.anchor:
            self.anchors += 1
            self.named.pop(event.anchor, None)
        kind = YamlMap if type(event) is yaml.MappingStartEvent else YamlSeq
        size = self.size
        self._count(1, 1, start)
        self.top = _Open(kind(self.chunk, start, start + 1, flow), event.anchor, size)
        self.stack.append(self.top)

    def _close(self, event: Any) -> None:
        done = self.stack.pop()
        value, self.top = done.value, self.stack[-1] if self.stack else self.outside
        if value.flow and event.start_mark.index < event.end_mark.index:
            value.end = event.end_mark.index
            self._check_gap(value.end)
            if value.start == self.flow_start:
                self.flow_start = self.unclosed_quote = None
        for other in done.merged:
            assert isinstance(value, YamlMap)
            value.entries |= {key: entry for key, entry in other.entries.items() if key not in value.entries}
        if done.anchor:
            self.named[done.anchor] = _Anchored(value, self.size - done.size_before, done.height)
        self._nest(value, value.end, done.height)

    def _alias(self, event: Any) -> None:
        start, end = event.start_mark.index, event.end_mark.index
        self.aliases += 1
        self.last_alias = self.chunk.place(start, end)
        found = self.named.get(event.anchor) or self._no_anchor(event.anchor, start, end)
        self._count(found.size, found.height, start)
        self._nest(found.value, end, found.height)

    def _no_anchor(self, name: str, start: int, end: int) -> _Anchored:
        at, fixes = self.chunk.place(start, end), list[Fix[Place]]()
        if any(collection.anchor == name for collection in self.stack):
            message = f"`{at.text}` is inside the value that it stands for"
        elif near := nearest(name, self.named):
            message = f"there is no anchor `&{at.text[1:]}` above; did you mean `*{near}`?"
            fixes.append(replacement(at, f"*{near}"))
        else:
            message = f"there is no anchor `&{at.text[1:]}` above; if this is text, put it in quotes"
        self._report(codes.BAD_ALIAS, at, message, *fixes)
        return _Anchored(self._unknown(start, end), 1, 0)

    def _nest(self, value: YamlNode, end: int, height: int) -> None:
        """Adds a collection, or what an alias stands for."""
        top = self.top
        if height >= top.height:
            top.height = height + 1
        if top.wants_key:
            top.key, top.wants_key = value if isinstance(value, Scalar) else self._complex_key(value), False
        else:
            self._add(value, end)

    def _add(self, value: YamlNode, end: int) -> None:
        top = self.top
        parent = top.value
        parent.end = end
        if isinstance(parent, YamlSeq):
            parent.items.append(value)
            return
        key, top.wants_key = top.key, True
        if key.text == "<<" and not key.style:
            self._merge(value, key, top)
        elif key.text in parent.entries:
            self._duplicate(key, top, parent.entries[key.text].key)
        else:
            # In half the time of the class's own constructor.
            parent.entries[key.text] = tuple.__new__(YamlEntry, (key, value, end))

    def _complex_key(self, key: YamlNode) -> Scalar:
        self._report(
            codes.YAML_SYNTAX, key.place, "a key must be a single word or string; if this is text, quote it"
        )
        return self._unknown(key.start, key.end)

    def _duplicate(self, key: Scalar, top: _Open, first: Scalar) -> None:
        is_item = len(self.stack) > 1 and isinstance(self.stack[-2].value, YamlSeq)
        if top.restart is not None and is_item and not top.value.flow:
            raise LostDash(top.restart, top.restart, None)
        if first.start == top.value.start:
            top.restart = key.start
        message = f"`{key.text}` is given twice in this mapping"
        note = Related[Place](first.place, "first given here")
        self.diagnostics.append(Diagnostic(codes.DUPLICATE_KEY, key.place, message, related=(note,)))

    def _merge(self, value: YamlNode, key: Scalar, into: _Open) -> None:
        self.merges += 1
        if self.merges > MAX_MERGES:
            raise OverLimit(key.place, f"Clinker allows {MAX_MERGES:,} merge keys in a file")
        pending = [value]
        while pending:
            part = pending.pop()
            if isinstance(part, YamlMap):
                into.merged.append(part)
            elif isinstance(part, YamlSeq):
                pending += reversed(part.items)
            elif not part.is_null:
                assert isinstance(into.value, YamlMap)
                into.value.complete = False
                if part.known:
                    self._report(
                        codes.BAD_ALIAS,
                        key.place,
                        "`<<` takes a mapping or a list of them, as in `<<: *base`",
                    )

    def _second_document(self, start: int) -> None:
        line = re.compile(r"[^\r\n]*").match(self.text, start)
        at = self.chunk.place(start, line.end() if line else start)
        self._report(
            codes.SEVERAL_DOCUMENTS, at, "a second YAML document starts here; Clinker reads only one"
        )

    def _count(self, size: int, height: int, start: int) -> None:
        self.size += size
        if self.size > self.room:
            message = (
                f"the file has over {MAX_VALUES:,} YAML values once aliases are expanded, Clinker's limit"
            )
        elif height and len(self.stack) + height > self.headroom:
            message = f"this is nested over {MAX_DEPTH} deep, Clinker's limit"
        else:
            return
        raise OverLimit(self.chunk.place(start, min(start + 1, len(self.text))), message)

    def _blocks(self) -> Iterator[YamlMap | YamlSeq]:
        """The open collections in block style, innermost first."""
        return (one.value for one in reversed(self.stack) if not one.value.flow)

    def _check_quoted(self, scalar: Scalar) -> None:
        block = next(self._blocks(), None)
        if block and (at := strictness.shallow_quote(self.masked, scalar, block)) is not None:
            self.unclosed_quote = self.unclosed_quote or Unparsable(at, scalar.start, self.flow_start)
            if not scalar.in_flow:
                raise self.unclosed_quote
        self._check_gap(scalar.end)

    def _check_gap(self, end: int) -> None:
        if self.text.startswith("#", end):
            raise Unparsable(end, end, self.flow_start)

    def _check_masked(self, scalar: Scalar) -> None:
        at = strictness.misplaced_tab(self.text, scalar, self._blocks())
        if at is None and not scalar.style and not scalar.in_flow:
            at = strictness.masked_start(self.text, scalar)
        if at is not None:
            raise Unparsable(at, at, self.flow_start)

    def _after_properties(self, start: int, end: int) -> int:
        found = re.compile(r"(?:[&!][^\s,\[\]{}]*(?:\s+(?:#.*)?)*){0,2}").match(self.masked, start, end)
        return found.end() if found else start

    def _unknown(self, start: int, end: int) -> Scalar:
        scalar = Scalar(self.chunk, start, end, self.text[start:end], "", self.flow_start is not None)
        scalar.known = False
        return scalar

    def _report(self, code: Code, at: Place, message: str, *fixes: Fix[Place]) -> None:
        self.diagnostics.append(Diagnostic(code, at, message, fixes=fixes))
