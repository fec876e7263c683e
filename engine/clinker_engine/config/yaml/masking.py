"""Makes both of PyYAML's parsers, C and pure Python, accept all the YAML that Clinker accepts.

Both read YAML 1.1, and each refuses some YAML 1.2. So they are given a copy of the text, of the same length,
in which the characters that they would stumble on are masked. `strictness` refuses what this lets through.
"""

import re
from collections.abc import Callable

# The header of a block scalar and its first indentation, then the rest of it; or else any tab.
_TAB = r"(\s[|>][-+0-9]*(?:[ \t]+(?:#.*)?)?\r?\n(?: *\r?\n)*+( +))(.*(?:\n(?:\2.*| *\r?$))*+)|\t"
# In brackets the pure parser ends a plain scalar at any `?`. Only an explicit key keeps its own.
_QUESTION = r"((?:^|[\[{,])[ -]*+\?(?=\s))|\?"
# In brackets a plain scalar may start with these, as in `{delimiter: |}`.
# The character comes first, and what precedes it is tested after it, so that the search can skip to it.
_INDICATOR = (
    r"[|>:](?:(?<=[\[{,].)|(?<=[:,\[{] .))"
    r"(?:(?<=[|>])(?![-+0-9]*+ *+(?:#|\r|$))|(?<=:)(?![\s,\[\]{}]|\Z))"
)
# In brackets a key needs no value, and no space after its colon: `{path:}`.
_BARE_COLON = r"([\[{,]\s*+[^\s,:\[\]{}]++):(?=[,\]}])"
_SURROGATES = r"(\\\\)|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
# PyYAML allows fewer characters in an anchor's name.
_ANCHOR = r"(?<=[\s\[{,][&*])\w[^\s,\[\]{}'\":]*"
# Clinker heeds neither the version nor a directive that it does not know.
_DIRECTIVE = r"\A%(?!TAG)"
# Control characters, and what only YAML 1.1 takes for a line break.
_ODD = "[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff\ud800-\udfff]"


def _without_tabs(found: re.Match[str]) -> str:
    if not found[1]:
        return " "
    return found[1].replace("\t", " ") + re.sub(r"\A\t", "_", found[3])


# Each is tried only where the text holds one of its triggers, which spares compiling most of them.
_MASKS: tuple[tuple[tuple[str, ...], str, str | Callable[[re.Match[str]], str]], ...] = (
    (("\t",), _TAB, _without_tabs),
    (("?",), _QUESTION, lambda found: found[1] or "_"),
    (("[", "{"), _INDICATOR, "_"),
    ((":,", ":]", ":}"), _BARE_COLON, r"\1 "),
    (("\\u",), _SURROGATES, lambda found: found[1] or "_" * len(found[0])),
    (("&",), _ANCHOR, lambda found: re.sub(r"[^A-Za-z0-9-]", "_", found[0])),
    (("%",), _DIRECTIVE, "#"),
)


def masked(text: str) -> str:
    for triggers, pattern, mask in _MASKS:
        for trigger in triggers:
            if trigger in text:
                text = re.sub(f"(?m){pattern}", mask, text)
                break
    is_ordinary = text.replace("\n", "").replace("\r", "").isprintable()
    return text if is_ordinary else re.sub(_ODD, "_", text)
