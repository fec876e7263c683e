"""Parses CXL, and never fails: a small mistake is reported and corrected, and a broken statement skipped."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

from clinker_engine.cxl.parser import build, validation
from clinker_engine.cxl.parser.lalr import actions, feed
from clinker_engine.cxl.parser.lexer import Token, tokens
from clinker_engine.cxl.parser.postlex import END, STATEMENT_KEYWORDS, in_context
from clinker_engine.cxl.syntax import Program, Statement, bottom_up
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.lazy import LazyModule
from clinker_engine.text.source import Span

if TYPE_CHECKING:
    from clinker_engine.cxl.parser import errors as syntax_errors
else:
    syntax_errors = LazyModule("clinker_engine.cxl.parser.errors")


@lru_cache(maxsize=4096)
def parse(text: str, names: frozenset[str] = frozenset(), *, expression: bool = False) -> Program:
    """The syntax tree of `text`. The words in `names` are read as plain names, whatever they look like.

    `expression` says that the context takes one expression, which changes only how errors are explained.
    """
    whole = Span(0, len(text))
    if error := validation.too_long(text):
        return Program(whole, (), text, (error,), (), [], ())
    raw = tokens(text)
    ready, guesses = in_context(raw, len(text), names)
    parser = _Parser(text, ready, expression)
    statements = parser.run()
    nodes = [node for statement in statements for node in bottom_up(statement)]
    if len(ready) > validation.MAX_BLOCK_DEPTH and (error := validation.too_deep(statements)):
        return Program(whole, (), text, (error,), (), [], ())
    errors = sorted(
        [*parser.errors, *validation.syntax_errors(text, statements, nodes)], key=lambda error: error.at
    )
    comments = tuple(token.span for token in raw if token.type == "COMMENT")
    return Program(whole, statements, text, tuple(errors), comments, nodes, tuple(guesses))


class _Parser:
    def __init__(self, text: str, ready: list[Token], expression: bool) -> None:
        self.text = text
        self.expression = expression
        self.tokens = ready
        self.errors: list[Diagnostic[Span]] = []
        self.states = [0]
        self.values: list[Any] = []

    def run(self) -> tuple[Statement, ...]:
        at = 0
        while True:
            token = self.tokens[at]
            if token.type == "NEWLINE" and self._joins_lines(at):
                at += 1
                continue
            if not feed(token, self.states, self.values):
                at = at + 1 if self._respells(at) else self._recover(at)
            elif token.type == END:
                statements: tuple[Statement, ...] = self.values[-1]
                return statements
            else:
                at += 1

    def _feed(self, token: Token | build.Recovered) -> None:
        """Feeds a token that is known to fit."""
        fits = feed(token, self.states, self.values)
        assert fits

    def _accepts(self, *following: Token) -> bool:
        trial = self.states.copy()
        return all(feed(token, trial) for token in following)

    def _joins_lines(self, at: int) -> bool:
        """Whether the line ends where it may not, though the expression clearly goes on."""
        line_end, after = self.tokens[at : at + 2]
        if after.type in STATEMENT_KEYWORDS or after.type == END or at == 0:
            return False
        if self._accepts(line_end, after) or not self._accepts(after):
            return False
        self.errors.append(syntax_errors.broken_line(self.text, self.tokens[at - 1], after))
        return True

    def _respells(self, at: int) -> bool:
        """Whether the token is another language's way to write one that fits here."""
        token = self.tokens[at]
        if token.text == "=" and not self.expression and self._starts_statement(at - 1):
            return False
        for meant in syntax_errors.SPELLINGS.get(token.text, ()):
            if self._accepts(token._replace(type=meant), self.tokens[at + 1]):
                self.errors.append(syntax_errors.misspelt(self.text, token, meant))
                self._feed(token._replace(type=meant))
                return True
        return False

    def _starts_statement(self, at: int) -> bool:
        """Whether the token at `at`, which was the last to be shifted, is the first of a line's statement."""
        return self.tokens[at - 1].type == "NEWLINE" and self._between_statements(self.states[-2])

    def _between_statements(self, state: int) -> bool:
        return isinstance(actions(state).get(build.Recovered.type), int)

    def _recover(self, at: int) -> int:
        """Reports the statement that broke at `at`, adds a placeholder, and returns where to resume."""
        states, values = self.states, self.values
        expected = set(actions(states[-1]))
        kept = len(states)
        while not self._between_statements(states[kept - 1]):
            kept -= 1
        parts = build.spliced(values[kept - 1 :])
        del states[kept:], values[kept - 1 :]
        blocks = [value for value in values if type(value) is Token and value.type == "{"]
        if parts or self.tokens[at].type != END:
            start = build.span_of(parts).start if parts else self.tokens[at].span.start
            first = at
            while self.tokens[first - 1].span.start >= start and first > 1:
                first -= 1
            resume = self._next_statement(first, at, in_block=bool(blocks))
            self.errors.append(syntax_errors.unexpected(self.text, self.tokens[first : at + 1], expected))
            last = next(token for token in reversed(self.tokens[first:resume]) if token.type != "NEWLINE")
            self._feed(build.Recovered(parts, Span(start, last.span.end)))
            return resume
        self.errors.append(syntax_errors.unclosed(blocks[-1]))
        for _ in blocks:
            self._feed(self.tokens[at]._replace(type="}"))
        self._feed(self.tokens[at - 1])
        return at

    def _next_statement(self, first: int, failed: int, *, in_block: bool) -> int:
        """The next line that starts like a statement, or the brace that closes the block."""
        opens_block = self.tokens[first + 1].type == "EACH"
        depth = 0
        for at in range(first, len(self.tokens) - 1):
            kind = self.tokens[at].type
            if at >= failed and at > first:
                starts = kind in STATEMENT_KEYWORDS or (kind, self.tokens[at + 1].type) == ("NAME", "=")
                if starts and self.tokens[at - 1].type == "NEWLINE" and not (opens_block and depth):
                    return at
                if kind == "}" and in_block and not depth:
                    return at
            depth += (kind in ("{", "ARMS")) - (kind == "}")
        return len(self.tokens) - 1
