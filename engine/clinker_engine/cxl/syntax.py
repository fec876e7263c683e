"""The syntax tree of CXL. Every span points into the text that was parsed.

A tree can be thousands of levels deep (a long sum is), so go through it with `walk` or `bottom_up`.
"""

from collections.abc import Iterator, Sequence
from operator import eq, ge, gt, le, lt, ne
from typing import Any, TypeVar

from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.lazy import cached_property
from clinker_engine.record import Record
from clinker_engine.text.source import Span

OneKind = TypeVar("OneKind", bound="SyntaxNode")

KEYWORDS = frozenset(
    {"let", "emit", "if", "then", "else", "and", "or", "not", "match", "use", "as", "fn", "trace"}
    | {"null", "true", "false", "now", "it", "filter", "distinct", "by", "for", "in"}
)
ARITHMETIC = frozenset({"+", "-", "*", "/", "%"})
COMPARISONS = {"==": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}
# What a comparison becomes when its two sides change places.
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
LOGICAL = frozenset({"and", "or"})
AGGREGATE_NAMES = frozenset({"sum", "count", "avg", "min", "max", "collect", "weighted_avg"})


def is_name(text: str) -> bool:
    """Whether CXL can spell `text` as a bare name."""
    return text.isascii() and text.isidentifier() and text not in KEYWORDS and text != "_"


class Word(Record):
    """A name or an operator, as written. It is part of a node, not a node."""

    span: Span
    text: str


class SyntaxNode(Record):
    span: Span

    @property
    def fields(self) -> tuple[str, ...]:
        """The names of its fields, but for the span."""
        return type(self).__match_args__[1:]

    @cached_property
    def children(self) -> tuple["SyntaxNode", ...]:
        """The nodes directly below this one, in source order."""
        found: list[SyntaxNode] = []
        for field in self.fields:
            value = getattr(self, field)
            if isinstance(value, SyntaxNode):
                found.append(value)
            elif type(value) is tuple:
                found += (item for item in value if isinstance(item, SyntaxNode))
        return tuple(found)


class Expr(SyntaxNode):
    """An expression. Its span leaves out any parentheses around it."""

    @cached_property
    def parentheses(self) -> list[Span]:
        """The spans of the parentheses around it, innermost first. The parser fills in the list."""
        return []

    @property
    def outer(self) -> Span:
        """Its span with the parentheses around it."""
        return self.parentheses[-1] if self.parentheses else self.span


class Broken(Expr):
    """Stands for what did not parse, and holds the whole expressions that were found in it."""

    parts: tuple[Expr, ...] = ()


class Literal(Expr):
    """A constant. A string has one character for each byte of its UTF-8, as in Clinker."""

    value: bool | int | float | str | None


class DateLiteral(Expr):
    """`#2024-03-05#`: always a real day, but its year may be 0."""

    year: int
    month: int
    day: int


class Now(Expr):
    pass


class Wildcard(Expr):
    """`_`, or the `*` of `count(*)`. Its value is true."""


class Name(Expr):
    """A column, a local (`it` too), or the module before `.function(...)`."""

    name: str


class Dotted(Expr):
    """`a.b` without parentheses: a column of a combine's input, a module's constant, or a mistake."""

    parts: tuple[Word, ...]


class Variable(Expr):
    """`$vars.limit`, `$source.row`, `$source.orders.total`, `$doc.header.sender`."""

    namespace: str
    path: tuple[Word, ...]

    @property
    def key(self) -> str:
        """Its name in a `Scope`, such as `vars.limit`. The input of `$source.INPUT.name` is left out."""
        path = self.path if self.namespace == "doc" else self.path[-1:]
        return ".".join([self.namespace, *(word.text for word in path)])


class Unary(Expr):
    operator: Word  # `-` or `not`
    operand: Expr


class Binary(Expr):
    left: Expr
    operator: Word  # `??`, or one of ARITHMETIC, COMPARISONS and LOGICAL
    right: Expr


class If(Expr):
    condition: Expr
    then: Expr
    otherwise: Expr | None


class Arm(SyntaxNode):
    pattern: Expr
    value: Expr


class Match(Expr):
    subject: Expr | None
    arms: tuple[Arm, ...]


class ArrayLiteral(Expr):
    items: tuple[Expr, ...]


class Comprehension(Expr):
    """`[item for binding in source if condition]`."""

    item: Expr
    binding: Word
    source: Expr
    condition: Expr | None


class MapEntry(SyntaxNode):
    """`key: value` in a map. A key written as a name or a string is a `Literal`, and not `computed`."""

    key: Expr
    value: Expr
    computed: bool


class MapLiteral(Expr):
    entries: tuple[MapEntry, ...]


class Subscript(Expr):
    receiver: Expr
    index: Expr


class Closure(Expr):
    """`it => body`."""

    body: Expr


class MethodCall(Expr):
    """`value.method()`; also `module.function(x)` and `$window.lag(1).column`: see `Checked.references`."""

    receiver: Expr
    method: Word
    arguments: tuple[Expr, ...]


class WindowCall(Expr):
    function: Word
    arguments: tuple[Expr, ...]


class AggregateCall(Expr):
    """`sum(x)` and the like. `count()` and `count(*)` both have one `Wildcard` argument."""

    function: Word
    arguments: tuple[Expr, ...]


class Call(Expr):
    """`upper(x)`. CXL has no such form, so it never runs; it is in the tree to be explained."""

    function: Word
    arguments: tuple[Expr, ...]


class Statement(SyntaxNode):
    pass


class Use(Statement):
    path: tuple[Word, ...]
    alias: Word | None

    @property
    def module(self) -> str:
        return ".".join(word.text for word in self.path)

    @property
    def name(self) -> Word:
        """What the module is called from here on."""
        return self.alias or self.path[-1]


class Let(Statement):
    name: Word
    value: Expr


class Emit(Statement):
    name: Word
    value: Expr


class EmitVariable(Statement):
    """`emit $pipeline.total = value`."""

    target: Variable
    value: Expr


class EmitEach(Statement):
    binding: Word
    source: Expr
    outer: bool
    body: tuple[Statement, ...]


class Filter(Statement):
    condition: Expr


class Distinct(Statement):
    by: Name | None


class TraceStatement(Statement):
    level: Word | None
    condition: Expr | None
    message: Expr


class Function(Statement):
    """`fn name(parameters) = body`. Outside a module Clinker skips it."""

    name: Word
    parameters: tuple[Word, ...]
    body: Expr


class Bare(Statement):
    """An expression used as a statement. Unless the context takes one expression, its value is discarded."""

    value: Expr


class Program(SyntaxNode):
    statements: tuple[Statement, ...]
    text: str
    errors: tuple[Diagnostic[Span], ...]
    comments: tuple[Span, ...]
    # Every node below this one, each after its children.
    nodes: list[SyntaxNode]
    # Words that Clinker reads as plain names, but that were taken for what the author most likely meant:
    # a function (`upper(x)`) or a keyword (`AND`). Only the scope can tell whether that was right.
    guesses: tuple[Word, ...]

    def of(self, kind: type[OneKind]) -> Sequence[OneKind]:
        """The nodes of exactly this class, in the order of `nodes`."""
        return self._by_class.get(kind, ())

    @cached_property
    def _by_class(self) -> dict[type, list[Any]]:
        found: dict[type, list[Any]] = {}
        for node in self.nodes:
            found.setdefault(type(node), []).append(node)
        return found


def walk(root: SyntaxNode, stop_at: tuple[type, ...] = ()) -> Iterator[SyntaxNode]:
    """Every node, each before its children, in the order of the text. It does not look inside `stop_at`."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, stop_at):
            pending += reversed(node.children)


def bottom_up(root: SyntaxNode) -> list[SyntaxNode]:
    """Every node, each after its children, in the order of the text."""
    found, pending = [], [root]
    while pending:
        node = pending.pop()
        found.append(node)
        pending += node.children
    return found[::-1]


def path_to(root: SyntaxNode, offset: int) -> list[SyntaxNode]:
    """The nodes that a cursor at `offset` touches, from `root` to the innermost."""
    path = [root]
    while inner := [child for child in path[-1].children if child.span.touches(offset)]:
        path.append(inner[-1])
    return path


def constant(expr: Expr) -> Any:
    """The value of a literal, with a date as a tuple. None for null, and for what is no literal."""
    match expr:
        case Literal(value=value):
            return value
        case DateLiteral(year=year, month=month, day=day):
            return year, month, day
        case Unary(operator=Word(text="-"), operand=Literal(value=int(number) | float(number))):
            return -number
    return None


def operands(expr: Expr, operator: str) -> list[Expr]:
    """Flattens a chain of `operator`: `a and (b and c)` gives `a`, `b`, `c`. Anything else gives itself."""
    found, pending = [], [expr]
    while pending:
        node = pending.pop()
        if isinstance(node, Binary) and node.operator.text == operator:
            pending += node.right, node.left
        else:
            found.append(node)
    return found
