"""Regexes for Python's `re`, which is quick but backtracks, and the texts on which that is safe."""

from bisect import bisect_right
from math import comb, prod
from typing import NamedTuple

from clinker_engine.values.regex import tree
from clinker_engine.values.regex.classes import Alphabet

_MOST_TRIES_A_CHARACTER = 500
_MOST_WRITTEN_OUT = 8


def for_python(node: tree.RegexNode, alphabet: Alphabet) -> str:
    """Each group is named by its number, as in `g1`, since the tree may have lost some."""
    match node:
        case tree.Characters():
            return alphabet.regex(node.members)
        case tree.Assertion():
            return node.regex
        case tree.Sequence():
            return "".join([for_python(part, alphabet) for part in node.parts])
        case tree.Alternation():
            return f"(?:{'|'.join([for_python(part, alphabet) for part in node.parts])})"
        case tree.Capture():
            return f"(?P<g{node.number}>{for_python(node.body, alphabet)})"
        case tree.Repeat():
            return f"(?:{for_python(node.body, alphabet)}){{{node.least},{node.most or ''}}}{'?' * node.lazy}"


def longest_safe_text(node: tree.RegexNode) -> int:
    """Up to which length `re` gives Rust's result in linear time, whatever the text holds. -1 if never."""
    if (ways := _ways(node)) is None:
        return -1
    # To search is to loop over the starts.
    loops = max(ways.loops + (not tree.is_anchored(node)), 1)

    def tries_a_character(length: int) -> int:
        return ways.choices * comb(length + loops, loops) // (length + 1)

    return bisect_right(range(1 << 30), _MOST_TRIES_A_CHARACTER, key=tries_a_character) - 1


class _Ways(NamedTuple):
    """Bounds the ways to match: each of the `choices`, with each way to share the text among the `loops`."""

    choices: int
    loops: int


_ONE_WAY = _Ways(1, 0)


def _ways(node: tree.RegexNode) -> _Ways | None:
    """None if they may grow exponentially, or if an empty match may repeat, where the engines disagree."""
    match node:
        case tree.Sequence() | tree.Alternation():
            parts = list(filter(None, map(_ways, node.parts)))
            if len(parts) < len(node.parts):
                return None
            choices, loops = [part.choices for part in parts], [part.loops for part in parts]
            if isinstance(node, tree.Alternation):
                return _Ways(sum(choices), max(loops))
            return _Ways(prod(choices), sum(loops))
        case tree.Capture():
            return _ways(node.body)
        case tree.Repeat(most=most):
            if (body := _ways(node.body)) is None or (most != 1 and tree.can_be_empty(node.body)):
                return None
            if most is None:
                return _Ways(1, 1) if body == _ONE_WAY else None
            if body != _ONE_WAY and most > _MOST_WRITTEN_OUT:
                return None
            return _Ways((most - node.least + 1) * body.choices**most, body.loops * most)
    return _ONE_WAY
