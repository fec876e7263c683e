"""Makes the nodes of the tree: one function for each alias in `grammar.lark`."""

from collections.abc import Callable
from typing import Any

from clinker_engine.cxl import syntax
from clinker_engine.cxl.parser.lexer import Token
from clinker_engine.cxl.parser.literals import date_value, string_value
from clinker_engine.cxl.syntax import Expr, SyntaxNode, Word
from clinker_engine.text.source import Span
from clinker_engine.values.values import parse_int

# What a rule matched: tokens and nodes, without line ends.
Parts = list[Any]


def callback(alias: str | None) -> Callable[[Parts], object] | None:
    """What makes a rule's value. A `_rule` is spliced, and one without an alias stands for its only part."""
    if alias is None:
        return None
    if alias.startswith("_"):
        return spliced
    make = globals()[alias]
    return lambda parts: make(spliced(parts))


def spliced(parts: Parts) -> Parts:
    # Growing the leftmost list in place keeps long lists linear.
    flat = parts.pop(0) if parts and type(parts[0]) is list else []
    for part in parts:
        if type(part) is list:
            flat += part
        elif type(part) is not Token or part.type != "NEWLINE":
            flat.append(part)
    return flat


def span_of(parts: Parts) -> Span:
    first, last = (part.outer if isinstance(part, Expr) else part.span for part in (parts[0], parts[-1]))
    return Span(first.start, last.end)


def _word(token: Token) -> Word:
    return Word(token.span, token.text)


def _operator(token: Token) -> Word:
    """An operator, named by its token type, since `&&` and `AND` are read as `and`."""
    return Word(token.span, token.type)


def _words(parts: Parts, kind: str = "NAME") -> tuple[Word, ...]:
    return tuple(_word(part) for part in parts if type(part) is Token and part.type == kind)


def _nodes(parts: Parts) -> tuple[Any, ...]:
    return tuple(part for part in parts if isinstance(part, SyntaxNode))


def program(parts: Parts) -> tuple[syntax.Statement, ...]:
    return tuple(map(_statement, parts))


def _statement(part: Any) -> Any:
    return part.statement if type(part) is Recovered else part


class Recovered:
    """A token that stands for a statement which did not parse."""

    type = "RECOVERED"

    def __init__(self, parts: Parts, span: Span) -> None:
        """Keeps the name that the statement defines, so that its uses are not reported too."""
        names, value = _words(parts), syntax.Broken(span, tuple(p for p in parts if isinstance(p, Expr)))
        opening = [part.type if type(part) is Token else None for part in parts[:3]]
        if opening[1:] in (["NAME", "="], ["NAME", "("]):
            value = value.replace(span=Span(parts[2].span.end, span.end))
        self.statement: syntax.Statement
        match opening:
            case ["let", "NAME", *_]:
                self.statement = syntax.Let(span, names[0], value)
            case ["emit", "NAME", "="]:
                self.statement = syntax.Emit(span, names[0], value)
            case ["fn", "NAME", *_]:
                signature = parts[: next((i for i, p in enumerate(parts) if _words([p], ")")), len(parts))]
                self.statement = syntax.Function(span, names[0], _words(signature)[1:], value)
            case _:
                self.statement = syntax.Bare(span, value)


def use(parts: Parts) -> SyntaxNode:
    words = _words(parts)
    return syntax.Use(span_of(parts), *((words[:-1], words[-1]) if parts[-2].type == "as" else (words, None)))


def let(parts: Parts) -> SyntaxNode:
    return syntax.Let(span_of(parts), _word(parts[1]), parts[-1])


def emit(parts: Parts) -> SyntaxNode:
    return syntax.Emit(span_of(parts), _word(parts[1]), parts[-1])


def emit_variable(parts: Parts) -> SyntaxNode:
    return syntax.EmitVariable(span_of(parts), parts[1], parts[-1])


def emit_each(parts: Parts) -> SyntaxNode:
    source, *body = _nodes(list(map(_statement, parts)))
    return syntax.EmitEach(span_of(parts), _word(parts[2]), source, parts[5].type == "OUTER", tuple(body))


def filter_(parts: Parts) -> SyntaxNode:
    return syntax.Filter(span_of(parts), parts[1])


def distinct(parts: Parts) -> SyntaxNode:
    return syntax.Distinct(span_of(parts), name(parts[2:]) if parts[2:] else None)


def trace(parts: Parts) -> SyntaxNode:
    *condition, message = _nodes(parts)
    level = next(iter(_words(parts, "LEVEL")), None)
    return syntax.TraceStatement(span_of(parts), level, condition[0] if condition else None, message)


def function(parts: Parts) -> SyntaxNode:
    words = _words(parts)
    return syntax.Function(span_of(parts), words[0], words[1:], parts[-1])


def bare(parts: Parts) -> SyntaxNode:
    return syntax.Bare(parts[0].outer, parts[0])


def binary(parts: Parts) -> SyntaxNode:
    return syntax.Binary(span_of(parts), parts[0], _operator(parts[1]), parts[2])


def unary(parts: Parts) -> SyntaxNode:
    return syntax.Unary(span_of(parts), _operator(parts[0]), parts[1])


def index(parts: Parts) -> SyntaxNode:
    return syntax.Subscript(span_of(parts), parts[0], parts[2])


def member(parts: Parts) -> SyntaxNode:
    """Builds `a.b`: a dotted name after a name, and otherwise a method call, even without parentheses."""
    match parts[0]:
        case syntax.Name(span, text):
            return syntax.Dotted(span_of(parts), (Word(span, text), _word(parts[2])))
        case syntax.Dotted(_, words):
            return syntax.Dotted(span_of(parts), (*words, _word(parts[2])))
    return method_call(parts)


def method_call(parts: Parts) -> SyntaxNode:
    return syntax.MethodCall(span_of(parts), parts[0], _word(parts[2]), _nodes(parts[3:]))


def literal(parts: Parts) -> syntax.Literal:
    kind, text, span = parts[0]
    read = {"INT": parse_int, "FLOAT": float, "STRING": string_value}.get(kind)
    return syntax.Literal(span, read(text) if read else {"true": True, "false": False, "null": None}[kind])


def date(parts: Parts) -> SyntaxNode:
    return syntax.DateLiteral(parts[0].span, *date_value(parts[0].text) or (0, 1, 1))


def now(parts: Parts) -> SyntaxNode:
    return syntax.Now(parts[0].span)


def wildcard(parts: Parts) -> SyntaxNode:
    return syntax.Wildcard(parts[0].span)


def name(parts: Parts) -> syntax.Name:
    return syntax.Name(parts[0].span, parts[0].text)


def variable(parts: Parts) -> SyntaxNode:
    return syntax.Variable(span_of(parts), parts[1].text, _words(parts[2:]))


def window_call(parts: Parts) -> SyntaxNode:
    return syntax.WindowCall(span_of(parts), _word(parts[3]), _nodes(parts))


def aggregate_call(parts: Parts) -> SyntaxNode:
    arguments = _nodes(parts)
    if not arguments and parts[0].text == "count":
        arguments = (syntax.Wildcard(Span(parts[1].span.end, parts[1].span.end)),)
    return syntax.AggregateCall(span_of(parts), _word(parts[0]), arguments)


def call(parts: Parts) -> SyntaxNode:
    return syntax.Call(span_of(parts), _word(parts[0]), _nodes(parts))


def parenthesised(parts: Parts) -> SyntaxNode:
    inner: Expr = parts[1]
    inner.parentheses.append(span_of(parts))
    return inner


def if_(parts: Parts) -> SyntaxNode:
    return syntax.If(span_of(parts), parts[1], parts[3], parts[5] if parts[5:] else None)


def match(parts: Parts) -> SyntaxNode:
    subject = parts[1] if isinstance(parts[1], Expr) else None
    return syntax.Match(span_of(parts), subject, _nodes(parts[2:]))


def arm(parts: Parts) -> SyntaxNode:
    return syntax.Arm(span_of(parts), parts[0], parts[2])


def array(parts: Parts) -> SyntaxNode:
    return syntax.ArrayLiteral(span_of(parts), _nodes(parts))


def comprehension(parts: Parts) -> SyntaxNode:
    condition = parts[7] if parts[7:] else None
    return syntax.Comprehension(span_of(parts), parts[1], _word(parts[3]), parts[5], condition)


def map_(parts: Parts) -> SyntaxNode:
    return syntax.MapLiteral(span_of(parts), _nodes(parts))


def entry(parts: Parts) -> SyntaxNode:
    kind, text, span = parts[0]
    key = parts[1] if kind == "[" else literal(parts) if kind == "STRING" else syntax.Literal(span, text)
    return syntax.MapEntry(span_of(parts), key, parts[-1], kind == "[")


def closure(parts: Parts) -> SyntaxNode:
    return syntax.Closure(span_of(parts), parts[2])
