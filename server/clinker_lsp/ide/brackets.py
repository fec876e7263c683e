"""Finds the brackets that are still open at the end of half-typed CXL."""

from collections.abc import Sequence
from typing import NamedTuple

from clinker_engine.cxl.parser.lexer import Token

_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Bracket(NamedTuple):
    # The index of its token.
    position: int
    closer: str
    commas: int = 0


def open_brackets(tokens: Sequence[Token]) -> list[Bracket]:
    """The brackets that `tokens` leave open, outermost first."""
    found: list[Bracket] = []
    for position, token in enumerate(tokens):
        if token.type in _CLOSERS:
            found.append(Bracket(position, _CLOSERS[token.type]))
        elif found and token.type == found[-1].closer:
            found.pop()
        elif found and token.type == ",":
            found[-1] = found[-1]._replace(commas=found[-1].commas + 1)
        elif token.type == "NEWLINE":
            # Parentheses do not carry an expression on to the next line.
            while found and found[-1].closer == ")":
                found.pop()
    return found
