"""The cursor's context in half-typed text, for completion and signature help.

An empty value has no YAML scalar, and a key without its colon is not a key. So we make a draft that adds just
enough text to parse, and analyse that. Only the node at the cursor is read again.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from clinker_engine.analysis.analyse import analyse
from clinker_engine.analysis.graph import Analysis
from clinker_engine.config.document import Document, read_document
from clinker_engine.config.model.base import NameKind
from clinker_engine.cxl.parser.lexer import Token
from clinker_engine.lazy import cached_property
from clinker_engine.record import Record
from clinker_engine.text.source import SourceText
from clinker_lsp.ide.completion.expected import ExpectedValue, expected_at
from clinker_lsp.ide.names.fragments import Fragment, fragment_at

DASH = "- "
_FILLER = "x"
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Cursor(Record):
    typed: Analysis
    typed_offset: int
    # What the draft puts before the word: the dash of a list item that has none yet.
    prefix: str = ""

    @property
    def offset(self) -> int:
        """The cursor's offset in the draft."""
        return self.typed_offset + len(self.prefix)

    @cached_property
    def line(self) -> tuple[str, str]:
        """The current line as typed: the text before the cursor, and the text after it."""
        source = self.typed.source
        line, column = source.position(self.typed_offset)
        return source.line(line)[:column], source.line(line)[column:]

    @property
    def is_alone(self) -> bool:
        """Whether the line holds only the word at the cursor, and perhaps list dashes."""
        before, after = self.line
        return bool(re.fullmatch(r" *(- +)*\w*", before) and re.fullmatch(r"\w*(\s+#.*|\s*)", after))

    @cached_property
    def document(self) -> Document | None:
        document = self.typed.document
        if document is None or self._draft is self.typed.source:
            return document
        return read_document(self._draft, self.typed.workspace.environment, document.kind)

    @cached_property
    def analysis(self) -> Analysis:
        if self._draft is self.typed.source:
            return self.typed
        return analyse(self._draft, self.typed.workspace.copy(), quick=True)

    @cached_property
    def expected(self) -> ExpectedValue | None:
        return expected_at(self.document, self.offset) if self.document else None

    @cached_property
    def fragment(self) -> Fragment | None:
        return fragment_at(self.analysis, self.offset)

    @cached_property
    def _draft(self) -> SourceText:
        source, offset, (before, after) = self.typed.source, self.typed_offset, self.line
        document, fragment = self.typed.document, fragment_at(self.typed, offset)
        if document is None:
            return source
        # A lone word may look like CXL only because error recovery put it in a scalar.
        is_surely_cxl = before.strip() and not (self.is_alone and document.diagnostics)
        if fragment and fragment.role is NameKind.CXL and is_surely_cxl:
            return source
        start, end = offset - len(word_before(before)), offset + len(word_after(after))
        word = self.prefix + (source.text[start:end] or _FILLER) + ":" * self.is_alone
        if word == source.text[start:end]:
            return source
        return SourceText(source.text[:start] + word + source.text[end:], source.path)


def word_before(text: str) -> str:
    return word_after(text[::-1])[::-1]


def word_after(text: str) -> str:
    return re.split(r"\W", text, maxsplit=1)[0]


class Bracket(NamedTuple):
    # The index of its token.
    position: int
    closer: str
    commas: int = 0


def open_brackets(tokens: Sequence[Token]) -> list[Bracket]:
    """The brackets that `tokens` leave open, outermost first."""
    found: list[Bracket] = []
    for position, token in enumerate(tokens):
        if token.type in _CLOSERS:
            found.append(Bracket(position, _CLOSERS[token.type]))
        elif found and token.type == found[-1].closer:
            found.pop()
        elif found and token.type == ",":
            found[-1] = found[-1]._replace(commas=found[-1].commas + 1)
        elif token.type == "NEWLINE":
            # Parentheses do not carry an expression on to the next line.
            while found and found[-1].closer == ")":
                found.pop()
    return found
