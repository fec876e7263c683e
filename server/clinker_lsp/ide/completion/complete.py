"""The entry point of completion: decides whether the cursor is in a key, a value or CXL."""

import re
from collections.abc import Iterable
from itertools import islice

from clinker_engine.analysis.graph import Analysis
from clinker_engine.config.decode.shapes import ListOf, String
from clinker_engine.config.model.base import NameKind
from clinker_engine.text.source import SourceText, Span
from clinker_lsp.ide.completion.cxl import complete_cxl
from clinker_lsp.ide.completion.expected import ExpectedValue
from clinker_lsp.ide.completion.keys import complete_key
from clinker_lsp.ide.completion.suggestion import Completions, Suggestion, literal
from clinker_lsp.ide.completion.toml import complete_toml
from clinker_lsp.ide.completion.values import complete_value
from clinker_lsp.ide.cursor import DASH, Cursor, word_after, word_before

_MOST_SUGGESTIONS = 200


def complete(analysis: Analysis, offset: int) -> Completions:
    if analysis.kind == "workspace":
        return complete_toml(analysis, offset)
    cursor = _with_dash_if_wanted(Cursor(analysis, offset))
    typed, found = _suggestions(cursor)
    before, after = cursor.line
    if not before.endswith(typed):
        # The word is written with escapes, or over several lines.
        return Completions(Span(offset, offset))
    if cursor.prefix:
        found = (
            one.replace(snippet=DASH + (one.snippet or literal(one.label)).replace("\n", "\n  "))
            for one in found
        )
    is_whole_scalar = cursor.expected is not None and not _in_cxl(cursor)
    span = Span(offset - len(typed), offset + len(word_after(after)) * bool(typed or is_whole_scalar))
    suggestions = tuple(found)
    if len(suggestions) <= _MOST_SUGGESTIONS:
        return Completions(span, suggestions)
    matching = (one for one in suggestions if typed.casefold() in one.label.casefold())
    return Completions(span, tuple(islice(matching, _MOST_SUGGESTIONS)), partial=True)


def is_begun(source: SourceText) -> bool:
    """Whether a file is too short to recognise as Clinker's: at most a pipeline's name, and one word."""
    if source.path and source.path.suffix == ".toml":
        return False
    text = re.sub(r"(?m)^\s*#.*", "", source.text[:2000])
    return bool(re.fullmatch(r"\s*+(pipeline:\s*+\{?\s*+name:.*+\s*+)?\w*+\s*", text))


def _suggestions(cursor: Cursor) -> tuple[str, Iterable[Suggestion]]:
    """The part of the word that is typed, and the suggestions for it."""
    if _in_cxl(cursor):
        fragment = cursor.fragment
        if fragment and fragment.checked:
            return complete_cxl(fragment, fragment.checked, fragment.offset(cursor.offset))
    elif cursor.expected and cursor.expected.is_key:
        return _key(cursor, cursor.expected)
    elif cursor.expected:
        return complete_value(cursor, cursor.expected)
    return "", ()


def _key(cursor: Cursor, expected: ExpectedValue) -> tuple[str, Iterable[Suggestion]]:
    """Of a key such as `CALL.PARAMETER`, only the part after the dot is completed."""
    typed, found = word_before(cursor.line[0]), complete_key(cursor, expected)
    if first := re.search(r"[\w-]+\.$", cursor.line[0].removesuffix(typed)):
        fitting = (one for one in found if one.label.startswith(first[0]))
        return typed, (one.replace(label=one.label.removeprefix(first[0]), snippet=None) for one in fitting)
    return typed, found


def _in_cxl(cursor: Cursor) -> bool:
    if cursor.document is None:
        return True
    expected = cursor.expected
    holds_cxl = expected and any(
        isinstance(shape, String) and shape.role is NameKind.CXL for shape in expected.shapes
    )
    return bool(holds_cxl) and not re.search(r": +[|>][-+\d]*\s*(#.*)?$", cursor.line[0])


def _with_dash_if_wanted(cursor: Cursor) -> Cursor:
    """Adds a dash before the word if only a new list item can stand on this line."""
    before = cursor.line[0]
    if cursor.typed.document is None or not cursor.is_alone or "-" in before:
        return cursor
    dashed = cursor.replace(prefix=DASH)
    if _follows_item(cursor.typed.source, cursor.typed_offset, len(before) - len(before.lstrip())):
        return dashed
    expected = cursor.expected
    wants_list = expected and expected.is_first_word and isinstance(next(iter(expected.shapes), None), ListOf)
    return dashed if wants_list else cursor


def _follows_item(source: SourceText, offset: int, indent: int) -> bool:
    """Whether the lines above at this indentation are all items of a list."""
    found = False
    for line in reversed(source.text[:offset].split("\n")[:-1]):
        text = line.lstrip()
        if text[:1] not in ("", "#") and (depth := len(line) - len(text)) <= indent:
            if depth < indent or not text.startswith(DASH):
                return found and depth < indent
            found = True
    return False
