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
from clinker_lsp.ide.completion.new_file import is_blank, whole_pipeline
from clinker_lsp.ide.completion.suggestion import Category, Completions, Suggestion, literal
from clinker_lsp.ide.completion.toml import complete_toml
from clinker_lsp.ide.completion.values import complete_value
from clinker_lsp.ide.cursor import DASH, Cursor, word_after, word_before

_MOST_SUGGESTIONS = 200


def complete(analysis: Analysis, offset: int) -> Completions:
    if analysis.kind == "workspace":
        return complete_toml(analysis, offset)
    cursor = _with_dash_if_wanted(Cursor(analysis, offset))
    typed, found = _suggestions(cursor)
    if is_blank(analysis.source) and cursor.is_alone and cursor.line[0] == typed:
        found = (whole_pipeline(analysis.source), *found)
    before, after = cursor.line
    # A word that the line does not end with is written with escapes, or over several lines.
    if not (before.endswith(typed) and _has_room(cursor)):
        return Completions(Span(offset, offset))
    if cursor.prefix:
        found = (
            one.replace(snippet=DASH + (one.snippet or literal(one.label)).replace("\n", "\n  "))
            for one in found
        )
    in_cxl = _in_cxl(cursor)
    word = "$" + word_after(after[1:]) if in_cxl and not typed and after[:1] == "$" else word_after(after)
    span, rest = Span(offset - len(typed), offset + len(word)), after[len(word) :]
    if in_cxl:
        fresh = (one for one in found if not re.match(rf"\s+{re.escape(one.label)}\b", rest))
        found = (_fitted_in_cxl(one, rest, cursor) for one in fresh)
    elif cursor.expected:
        rest = _rest_of_scalar(cursor, rest)
        found = (_fitted_in_scalar(one, rest, is_typed=bool(typed or word)) for one in found)
    suggestions = tuple(found)
    if len(suggestions) <= _MOST_SUGGESTIONS:
        return Completions(span, suggestions)
    matching = (one for one in suggestions if typed.casefold() in one.label.casefold())
    return Completions(span, tuple(islice(matching, _MOST_SUGGESTIONS)), partial=True)


def _has_room(cursor: Cursor) -> bool:
    """Whether YAML lets a word stand at the cursor."""
    (before, after), expected, document = cursor.line, cursor.expected, cursor.typed.document
    if document is None or expected is None:
        return True
    if expected.scalar.chunk.repaired and not document.place(cursor.typed_offset).chunk.repaired:
        return False
    lead, rest = before.removesuffix(word_before(before)), after.removeprefix(word_after(after))
    is_in_margin = not before.strip(" -") and re.match(r"\s+[^\s#]", after)
    if is_in_margin or (lead.strip(" ") == "-" and lead[-1] == "-"):
        return False
    assert cursor.document
    scalar = cursor.document.span(expected.scalar.place)
    is_closed = len(expected.scalar.place.text) > 1 and not expected.scalar.chunk.repaired
    if expected.scalar.style in ("'", '"') and (
        cursor.offset == scalar.start or (is_closed and cursor.offset == scalar.end)
    ):
        return False
    if expected.is_key:
        follows_value = lead.rstrip().endswith(("]", "}", ":"))
        return not follows_value and bool(re.match(r"""[\w.-]*["']?(\s+#|\s*([:,}\]]|$))""", rest))
    return not (before.endswith(":") and not expected.scalar.style)


def _fitted_in_cxl(suggestion: Suggestion, rest: str, cursor: Cursor) -> Suggestion:
    """Leaves out what already stands after the word. `rest` is the line from there on."""
    label, snippet = suggestion.label, suggestion.snippet
    scalar = cursor.expected and cursor.expected.scalar
    if snippet and suggestion.category is Category.KEYWORD:
        is_continued = re.match(r"""\s*[^\s)\]},#"']""", rest)
        breaks_yaml = scalar and scalar.in_flow and not scalar.style and re.search(r"(?<!\$)\{", snippet)
        snippet = None if is_continued or breaks_yaml else snippet
    elif rest.lstrip().startswith("("):
        snippet = None
    # The second word of `o.id` or `emit each`.
    second = re.match(r"\.\w+(?![\w(])" if "." in label else r" each\b" if " " in label else "", rest)
    return suggestion.replace(snippet=snippet, overhang=second.end() if second else 0)


def _fitted_in_scalar(suggestion: Suggestion, rest: str, *, is_typed: bool) -> Suggestion:
    """A scalar replaces all of the old one, whose `rest` follows the word. A folder replaces only one."""
    if suggestion.category is Category.FOLDER and ("/" in rest or not is_typed):
        return suggestion.replace(overhang=rest.find("/") + 1)
    return suggestion.replace(overhang=len(rest))


def _rest_of_scalar(cursor: Cursor, rest: str) -> str:
    """The part of `rest`, the line after the word, that belongs to the scalar at the cursor."""
    assert cursor.expected and cursor.document
    scalar = cursor.expected.scalar
    own = scalar.text[scalar.offset(cursor.document.place(cursor.offset)) :]
    own = own.removeprefix(word_after(own))
    return own if rest.startswith(own) else ""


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
