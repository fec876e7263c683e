"""Markdown in which users' text stays text, and its plain form for clients that cannot render it."""

import re
from collections.abc import Iterable, Sequence

from clinker_engine.text.wording import visible

# Every ASCII mark that can start emphasis, a link, HTML, an entity, a cell, maths or an icon.
_SPECIAL = re.compile(r"[\\`*_\[\]<>&|~$#!@]|:(?=//)|(?<=www)\.")


def escaped(text: str) -> str:
    """Escapes `text` so that it shows literally, on one line."""
    return _SPECIAL.sub(r"\\\g<0>", visible(text))


def code(text: str) -> str:
    """`text` as inline code. In a table, use `escaped`."""
    text = visible(text)
    fence = "`" * (_longest_ticks(text) + 1)
    return f"{fence} {text} {fence}" if "`" in text or not text.strip() else f"`{text}`"


def block(text: str, language: str = "") -> str:
    fence = "`" * max(3, _longest_ticks(text) + 1)
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A Markdown table. Its cells must be escaped already."""
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *rows])


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


_MARKUP = re.compile(
    r"^(`{3,})\w*\n(?P<block>.*?)\n\1$|(?P<code>(`+).+?\4)|\\(?P<escaped>.)|\*\*", re.DOTALL | re.MULTILINE
)


def without_markdown(text: str) -> str:
    """Markdown as plain text. Inline code keeps its backticks, as in our messages."""
    return _MARKUP.sub(lambda found: found["block"] or found["code"] or found["escaped"] or "", text)
