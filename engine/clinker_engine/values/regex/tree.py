"""A parsed regex. The functions that build one simplify it as Rust does, which can change what it matches."""

from typing import TypeAlias

from clinker_engine.record import Record


class _Node(Record):
    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and vars(self) == vars(other)


class Characters(_Node):
    """One character of a set, which has a bit for each code point."""

    members: int


class Assertion(_Node):
    """A test of the characters on either side of a position, written for Python's `re`."""

    regex: str


class Sequence(_Node):
    parts: tuple["RegexNode", ...]


class Alternation(_Node):
    """Earlier parts are preferred."""

    parts: tuple["RegexNode", ...]


class Capture(_Node):
    number: int
    body: "RegexNode"


class Repeat(_Node):
    body: "RegexNode"
    least: int
    most: int | None
    lazy: bool


RegexNode: TypeAlias = Characters | Assertion | Sequence | Alternation | Capture | Repeat

START, END = Assertion(r"\A"), Assertion(r"\Z")


def sequence(*nodes: RegexNode) -> RegexNode:
    parts = [part for node in nodes for part in (node.parts if isinstance(node, Sequence) else [node])]
    return parts[0] if len(parts) == 1 else Sequence(tuple(parts))


def choice(*nodes: RegexNode) -> RegexNode:
    """A start that all the choices share is matched once, so `.*a|.*b` is `.*(?:a|b)`."""
    if len(nodes) == 1:
        return nodes[0]
    parts = [part for node in nodes for part in (node.parts if isinstance(node, Alternation) else [node])]
    rows = [part.parts if isinstance(part, Sequence) else () for part in parts]
    shared = 0
    while all(shared < len(row) and row[shared] == rows[0][shared] for row in rows):
        shared += 1
    if not shared:
        return Alternation(tuple(parts))
    return sequence(*rows[0][:shared], choice(*(sequence(*row[shared:]) for row in rows)))


def repeat(body: RegexNode, least: int, most: int | None, *, lazy: bool) -> RegexNode:
    if most == 0:
        return sequence()
    if not _takes_text(body):
        least, most = min(least, 1), 1
    return body if least == most == 1 else Repeat(body, least, most, lazy)


def _takes_text(node: RegexNode) -> bool:
    match node:
        case Sequence() | Alternation():
            return any(map(_takes_text, node.parts))
        case Capture() | Repeat():
            return _takes_text(node.body)
    return isinstance(node, Characters)


def can_be_empty(node: RegexNode) -> bool:
    match node:
        case Sequence():
            return all(map(can_be_empty, node.parts))
        case Alternation():
            return any(map(can_be_empty, node.parts))
        case Capture():
            return can_be_empty(node.body)
        case Repeat():
            return node.least == 0 or can_be_empty(node.body)
    return isinstance(node, Assertion)


def is_anchored(node: RegexNode) -> bool:
    """Whether it plainly matches only at the start of a text."""
    match node:
        case Sequence():
            return any(map(is_anchored, node.parts[:1]))
        case Alternation():
            return all(map(is_anchored, node.parts))
        case Capture():
            return is_anchored(node.body)
    return node == START


def size(node: RegexNode) -> int:
    """About how many states its automaton has, in which each counted repeat is written out."""
    match node:
        case Sequence() | Alternation():
            return max(sum(map(size, node.parts)), 1)
        case Capture():
            return size(node.body) + 2
        case Repeat():
            return size(node.body) * (node.most or node.least or 1) + 1
    return 1
