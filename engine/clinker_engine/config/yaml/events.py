"""PyYAML's events, the same from its C parser and its pure one.

Both read YAML 1.1, and each refuses some text that Clinker takes. So they are given a copy, of the same
length, in which the characters that they would stumble on are masked.
"""

import re
from typing import Any

import yaml

LOADER: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

# Control characters, and what only YAML 1.1 takes for a line break.
_ODD = "[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff\ud800-\udfff]"
# In a flow collection the pure parser ends a plain scalar at any `?`. Only an explicit key keeps its own.
_QUESTION = r"((?:^|[\[{,])[ -]*\?(?=\s))|\?"
_SURROGATES = r"(\\\\)|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
# The header of a block scalar and its first indentation, then the rest of it; or else any tab.
_TAB = r"(\s[|>][-+0-9]*(?:[ \t]+(?:#.*)?)?\r?\n(?: *\r?\n)*( +))(.*(?:\n(?:\2.*| *\r?$))*)|\t"
# PyYAML allows fewer characters in an anchor's name.
_ANCHOR = r"(?<=[\s\[{,][&*])\w[^\s,\[\]{}'\":]*"


def masked(text: str) -> str:
    if "\t" in text:
        text = re.sub(_TAB, _without_tabs, text, flags=re.MULTILINE)
    if "?" in text:
        text = re.sub(_QUESTION, lambda found: found[1] or "_", text, flags=re.MULTILINE)
    if "\\u" in text:
        text = re.sub(_SURROGATES, lambda found: found[1] or "_" * len(found[0]), text)
    if "&" in text:
        text = re.sub(_ANCHOR, lambda found: re.sub(r"[^A-Za-z0-9-]", "_", found[0]), text)
    return re.sub(_ODD, "_", text)


def _without_tabs(found: re.Match[str]) -> str:
    if not found[1]:
        return " "
    return found[1].replace("\t", " ") + re.sub(r"\A\t", "_", found[3])
