"""Keeps the value of a `${NAME}` out of messages and fixes: it may be a secret, and CI logs are public."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from clinker_engine.config.yaml.interpolation import Values, values_used
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.lazy import LazyModule
from clinker_engine.text.source import SourceText, Span
from clinker_engine.text.wording import visible

if TYPE_CHECKING:
    import json
else:
    json = LazyModule("json")

# A shorter value, such as `1` or `csv`, is as likely to stand in a text by chance.
_DISTINCTIVE = 6
# A part of a value that is quoted alone, as one word of it or its beginning, counts from this length.
_TELLING = 3


def secrets_of(source: SourceText, environment: Mapping[str, str]) -> Values:
    """The variables of a file whose values can be recognised in any text."""
    return tuple(
        pair for pair in values_used(source.text, environment) if len(pair[1].strip()) >= _DISTINCTIVE
    )


def concealed(text: str, values: Values) -> str:
    """`text` with `${NAME}` in place of each value."""
    names = {
        spelt: name
        for name, value in values
        for spelt in (value.strip(), visible(value.strip()), json.dumps(value, ensure_ascii=False)[1:-1])
        if spelt
    }
    patterns = (
        re.escape(value) if len(value) >= _DISTINCTIVE else rf"(?<!\w){re.escape(value)}(?!\w)"
        for value in sorted(names, key=len, reverse=True)
    )
    return re.sub("|".join(patterns), lambda found: f"${{{names[found[0]]}}}", text) if names else text


def conceal(found: Diagnostic[Span], source: SourceText, environment: Mapping[str, str]) -> Diagnostic[Span]:
    """A diagnostic of `source` that quotes no value. A fix that would write one into the file is dropped."""
    first, last = (source.line_span(source.position(offset).line) for offset in found.at)
    near = values_used(source.text[first.start : last.end], environment)
    secrets = secrets_of(source, environment)
    if not (near or secrets):
        return found

    def quotation(quoted: re.Match[str]) -> str:
        # The parser may have cut the value into words, and the message may shorten or respell it.
        part = quoted[1].strip("…\"'")
        if len(part) >= _TELLING and part not in source.text:
            for name, value in (*near, *secrets):
                if _letters(part) and _letters(part) in _letters(visible(value)):
                    return f"`${{{name}}}`"
        return concealed(quoted[0], near) if "${" not in quoted[0] else quoted[0]

    def hidden(text: str) -> str:
        return re.sub(r"`([^`]*)`", quotation, concealed(text, secrets))

    def reworded(one: Diagnostic[Span]) -> Diagnostic[Span]:
        return one.replace(
            message=hidden(one.message),
            related=tuple(note.replace(message=hidden(note.message)) for note in one.related),
            rows=tuple(row._replace(message=hidden(row.message)) for row in one.rows),
            fixes=tuple(
                fix.replace(title=hidden(fix.title))
                for fix in one.fixes
                if not any(_holds(edit.text, value) for edit in fix.edits for _, value in secrets)
            ),
            origin=one.origin and one.origin.replace(diagnostic=reworded(one.origin.diagnostic)),
        )

    return reworded(found)


def _holds(text: str, value: str) -> bool:
    return _letters(value) in _letters(text) if _letters(value) else value in text


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
