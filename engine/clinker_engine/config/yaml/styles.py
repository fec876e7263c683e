"""YAML's five scalar styles: maps a scalar's text to where it is written, and quotes new text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Literal, NamedTuple

from clinker_engine.config.yaml.values import untyped
from clinker_engine.diagnostics.diagnostic import Edit
from clinker_engine.text.source import Span

Style = Literal["", "'", '"', "|", ">"]

_ESCAPES = dict(zip('0abt\tnvfre "/\\N_LP', '\0\a\b\t\t\n\v\f\r\x1b "/\\\x85\xa0\u2028\u2029', strict=True))
_BREAK = r"(?:\r\n?|\n)"
_FOLD = rf"(?<![ \t])[ \t]*(?:{_BREAK}[ \t]*)+|(?:{_BREAK}[ \t]*)+"
_ESCAPE = (
    r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\x\w\w|\\u\w{4}|\\U\w{8}"
    rf"|\\(?:{_BREAK}[ \t]*)+|\\."
)
# What is not written as itself, in each style but the blocks.
_SPECIAL = {"": _FOLD, "'": f"''|{_FOLD}", '"': f"{_ESCAPE}|{_FOLD}"}
_UNPRINTABLE = "[\0-\x1f\x7f-\x9f\u2028\u2029\ufeff]"
_NOT_PLAIN = r"""\A(?:[\s,\[\]{}#&*!|>'"%@`]|[-?:](?:\s|\Z))|:(?:\s|\Z)|\s#|\s\Z"""


class TextRun(NamedTuple):
    """Some of a scalar's text, and where it is written. An escape or a fold is a run of its own."""

    text: str
    start: int
    end: int


class ScalarSpelling(NamedTuple):
    style: Style
    runs: list[TextRun]
    # Where each run begins in the scalar's text.
    offsets: list[int]
    # The indentation of a block scalar's lines.
    indent: int

    def written(self, span: Span) -> Span:
        start = self._written(span.start, bisect_right(self.offsets, span.start) - 1, closing=False)
        if span.end <= span.start:
            return Span(start, start)
        return Span(start, self._written(span.end, bisect_left(self.offsets, span.end) - 1, closing=True))

    def offset(self, written: int) -> int:
        index = max(bisect_right(self.runs, written, key=lambda run: run.start) - 1, 0)
        text, start, end = self.runs[index]
        if written >= end:
            return self.offsets[index] + len(text)
        return self.offsets[index] + (max(written - start, 0) if len(text) == end - start else 0)

    def _written(self, offset: int, index: int, closing: bool) -> int:
        text, start, end = self.runs[max(index, 0)]
        inside = offset - self.offsets[max(index, 0)]
        if inside >= len(text):
            return end
        if len(text) == end - start:
            return start + inside
        return end if closing else start


def spelling(source: str, start: int, end: int, style: Style, text: str) -> ScalarSpelling:
    """How the scalar at `source[start:end]` is written. `text` is its parsed value."""
    indent = 0
    if style in _SPECIAL:
        inner = start + len(style)
        runs = list(_flow_runs(source, inner, max(end - len(style), inner), style))
    else:
        runs, indent = _block_runs(source, start, end, text)
    runs = [run for run in runs if run.text] or runs[-1:]
    offsets = list(accumulate((len(run.text) for run in runs[:-1]), initial=0))
    return ScalarSpelling(style, runs, offsets, indent)


def decoded(source: str, start: int, end: int, style: Style, text: str) -> str:
    """The scalar's true text, where the parser read `text` from a copy with some characters masked."""
    return "".join(run.text for run in spelling(source, start, end, style, text).runs)


def _flow_runs(source: str, start: int, end: int, style: Style) -> Iterator[TextRun]:
    for found in re.compile(_SPECIAL[style]).finditer(source, start, end):
        yield TextRun(source[start : found.start()], start, found.start())
        yield TextRun(_meaning(found[0]), *found.span())
        start = found.end()
    yield TextRun(source[start:end], start, end)


def _meaning(special: str) -> str:
    if special == "''":
        return "'"
    if breaks := len(re.findall(_BREAK, special)):
        return "\n" * (breaks - 1) or ("" if special[0] == "\\" else " ")
    if special[1] not in "xuU":
        return _ESCAPES.get(special[1], special)
    try:
        units = "".join(chr(int(digits[1:], 16)) for digits in special.split("\\")[1:])
    except (ValueError, OverflowError):
        return special
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _block_runs(source: str, start: int, end: int, text: str) -> tuple[list[TextRun], int]:
    """The runs of a block scalar, and its indentation. Its lines appear in `text` in the same order."""
    runs: list[TextRun] = []
    done, indent, last = 0, 0, end
    lines = re.compile(r"(?<=[\r\n])( *)([^ \r\n][^\r\n]*)").finditer(source, start, end)
    for line in lines:
        gap = re.compile(r"[ \n]*").match(text, done)
        assert gap
        between = gap[0]
        # Spaces after a line break, or at the very start, are indentation that the text keeps.
        kept = len(between) - between.rfind("\n") - 1 if "\n" in between or not runs else 0
        first = line.start(2) - min(kept, len(line[1]))
        indent = indent or first - line.start()
        runs.append(
            TextRun(between[: len(between) - (line.start(2) - first)], last if runs else first, first)
        )
        runs.append(TextRun(source[first : line.end()], first, line.end()))
        done, last = gap.end() + len(line[2]), line.end()
    # The final line break maps to an empty span, so that no edit can remove it.
    runs.append(TextRun(text[done:], last, last))
    return runs, indent


def fits(result: str, old: ScalarSpelling, changes: Iterable[Edit[Span]], in_flow: bool) -> bool:
    """Whether making the changes where they are, in the scalar's own style, gives `result`."""
    added = "".join(change.text for change in changes)
    if old.style == "|" or (old.style == ">" and "\n" not in added):
        # The first line sets the indentation, and the last line break is not written inside the scalar.
        written = old.offsets[-1] + (len(old.runs[-1].text) if old.runs[-1].start < old.runs[-1].end else 0)
        inside = all(change.at.start <= written for change in changes)
        return old.indent > 0 and inside and not result.lstrip("\n").startswith(" ")
    if old.style == '"':
        return True
    if old.style == "'":
        return not re.search(_UNPRINTABLE, added)
    was_text = isinstance(untyped("".join(run.text for run in old.runs)), str)
    return not old.style and _is_plain(result, in_flow) and (not was_text or untyped(result) == result)


def escaped(text: str, old: ScalarSpelling) -> str:
    """Escapes `text` for insertion into a scalar of the style `old`."""
    if old.style == '"':
        return _double_quoted(text)[1:-1]
    if old.style == "'":
        return text.replace("'", "''")
    return text.replace("\n", "\n" + " " * old.indent)


def quoted(text: str) -> str:
    """`text` in the kind of quotes that needs the fewest escapes."""
    if '"' in text and "'" not in text and not re.search(_UNPRINTABLE, text):
        return f"'{text}'"
    return _double_quoted(text)


def written(text: str) -> str:
    """`text` as a scalar that is a string wherever it stands: bare if it can be."""
    text = re.sub(r"\$(?=[${])", "$$", text)
    return text if _is_plain(text, in_flow=True) and untyped(text) == text else quoted(text)


def _is_plain(text: str, in_flow: bool) -> bool:
    special = rf"{_NOT_PLAIN}|{_UNPRINTABLE}" + (r"|[,\[\]{}]" if in_flow else "")
    return bool(text) and not re.search(special, text)


def _double_quoted(text: str) -> str:
    text = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("\t", "\\t")
    return '"' + re.sub(_UNPRINTABLE, lambda found: f"\\u{ord(found[0]):04x}", text) + '"'
