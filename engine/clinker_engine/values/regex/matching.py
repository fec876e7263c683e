"""Runs a regex in time linear in the text, as Clinker does."""

import re

from clinker_engine.lazy import cached_property
from clinker_engine.values.errors import FatalError
from clinker_engine.values.regex.automaton import Automaton
from clinker_engine.values.regex.backtracking import for_python, longest_safe_text
from clinker_engine.values.regex.classes import ASCII, Alphabet, alphabet_for
from clinker_engine.values.regex.parse import RegexError, parse


class _Engines:
    """A regex over one alphabet, for each of the two engines."""

    def __init__(self, pattern: str, alphabet: Alphabet) -> None:
        self.alphabet = alphabet
        try:
            self.tree = parse(pattern, alphabet)
        except RegexError as error:
            raise FatalError(f"this regex cannot run here: {error}") from error
        self.longest_safe_text = longest_safe_text(self.tree)

    @cached_property
    def python(self) -> re.Pattern[str]:
        return re.compile(for_python(self.tree, self.alphabet))

    @cached_property
    def automaton(self) -> Automaton:
        return Automaton(self.tree)


class Regex:
    """A regex, compiled on demand for the smallest alphabet that covers the text, so ASCII is quick."""

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern
        self._compiled: dict[Alphabet, _Engines] = {}

    def matches(self, text: str) -> bool:
        engines = self._engines(text)
        if len(text) > engines.longest_safe_text:
            return engines.automaton.matches(text)
        return engines.python.search(text) is not None

    def capture(self, text: str, group: int = 0) -> str | None:
        """A group of the first match, or with 0 all of it. None if either is missing."""
        engines = self._engines(text)
        if len(text) > engines.longest_safe_text:
            return engines.automaton.capture(text, group)
        found = engines.python.search(text)
        return found and (found.groupdict().get(f"g{group}") if group else found[0])

    def _engines(self, text: str) -> _Engines:
        alphabet = ASCII if text.isascii() else alphabet_for(text)
        if alphabet not in self._compiled:
            self._compiled[alphabet] = _Engines(self._pattern, alphabet)
        return self._compiled[alphabet]
