"""Our Markdown, for clients that show it as it is written."""

import re

_MARKUP = re.compile(
    r"^(`{3,})\w*\n(?P<block>.*?)\n\1$|(?P<code>(`+).+?\4)|\\(?P<escaped>.)|\*\*", re.DOTALL | re.MULTILINE
)


def without_markdown(text: str) -> str:
    """Inline code keeps its backticks, as in our messages."""
    return _MARKUP.sub(lambda found: found["block"] or found["code"] or found["escaped"] or "", text)
