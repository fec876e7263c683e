"""`split_values`: one cell that holds several values."""

import re

from clinker_engine.values.values import Value


def split_text(text: str, delimiter: str, escape: str = "") -> list[str]:
    """The values in a cell. With an escape, only the first character of it and the delimiter counts."""
    if not delimiter:
        return ["", *text, ""]
    if not escape:
        return text.split(delimiter)
    parts = [""]
    for escaped, plain in re.findall(rf"(?s){re.escape(escape[0])}(.)|(.)", text):
        if plain == delimiter[0] != escape[0]:
            parts.append("")
        else:
            parts[-1] += escaped or plain
    return parts


def split_value(value: Value, delimiter: str) -> list[Value]:
    """Splits a string, or each string of an array. Other values stay whole."""
    items = value if type(value) is list else [value]
    return [part for item in items for part in (split_text(item, delimiter) if type(item) is str else [item])]
