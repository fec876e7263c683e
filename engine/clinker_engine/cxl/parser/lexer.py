"""Splits CXL into tokens. It never fails: text that is not a CXL token becomes `INVALID`."""

import re
from functools import cache
from typing import NamedTuple

from clinker_engine.cxl.parser.tables import LITERALS, PATTERNS
from clinker_engine.text.source import Span

# Other languages' operators, and a date or a word that went wrong, stay whole so that they can be explained.
_FOREIGN = r"&&|\|\||[=!]==|<>|=<|\*\*|//|/\*|->|[-+*/]=|::|:=|\?\.|#[^\r\n]*|[^\x00-\x7f]\w*"
_OPEN_STRING = r"""["'][^\r\n]*"""


class Token(NamedTuple):
    # The text of a keyword or an operator; else NAME, INT, FLOAT, STRING, DATE, COMMENT, NEWLINE,
    # OPEN_STRING or INVALID.
    type: str
    text: str
    span: Span


def tokens(text: str) -> list[Token]:
    """The tokens of `text`, including comments and line ends."""
    found = []
    for match in _scanner().finditer(text):
        kind, spelt = match.lastgroup or "", match[0]
        found.append(Token(spelt if spelt in LITERALS else kind, spelt, Span(*match.span())))
    return found


@cache
def _scanner() -> re.Pattern[str]:
    pairs = (re.escape(text) for text in sorted(LITERALS) if len(text) > 1 and not text.isalpha())
    patterns = PATTERNS | {
        "OPEN_STRING": _OPEN_STRING,
        "INVALID": "|".join([_FOREIGN, *pairs, r"[^ \t]"]),
    }
    either = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in patterns.items())
    return re.compile(either)
