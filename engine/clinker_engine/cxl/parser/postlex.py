"""Prepares tokens for the parser: sets each one's type from its neighbours, and merges line ends."""

from collections.abc import Container
from itertools import pairwise

from clinker_engine.cxl.parser.lexer import Token
from clinker_engine.cxl.parser.literals import date_value
from clinker_engine.cxl.syntax import AGGREGATE_NAMES, KEYWORDS, Word
from clinker_engine.text.source import Span
from clinker_engine.values.values import parse_int

END = "$END"
STATEMENT_KEYWORDS = frozenset({"use", "let", "emit", "filter", "distinct", "trace", "fn"})
_LEVELS = frozenset({"debug", "info", "warn", "error"})
_MEMBER_KEYWORDS = KEYWORDS - {"for", "in"}
_BEFORE_A_PLAIN_NAME = frozenset({".", "$", "use", "as", "by", "fn", "let", "emit", "EACH"})
_KEYWORDS_IN_ANY_CASE = frozenset({"and", "or", "not", "if", "then", "else"})
_ENDS_A_VALUE = frozenset({"NAME", "STRING", "it", "null", "INT", "FLOAT", ")", "]", "}"})


def in_context(raw: list[Token], length: int, names: Container[str]) -> tuple[list[Token], list[Word]]:
    """The parser's tokens, and the words guessed to be functions or keywords: never those in `names`."""
    end = Span(length, length)
    code = [token for token in raw if token.type != "COMMENT"]
    code += Token("NEWLINE", "", end), Token(END, "", end)
    ready = [Token("NEWLINE", "", Span(0, 0))]
    guesses = []
    for token, after in pairwise(code):
        kind = token.type
        if kind == "NEWLINE" == ready[-1].type:
            continue
        if kind == "NAME":
            kind = _kind_of_name(token.text, ready, after)
            plain = kind == "NAME" and ready[-1].type not in _BEFORE_A_PLAIN_NAME
            if plain and token.text not in names and (guess := _guess(token.text, ready[-1], after)):
                kind = guess
                guesses.append(Word(token.span, token.text))
        else:
            kind = _kind_of_other(token, ready)
        ready.append(token if kind == token.type else token._replace(type=kind))
    return [*ready, code[-1]], guesses


def _kind_of_name(name: str, ready: list[Token], after: Token) -> str:
    before = ready[-1].type
    if before == "$":
        # `emit $source.x` is an ordinary target.
        return name.upper() if name in ("source", "doc", "window") and ready[-2].type != "emit" else "NAME"
    if before == "emit" and name == "each":
        return "EACH"
    if before == "trace" and name in _LEVELS:
        return "LEVEL"
    if name == "outer" and after.type == "{" and before in _ENDS_A_VALUE:
        return "OUTER"
    if name in AGGREGATE_NAMES and after.type == "(" and before not in _BEFORE_A_PLAIN_NAME:
        return "AGGREGATE"
    return "NAME"


def _guess(name: str, before: Token, after: Token) -> str | None:
    lower = name.lower()
    opens_statement = lower in ("emit", "let", "filter") and before.type == "NEWLINE" and after.type == "NAME"
    if opens_statement or (lower in _KEYWORDS_IN_ANY_CASE and after.type not in (":", ".", ",", "NEWLINE")):
        return lower
    return "FUNCTION" if after.type == "(" and lower != "in" else None


def _kind_of_other(token: Token, ready: list[Token]) -> str:
    kind, before = token.type, ready[-1].type
    if before == "." and kind in _MEMBER_KEYWORDS and _is_member(ready):
        return "NAME"
    if kind == "if" and before in ("trace", "LEVEL"):
        return "GUARD"
    if kind == "{" and before == "match":
        return "ARMS"
    if (kind == "INT" and parse_int(token.text) is None) or (kind == "DATE" and not date_value(token.text)):
        return "INVALID"
    return kind


def _is_member(ready: list[Token]) -> bool:
    """Whether the dot follows a value. In the path of a variable or a module, a keyword is not a name."""
    start = len(ready) - 2
    while start > 1 and ready[start - 1].type == "." and ready[start].type == "NAME":
        start -= 2
    if ready[start - 1].type == "$":
        return len(ready) - start > (4 if ready[start].type in ("SOURCE", "DOC") else 2)
    return ready[start - 1].type != "use"
