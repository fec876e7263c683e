"""The tags and text of an XML file.

Clinker's reader is more lenient than a conforming parser, and keeps line ends and attribute values as they
are written. It knows only the five predefined entities, so nothing is ever expanded or fetched.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import TextIO

from clinker_engine.formats.errors import DataError, NotUtf8
from clinker_engine.formats.text import BLOCK, is_unicode
from clinker_engine.text.wording import shortened, visible

SPACE = " \t\r\n"

_QUOTED = r""""[^"]*+"|'[^']*+'"""
_TOKEN = re.compile(
    rf"""([^<]*+)<(?:
        /([^>]*+)
      | (?![!?/])((?:[^>"']++|{_QUOTED})*+)
      | !\[CDATA\[(.*?)\]\]
      | !--.*?-- | \?.*?\?
      | !(?i:DOCTYPE)(?:[^>\["']++|{_QUOTED})*+(?:\[(?:<!--.*?-->|[^\]"']|{_QUOTED})*+\][^>]*+)?
    )>""",
    re.VERBOSE | re.DOTALL,
)
_NAME = re.compile(f"[^{SPACE}]*")
_ATTRIBUTE = re.compile(rf"[{SPACE}]*+(?:([^={SPACE}]++)[{SPACE}]*+=[{SPACE}]*+({_QUOTED})|(.))", re.DOTALL)
_REFERENCE = re.compile(r"&([^;&]*)(;?)")
_ENTITIES = {"lt": "<", "gt": ">", "amp": "&", "apos": "'", "quot": '"'}


class Markup(Enum):
    START = auto()
    END = auto()
    # `<a/>`
    EMPTY = auto()
    CDATA = auto()
    # A comment, a declaration or a processing instruction.
    OTHER = auto()


# The raw text before some markup, its kind, its name, its raw attributes or CDATA, and its line.
XmlToken = tuple[str, Markup, str, str, int]


def tokens(text: TextIO) -> Iterator[XmlToken]:
    buffer, at, line = "", 0, 1
    open_names: list[str] = []
    while True:
        if not (found := _TOKEN.match(buffer, at)):
            if more := text.read(max(BLOCK, len(buffer) - at)):
                buffer, at = buffer[at:] + more, 0
                continue
            if "<" in buffer[at:]:
                raise _broken("a tag is never finished", line + buffer.count("\n", at, buffer.index("<", at)))
            if open_names:
                raise _broken(f"the file ends before `<{_shown(open_names[-1])}>` is closed", line)
            return
        before, end, start, cdata = found.groups()
        tag_line = line + before.count("\n")
        if "&" in before and not all(close for _, close in _REFERENCE.findall(before)):
            raise _broken(
                "a bare `&` must be written `&amp;`", line + before.count("\n", 0, before.index("&"))
            )
        if end is not None:
            name = end.rstrip(SPACE)
            if not open_names or open_names.pop() != name:
                raise _broken(f"`</{_shown(name)}>` does not close the element that is open", tag_line)
            yield before, Markup.END, name, "", tag_line
        elif start is not None:
            content = start.removesuffix("/")
            name = content if content.isalnum() else _NAME.findall(content)[0]
            if content == start:
                open_names.append(name)
            kind = Markup.START if content == start else Markup.EMPTY
            yield before, kind, _lossy(name), content[len(name) :], tag_line
        else:
            yield before, Markup.OTHER if cdata is None else Markup.CDATA, "", _lossy(cdata or ""), tag_line
        line += buffer.count("\n", at, found.end())
        at = found.end()


def attributes(raw: str, line: int) -> dict[str, str]:
    found: dict[str, str] = {}
    for name, quoted, stray in _ATTRIBUTE.findall(raw) if raw else ():
        if stray or name in found:
            raise _broken("an attribute is repeated, or its value has no quotes", line)
        found[_lossy(name)] = unescaped(quoted[1:-1], line)
    return found


def unescaped(raw: str, line: int) -> str:
    def resolve(reference: re.Match[str]) -> str:
        name, close = reference.groups()
        if close and name in _ENTITIES:
            return _ENTITIES[name]
        if close and (digits := re.fullmatch(r"#(?:x0*([0-9a-fA-F]{1,6})|0*([0-9]{1,7}))", name)):
            code = int(digits[1], 16) if digits[1] else int(digits[2])
            if 0 < code <= 0x10FFFF and is_unicode(chr(code)):
                return chr(code)
        raise _broken(f"`{_shown(reference[0])}` is not a character or a predefined entity", line)

    if not is_unicode(raw):
        raise NotUtf8(line)
    return _REFERENCE.sub(resolve, raw) if "&" in raw else raw


def _lossy(text: str) -> str:
    return text if text.isascii() else text.encode(errors="surrogateescape").decode(errors="replace")


def _shown(text: str) -> str:
    return visible(shortened(text, 40))


def _broken(reason: str, line: int) -> DataError:
    return DataError(f"this is not well-formed XML: {reason}", line)
