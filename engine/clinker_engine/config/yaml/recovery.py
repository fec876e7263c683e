"""Error recovery: guesses the cause of a YAML syntax error, with a repair for each guess, likeliest first."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from clinker_engine.config.yaml.composer import LostDash, Unparsable
from clinker_engine.config.yaml.styles import quoted
from clinker_engine.text.source import Span

_LEAD = r"[ \t]*(?:- +)*"
_KEY = r"""(?:[^\s'"#\[\]{},:][^:#]*?|"[^"]*"|'[^']*'):(?:[ \t]+|$)"""
_VALID_ESCAPE = (
    r"""\\(?:[0abt\tnvfre "/\\N_LP]|x[0-9a-fA-F]{2}|u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|U000\w{5}|$)"""
)
# In a flow collection: a string, a quote that opens none, a comment, a bracket.
_FLOW_TOKEN = r"""(?<![^\s\[{,:])(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\n]|'')*'|["'])|(?<!\S)#.*|[\[\]{}]"""
_CLOSERS = {"[": "]", "{": "}"}


class Repair(NamedTuple):
    at: Span
    message: str
    changes: tuple[tuple[Span, str], ...]
    # The title of the quick fix. None if the changes only let parsing go on, and are not offered.
    title: str | None = None
    # Whether the repaired text may still not be what the author means.
    uncertain: bool = True


class _Line(NamedTuple):
    start: int
    # Without white space at the end.
    text: str

    @property
    def indent(self) -> int:
        return len(self.text) - len(self.text.lstrip(" \t"))

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def content(self) -> Span:
        return Span(self.start + self.indent, self.end)

    @property
    def value_start(self) -> int:
        """Within the line: after any dashes, key and anchor."""
        found = re.match(rf"{_LEAD}(?:{_KEY})?(?:&\S+ +)?", self.text)
        return found.end() if found else 0

    def span(self, found: re.Match[str], group: int = 0) -> Span:
        return Span(*found.span(group)).shifted(self.start)


def repairs(text: str, error: Unparsable) -> Iterator[Repair]:
    above = list(_lines_up(text, error.at, 40))
    if not above:
        return
    here, before = above[0], above[1:2]
    if isinstance(error, LostDash) and here.indent >= 2:
        message = "these keys repeat those above; if a new item starts here, it needs its `- `"
        dash = Span(here.content.start - 2, here.content.start)
        yield Repair(here.content, message, ((dash, "- "),), "Add the dash", uncertain=False)
    yield from _bad_white_space(text, here, error.at)
    began = list(_lines_up(text, error.since, 1))
    for line in dict.fromkeys([*began, here, *before]):
        yield from _no_break_space(line)
    suspects = list(dict.fromkeys([*(line for line in began if line in above[:2]), here, *before]))
    for line in dict.fromkeys([*began, *suspects]):
        yield from _bad_escapes(line)
        yield from _open_quote(line)
    yield from _in_brackets(text, error, above)
    for line in suspects:
        yield from _unindented_block(text, line)
        yield from _key_without_colon(line)
        yield from _dash_without_space(line)
    for line in above:
        if re.fullmatch(rf"{_LEAD}\w+[ =]+[|>][-+]?", line.text):
            yield from _key_without_colon(line)
    yield from _unquoted(here, error.at)
    yield from _misaligned(text, above)
    for line in dict.fromkeys([*suspects, *began]):
        yield from _extra_punctuation(line)
    for line in dict.fromkeys([*suspects, *began]):
        yield Repair(line.content, "this line is not valid YAML here", ((line.content, ""),))


def last_resort(text: str, error: Unparsable) -> Repair:
    """The repair that drops everything from the error's line on."""
    line = next(_lines_up(text, error.at, 1), _Line(0, ""))
    message = "this is not valid YAML, and what follows it cannot be read"
    return Repair(line.content, message, ((Span(line.start, len(text)), ""),))


def _lines_up(text: str, offset: int, most: int) -> Iterator[_Line]:
    """The line at `offset` and those above it, but for blank lines and comments."""
    end = offset + len(re.split(r"[\r\n]", text[offset : offset + 100_000], maxsplit=1)[0])
    while most and end >= 0:
        start = text.rfind("\n", 0, end) + 1
        start = max(start, text.rfind("\r", start, end) + 1)
        line = _Line(start, text[start:end].rstrip(" \t"))
        if line.text and not line.text.lstrip().startswith("#"):
            most -= 1
            yield line
        end = start - 1


def _insertion(offset: int, text: str) -> tuple[tuple[Span, str]]:
    return ((Span(offset, offset), text),)


def _bad_white_space(text: str, line: _Line, at: int) -> Iterator[Repair]:
    """Repairs wrong white space. Tabs and no-break spaces tend to fill a file, so all lines are fixed."""
    if text.startswith("#", at):
        message = "a comment needs a space before its `#`"
        yield Repair(Span(at, at + 1), message, _insertion(at, " "), "Add the space", uncertain=False)
    elif text.startswith(":\t", at - 1):
        message, tab = "a colon must be followed by a space, not a tab", Span(at, at + 1)
        yield Repair(tab, message, ((tab, " "),), "Write a space", uncertain=False)
    elif lead := re.match(" *([\t\xa0])[ \t\xa0]*", line.text):
        name, widths = ("tabs", (2, 4, 8)) if lead[1] == "\t" else ("no-break spaces", (1,))
        leads = list(re.finditer(f"(?m)^ *+{lead[1]}[ {lead[1]}]*+(?=\\S)", text))
        for width in widths:
            changes = tuple((Span(*one.span()), " " * len(one[0].expandtabs(width))) for one in leads)
            message = f"YAML is indented with spaces, never with {name}"
            yield Repair(line.span(lead), message, changes, "Indent with spaces", uncertain=False)


def _no_break_space(line: _Line) -> Iterator[Repair]:
    if found := re.match(rf"{_LEAD}(?:[\w$.-]+:|-)(\xa0+)", line.text):
        at = line.span(found, 1)
        message = "this is a no-break space, which YAML takes for a letter; write a plain space"
        yield Repair(at, message, ((at, " "),), "Write a plain space", uncertain=False)


def _bad_escapes(line: _Line) -> Iterator[Repair]:
    for string in re.finditer(r'(?<![^\s\[{,:])"(?:[^"\\]|\\.)*"', line.text):
        escapes = re.compile(rf"{_VALID_ESCAPE}|(\\.)").finditer(line.text, *string.span())
        if bad := next((found for found in escapes if found[1]), None):
            doubled = re.sub(r'\\[\\"]?', lambda found: found[0].ljust(2, "\\"), string[0])
            message = f"`{bad[0]}` is not a YAML escape; double the backslash, or use single quotes"
            yield Repair(line.span(bad), message, ((line.span(string), doubled),), "Double the backslashes")


def _open_quote(line: _Line) -> Iterator[Repair]:
    start = line.value_start
    if not line.text[start:].startswith(("'", '"', "[", "{")) and "," not in line.text:
        return
    tokens = re.compile(_FLOW_TOKEN).finditer(line.text, start)
    if quote := next((token for token in tokens if token[0] in ("'", '"')), None):
        span = Span(line.start + quote.start(), line.end)
        message = f"this `{quote[0]}` is never closed"
        closing = " " * (quote[0] == '"' and line.text.endswith("\\")) + quote[0]
        still_open = "".join(closer for _, closer in reversed(_unclosed(line.text, start, quote.start())))
        end = len(line.text.rstrip(" ,]}"))
        if quote.start() > start and end > quote.start():
            yield Repair(span, message, _insertion(line.start + end, closing), "Close the quote")
        yield Repair(span, message, _insertion(line.end, closing + still_open), "Close the quote")


def _unclosed(text: str, start: int, end: int) -> list[tuple[int, str]]:
    """Each bracket that is open at `end`, and what closes it."""
    stack: list[tuple[int, str]] = []
    for token in re.compile(_FLOW_TOKEN).finditer(text, start, end):
        if token[0] in _CLOSERS:
            stack.append((token.start(), _CLOSERS[token[0]]))
        elif token[0] in ("]", "}") and stack:
            stack.pop()
    return stack


def _in_brackets(text: str, error: Unparsable, above: list[_Line]) -> Iterator[Repair]:
    here, start = above[0], error.flow_start
    if start is None:
        start = here.start + here.value_start
        if not text.startswith(("[", "{"), start):
            return
    inside = [line for line in above if line.end > start]
    for line in dict.fromkeys([*inside[-1:], *inside[1:4], here]):
        end = line.start + len(re.sub(r"\s+#[^'\"]*$", "", line.text))
        if stack := _unclosed(text, start, end):
            opener = stack[-1][0]
            span = Span(opener, next(_lines_up(text, opener, 1), here).end)
            closers = "".join(closer for _, closer in reversed(stack))
            message = f"this `{text[opener]}` is never closed"
            yield Repair(span, message, _insertion(end, closers), f"Add `{closers}`", uncertain=False)
    seen = text[start : error.at]
    if text.startswith(("]", "}"), error.at) and (stack := _unclosed(text, start, error.at)):
        opener, closer = stack[-1]
        message = f"this `{text[opener]}` is not closed by a `{closer}`"
        for change in (Span(error.at, error.at), Span(error.at, error.at + 1)):
            yield Repair(Span(opener, error.at + 1), message, ((change, closer),), f"Add `{closer}`", False)
    gap = r"\S(\s+)[^\s,:]+\Z" if text.startswith(":", error.at) else r"[^\s,\[{](\s*)\Z"
    if found := re.search(gap, seen[-200:]):
        at = error.at - len(seen[-200:]) + found.start(1)
        word = re.search(r"""[^\s,\[{]*\Z""", text[max(at - 40, 0) : at])
        span = Span(at - len(word[0] if word else ""), min(error.at + 1, len(text)))
        yield Repair(span, "a comma is missing here", _insertion(at, ","), "Add the comma", uncertain=False)
    for value in re.finditer(r"(?<=[:,\[] )[^\s,\[{'\"][^,]*?(?= *(?:,|[\]} ]+$))", here.text):
        if here.span(value).touches(error.at):
            yield _quoting(here.span(value), value[0], "inside `[ ]` or `{ }`, this text needs quotes")


def _unindented_block(text: str, line: _Line) -> Iterator[Repair]:
    header = next(_lines_up(text, line.start - 1, 1), None) if line.start else None
    if header and re.search(r": +[|>][-+]?$", header.text) and line.value_start == line.indent:
        lines = re.compile(rf"(?:[ \t]*+(?!{_KEY}|- )[^\r\n]+(?:\r?\n|\Z))+", re.MULTILINE).match(
            text, line.start
        )
        if lines:
            deeper = " " * (len(header.text) - len(header.text.lstrip(" -")) + 2)
            changes = ((Span(*lines.span()), re.sub(r"(?m)^[ \t]*(?=\S)", deeper, lines[0])),)
            message = "the lines of a block must be indented further than its key"
            yield Repair(line.content, message, changes, "Indent the block", uncertain=False)


def _key_without_colon(line: _Line) -> Iterator[Repair]:
    if found := re.match(rf"{_LEAD}([\w$.-]+):(?=[^\s:])", line.text):
        message = f"a colon needs a space after it: write `{found[1]}: `"
        yield Repair(line.span(found, 1), message, _insertion(line.start + found.end(), " "), "Add the space")
    elif found := re.match(rf"{_LEAD}([\w$][\w$.-]*)( *= *|(?= |$))", line.text):
        message = f"`{found[1]}` needs a colon after it to be a key"
        yield Repair(
            line.span(found, 1), message, ((line.span(found, 2), ": " if found[2] else ":"),), "Add the colon"
        )


def _dash_without_space(line: _Line) -> Iterator[Repair]:
    if found := re.match(r" *(-)[^-\s]", line.text):
        change = _insertion(line.start + found.end(1), " ")
        yield Repair(line.content, "a list's dash needs a space after it", change, "Add the space", False)


def _extra_punctuation(line: _Line) -> Iterator[Repair]:
    """Removes a quote, comma or bracket just before a key, or just after its colon."""
    for found in re.finditer(rf"""^{_LEAD}(["',\[\]{{}}])(?=\w+:)|\w:(["',\[\]{{}}])$""", line.text):
        mark = line.span(found, found.lastindex or 0)
        sign = found[1] or found[2]
        yield Repair(mark, f"this `{sign}` is out of place", ((mark, ""),), f"Remove `{sign}`", False)


def _unquoted(line: _Line, at: int) -> Iterator[Repair]:
    value = line.text[line.value_start :]
    span = Span(line.start + line.value_start, line.end)
    if not value or line.value_start == line.indent or at < span.start:
        return
    if value[0] in "'\"":
        yield _quoting(
            span, value, "a value that starts with a quote must end with it; quote the whole of it"
        )
    elif value[0] in "[]{}*&!|>%@`,?-":
        yield _quoting(span, value, f"YAML gives a leading `{value[0]}` a meaning; put the value in quotes")
    elif re.search(r":(\s|$)", value):
        yield _quoting(
            span, value, "YAML reads this `: ` as ending a key; put the value in quotes, or in a `|` block"
        )


def _quoting(span: Span, value: str, message: str) -> Repair:
    return Repair(span, message, ((span, quoted(value)),), "Put the value in quotes")


def _misaligned(text: str, above: list[_Line]) -> Iterator[Repair]:
    here = above[0]
    columns: dict[int, None] = {}
    shallowest = len(text)
    for line in above[1:]:
        if line.indent <= shallowest:
            columns |= dict.fromkeys([len(line.text) - len(line.text.lstrip(" -")), line.indent])
            shallowest = line.indent
    below = re.compile(r"\s*[\r\n]( *)[^\s#]").match(text, here.end)
    likely = len(below[1]) if below else None
    # A line that lines up with nothing more often belongs with the deeper of its neighbours.
    for column in sorted(columns, key=lambda one: (abs(one - here.indent), one != likely, -one)):
        if column != here.indent or "\t" in here.text[: here.indent]:
            yield _moved(here, column)
    if above[1:]:
        yield _moved(here, above[1].indent + 2)
        for column in (here.indent, here.indent - 2):
            if 0 <= column != above[1].indent:
                yield _moved(above[1], column)


def _moved(line: _Line, column: int) -> Repair:
    indentation = Span(line.start, line.content.start)
    if "\t" in line.text[: line.indent]:
        span, message = Span(line.start, line.end), "YAML is indented with spaces, never with tabs"
    else:
        span, message = line.content, f"this line is not aligned with its neighbours; indent it by {column}"
    return Repair(span, message, ((indentation, " " * column),), f"Indent by {column}", uncertain=False)
