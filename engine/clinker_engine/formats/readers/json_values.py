"""The values of a JSON or NDJSON file, one at a time, each with the line on which it starts."""

import json
import re
from collections.abc import Collection, Iterator
from math import isfinite
from typing import NoReturn, TextIO

from clinker_engine.formats.errors import DataError, NotUtf8
from clinker_engine.formats.text import BLOCK, is_unicode
from clinker_engine.text.wording import visible
from clinker_engine.values.values import INT_MAX, INT_MIN, WHITESPACE, Value, parse_int

# The way down to a value, as a JSON pointer spells it.
KeyPath = tuple[str, ...]

MAX_DEPTH = 127
# A value that ends or fails this near the end of what has been read may only have been cut short.
_MARGIN = 16
_SPACE = re.compile(r"[ \t\r\n]*")
_IN_STRING = re.compile(r'(?:[^"\\]++|\\.)*+', re.DOTALL)
_IN_WORD = re.compile(r"[^ \t\r\n,\]}]*")
_NO_MARK = re.compile(r'[^"\[\]{}]*')
_NOT_BRACKETS = bytes(byte for byte in range(256) if byte not in b"[]{}")
_TRAILING_COMMA = "a comma follows the last item; remove it"
_CLOSING = {"[": "]", "{": "}"}


def _float(text: str) -> Value:
    """Clinker keeps a number that is too large as a string."""
    number = float(text)
    return number if isfinite(number) else re.sub("[eE](?![+-])", "e+", text).lower()


def _int(text: str) -> Value:
    if len(text) <= len(str(INT_MIN)) and INT_MIN <= (number := int(text)) <= INT_MAX:
        return number
    return _float(text)


def _constant(text: str) -> NoReturn:
    raise ValueError(f"`{text}` is not a value")


_DECODER = json.JSONDecoder(parse_float=_float, parse_int=_int, parse_constant=_constant)


def parse(text: str, line: int) -> Value:
    """A text that is exactly one value."""
    try:
        return _vetted(_DECODER.decode(text), text, line)
    except (ValueError, RecursionError) as error:
        raise _broken(error, line) from None


def _broken(error: Exception, line: int) -> DataError:
    reason = "it nests too deeply" if isinstance(error, RecursionError) else getattr(error, "msg", str(error))
    if isinstance(error, json.JSONDecodeError) and _after_last_comma(error):
        reason = _TRAILING_COMMA
    reason = reason.removesuffix(" at").removesuffix(" starting")
    return DataError(f"this is not valid JSON: {reason[0].lower()}{reason[1:]}", line)


def _after_last_comma(error: json.JSONDecodeError) -> bool:
    """Whether it is at a trailing comma. Python blames the bracket before 3.13, and then the comma."""
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    return bool(re.match(r",\s*[\]}]", before[-1:] + after)) or "trailing comma" in error.msg


def _vetted(value: Value, text: str, line: int) -> Value:
    """Refuses what Python reads and Clinker does not."""
    if not is_unicode(text):
        raise NotUtf8(line)
    if len(text) > 2 * MAX_DEPTH and text.count("[") + text.count("{") > MAX_DEPTH:
        level = [value]
        for _ in range(MAX_DEPTH):
            groups = (item.values() if type(item) is dict else item for item in level)
            level = [item for group in groups for item in group if type(item) in (list, dict)]
        if level:
            raise RecursionError
    if "\\u" in text and not is_unicode(json.dumps(value, ensure_ascii=False)):
        raise ValueError("an escape is half of a surrogate pair")
    return value


def _depth(text: str) -> int:
    """How many brackets are open at the end of a text that is the beginning of a value."""
    outside_strings = "".join(text.replace("\\\\", "").replace('\\"', "").split('"')[::2])
    return sum(map(outside_strings.count, "[{")) - sum(map(outside_strings.count, "]}"))


def lines(text: TextIO) -> Iterator[tuple[int, Value]]:
    for line, content in enumerate(text, 1):
        if content := content.strip(WHITESPACE):
            yield line, parse(content, line)


class Scanner:
    """Walks a document, holding no more of it than the value at hand."""

    def __init__(self, text: TextIO) -> None:
        self._text = text
        self._buffer = ""
        self._at = 0
        self.line = 1

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        while True:
            self._skip_held(_SPACE)
            if self._at < len(self._buffer) or not self._read_more():
                return self._buffer[self._at : self._at + 1]

    def enter(self, key: str) -> None:
        """Moves to the value of `key` in the object that comes next."""
        self._expect("{", f"an object that holds `{key}`, as `record_path` says")
        while (mark := self.peek()) != "}":
            if mark == ",":
                self._expect(",")
                continue
            if mark != '"':
                self._expect('"', "a key")
            name = self._value()
            self._expect(":")
            if name == key:
                return
            self._skip_value()
        raise DataError(f"there is no key `{key}`, which `record_path` names", self.line)

    def elements(self, *, to_the_end: bool) -> Iterator[tuple[int, Value]]:
        """Those of the array that comes next."""
        if not self.peek():
            return
        self._expect("[", "an array of records")
        more = self.peek() != "]"
        while more:
            self.peek()
            yield self.line, self._value()
            if more := self.peek() == ",":
                self._at += 1
                line = self.line
                if self.peek() == "]":
                    raise _broken(ValueError(_TRAILING_COMMA), line)
        self._expect("]", "`,` or `]`")
        if to_the_end and self.peek():
            raise DataError("this is not valid JSON: text follows the array", self.line)

    def values_at(self, paths: Collection[KeyPath], depth: int = 0) -> Iterator[tuple[KeyPath, int, Value]]:
        """What lies at each path in the value that comes next, with its line. It looks into none of those."""
        mark = self.peek()
        if ending := [path for path in paths if len(path) == depth]:
            line, value = self.line, self._value()
            yield from ((path, line, value) for path in ending)
        elif paths and mark in _CLOSING:
            for key in self._keys(mark):
                step = parse_int if mark == "[" else str
                yield from self.values_at([path for path in paths if step(path[depth]) == key], depth + 1)
        else:
            self._skip_value()

    def _keys(self, mark: str) -> Iterator[str | int]:
        """Moves to each value of an object or an array in turn, which the caller must pass."""
        self._expect(mark)
        count = 0
        while self.peek() != _CLOSING[mark]:
            if count:
                self._expect(",", f"`,` or `{_CLOSING[mark]}`")
            if mark == "[":
                yield count
            else:
                if self.peek() != '"':
                    self._expect('"', "a key")
                name = self._value()
                self._expect(":")
                yield name
            count += 1
        self._expect(_CLOSING[mark])

    def _value(self) -> Value:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._at)
                if end + _MARGIN < len(self._buffer) or not self._read_more():
                    _vetted(value, self._buffer[self._at : end], self.line)
                    self._advance(end)
                    return value
            except json.JSONDecodeError as error:
                # Since 3.14 Python follows very deep nesting, and would ask for the whole file.
                if _depth(self._buffer[self._at : error.pos]) > MAX_DEPTH:
                    raise _broken(RecursionError(), self.line) from None
                cut_short = error.pos + _MARGIN >= len(self._buffer) or error.msg.startswith("Unterminated")
                if not (cut_short and self._read_more()):
                    self._advance(error.pos)
                    raise _broken(error, self.line) from None
            except (ValueError, RecursionError) as error:
                raise _broken(error, self.line) from None

    def _skip_value(self) -> None:
        """Holds none of it, however large. As in Clinker, only its brackets and quotes need be in order."""
        awaited: list[str] = []
        tried = None
        while True:
            mark = self.peek()
            if mark == '"':
                self._at += 1
                self._skip(_IN_STRING)
                self._expect('"')
            elif mark in _CLOSING:
                self._at += 1
                awaited.append(_CLOSING[mark])
                if len(awaited) > MAX_DEPTH:
                    raise _broken(RecursionError(), self.line)
            elif not awaited:
                self._at += len(mark)
                self._skip(_IN_WORD)
            elif mark in ("]", "}", ""):
                self._expect(awaited.pop())
            if not awaited:
                return
            if tried is not self._buffer:
                tried = self._buffer
                self._skip_block(awaited)
            self._skip_held(_NO_MARK)

    def _skip_block(self, awaited: list[str]) -> None:
        """A short cut through all that is held, unless the value ends or breaks in it."""
        held = self._buffer[self._at :].replace("\\\\", "__").replace('\\"', "__")
        parts = held.split('"')
        brackets = "".join(parts[::2]).encode(errors="replace").translate(None, _NOT_BRACKETS).decode()
        for _ in range(3):
            brackets = brackets.replace("[]", "").replace("{}", "")
        left = awaited.copy()
        for bracket in brackets:
            if bracket in _CLOSING:
                left.append(_CLOSING[bracket])
            elif left.pop() != bracket or not left:
                return
        awaited[:] = left
        ends_in_a_string = len(parts) % 2 == 0
        self._advance(self._at + (held.rindex('"') if ends_in_a_string else len(held)))

    def _skip(self, pattern: re.Pattern[str]) -> None:
        self._skip_held(pattern)
        # One character is left over where a block ends within an escape.
        while len(self._buffer) - self._at <= 1 and self._read_more():
            self._skip_held(pattern)

    def _skip_held(self, pattern: re.Pattern[str]) -> None:
        if found := pattern.match(self._buffer, self._at):
            self._advance(found.end())

    def _expect(self, mark: str, wanted: str | None = None) -> None:
        if (found := self.peek()) != mark:
            met = f"`{visible(found)}`" if found else "the end of the file"
            raise DataError(f"expected {wanted or f'`{mark}`'}, but found {met}", self.line)
        self._at += 1

    def _advance(self, to: int) -> None:
        self.line += self._buffer.count("\n", self._at, to)
        self._at = to

    def _read_more(self) -> bool:
        """At least doubles what is held, so that a large value is not parsed again and again."""
        if more := self._text.read(max(BLOCK, len(self._buffer) - self._at)):
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)
