"""Random edits of a file's text, of the kinds that people make."""

import re
from collections import Counter

_WORD = re.compile(r"[A-Za-z_]\w*|\d+")
_WORDS = ["int", "float", "string", "1", "1.5", "nope", "null", "${X}", "$doc.a.b", "a.b", "sink", "route"]
_NODE = re.compile(r"^( *)- .*\n(?:\1 .*\n|\n)*", re.MULTILINE)
_LINES = ["phase: init", "log: [{name: e}]", "distinct", "sort_order: [id]", "# clinker-lsp: ignore[cycle]"]


def edited(text, dice):
    edit = dice.choice([_word, _word, _type, _type, _name, _input, _node, _line, _character, _alias])
    return edit(text, dice) or text + " "


def _replaced(text, pattern, new, dice):
    found = list(re.finditer(pattern, text))
    if found:
        start, end = dice.choice(found).span(found[0].lastindex or 0)
        return text[:start] + new + text[end:]
    return None


def _word(text, dice):
    """A value or a word of CXL becomes another."""
    value = r"\b(?:[A-Za-z_]\w*+|\d++)(?!:)"
    return _replaced(text, value, dice.choice(dice.choice([_WORDS, re.findall(value, text) or _WORDS])), dice)


def _type(text, dice):
    """Of a column or a variable."""
    types = ["int", "float", "string"]
    return _replaced(text, rf"\btype: ({'|'.join(types)})", dice.choice(types), dice)


def _name(text, dice):
    """A node or a column is renamed wherever it is written."""
    counts = Counter(_WORD.findall(text))
    names = [word for word, count in counts.items() if count > 1 and f"{word}:" not in text]
    return names and re.sub(rf"\b{dice.choice(names)}\b", r"\g<0>2", text)


def _input(text, dice):
    names = re.findall(r"\bname: (\w+)", text) or _WORDS
    return _replaced(text, r"\b(?:input|name): ([\w.]+)", dice.choice(names), dice)


def _node(text, dice):
    """A node is deleted, copied or moved."""
    if not (nodes := list(_NODE.finditer(text))):
        return None
    node, at = dice.choice(nodes), dice.choice(nodes).start()
    removal, insertion = (*node.span(), ""), (at, at, node[0])
    for start, end, new in sorted(dice.choice([[removal], [insertion], [removal, insertion]]), reverse=True):
        text = text[:start] + new + text[end:]
    return text


def _line(text, dice):
    lines = text.splitlines(keepends=True) or [""]
    at = dice.randrange(len(lines))
    added = re.match(" *", lines[at])[0] + dice.choice(_LINES) + "\n"
    lines[at] = dice.choice(["", added + lines[at], dice.choice(lines) + lines[at]])
    return "".join(lines)


def _character(text, dice):
    at = dice.randint(0, len(text))
    return text[:at] + dice.choice(["", *' \n-:{}["#.']) + text[at + dice.choice([0, 0, 1, 30]) :]


def _alias(text, dice):
    anchored = _replaced(text, r": ()\w", "&a ", dice)
    return anchored and _replaced(anchored, r": (\w+)\n", "*a", dice)
