"""Regexes in the syntax of Rust's `regex` crate, translated for Python's `re`."""

import re
from functools import lru_cache
from typing import NamedTuple, NoReturn

from clinker_engine.values.errors import FatalError
from clinker_engine.values.regex.classes import ASCII, POSIX_CLASSES, Alphabet, alphabet_for, span

_MOST_NESTED = 250
_CONTROLS = {"a": "\a", "f": "\f", "t": "\t", "n": "\n", "r": "\r", "v": "\v"}
_HEX_DIGITS = {"x": 2, "u": 4, "U": 8}
# Around a position, `W` is a word character.
_BOUNDARIES = {
    "b": "(?:(?<=W)(?!W)|(?<!W)(?=W))",
    "B": "(?:(?<=W)(?=W)|(?<!W)(?!W))",
    **dict.fromkeys(("<", "b{start}"), "(?<!W)(?=W)"),
    **dict.fromkeys((">", "b{end}"), "(?<=W)(?!W)"),
    "b{start-half}": "(?<!W)",
    "b{end-half}": "(?!W)",
}
# By whether the flags `m` and `R` are on.
_LINE_STARTS = {(True, False): r"(?<![^\n])", (True, True): r"(?:(?<![^\n])|(?<=\r)(?!\n))"}
_LINE_ENDS = {(True, False): r"(?![^\n])", (True, True): r"(?:(?![^\r])|(?<!\r)(?=\n))"}


class RegexError(ValueError):
    """Rust refuses the pattern."""


class Regex:
    """A regex, compiled on demand for the smallest alphabet that covers the text, so ASCII is quick."""

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern
        self._compiled: dict[Alphabet, re.Pattern[str]] = {}

    def search(self, text: str) -> re.Match[str] | None:
        alphabet = ASCII if text.isascii() else alphabet_for(text)
        if alphabet not in self._compiled:
            try:
                self._compiled[alphabet] = re.compile(_Translator(self._pattern, alphabet).translate())
            except (RegexError, OverflowError, RecursionError) as error:
                raise FatalError(f"this regex cannot run here: {error}") from error
        return self._compiled[alphabet].search(text)


@lru_cache(maxsize=256)
def problem(pattern: str) -> str | None:
    """Why Rust refuses the pattern, or None if it is valid."""
    try:
        _Translator(pattern, ASCII, checking=True).translate()
    except RegexError as error:
        return str(error)
    return None


def count_groups(pattern: str) -> int | None:
    """How many groups the pattern captures. None if it cannot run."""
    try:
        return re.compile(_Translator(pattern, ASCII).translate()).groups
    except (RegexError, OverflowError, RecursionError):
        return None


class _Class(NamedTuple):
    """What an escape such as `\\d` stands for: a bit for each code point."""

    members: int


def _refuse(message: str) -> NoReturn:
    raise RegexError(message)


class _Translator:
    def __init__(self, pattern: str, alphabet: Alphabet, *, checking: bool = False) -> None:
        self.pattern, self.at, self.alphabet, self.checking = pattern, 0, alphabet, checking
        self.flags = frozenset("u")
        self.names: set[str] = set()

    def translate(self) -> str:
        translated = self.alternatives(0)
        if self.at < len(self.pattern):
            _refuse("a `)` closes no group; write `\\)` for the character")
        return translated

    def take(self, regex: str) -> re.Match[str] | None:
        if found := re.compile(regex, re.DOTALL).match(self.pattern, self.at):
            self.at = found.end()
        return found

    def peek(self) -> str:
        """The next character, skipping white space and comments under the flag `x`."""
        if "x" in self.flags:
            self.take(r"(?:\s|#[^\n]*)*")
        return self.pattern[self.at : self.at + 1]

    def alternatives(self, depth: int) -> str:
        if depth > _MOST_NESTED:
            _refuse(f"groups may be nested {_MOST_NESTED} deep")
        parts: list[str] = []
        repeatable = False
        while (char := self.peek()) not in ("", ")"):
            self.at += 1
            if char in "*+?{":
                if not repeatable:
                    _refuse(f"`{char}` has nothing to repeat; write `\\{char}` for the character")
                parts[-1] = f"(?:{parts[-1]}){self.repetition(char)}"
            else:
                parts.append("|" if char == "|" else self.group(depth) if char == "(" else self.atom(char))
                repeatable = parts[-1] not in ("|", "")
        return "".join(parts)

    def repetition(self, symbol: str) -> str:
        if symbol == "{":
            if not (found := self.take(r"\s*([0-9]{1,10})\s*(,(?:\s*([0-9]{1,10})\s*)?)?\}")):
                _refuse(
                    "a `{` must start a count such as `{2}`, `{2,}` or `{0,2}`; write `\\{` for the character"
                )
            if found[3] and int(found[3]) < int(found[1]):
                _refuse(f"the count `{{{found[0]}` runs backwards")
            symbol = "{" + "".join(found[0].split())
        return symbol + "?" * (bool(self.take(r"\?")) != ("U" in self.flags))

    def group(self, depth: int) -> str:
        """Translates a group. `(?flags)` gives "", and sets flags to the end of the enclosing group."""
        outer, opening = self.flags, "("
        self.peek()
        if self.take(r"\?<?[=!]"):
            _refuse("look-ahead and look-behind are not supported")
        if named := self.take(r"\?P?<([^>]*)(>?)"):
            if not named[2] or not re.fullmatch(r"[^\W\d][\w.\[\]]*", named[1]) or named[1] in self.names:
                _refuse("a group's name must be new, start with a letter or `_`, and end with `>`")
            self.names.add(named[1])
        elif self.take(r"\?"):
            found = self.take(r"([imsUuxR]*)(?:-([imsUuxR]+))?([:)])")
            letters = found[1] + (found[2] or "") if found else ""
            if not found or found[0] == ")" or len(set(letters)) < len(letters):
                _refuse("`(?` must be followed by `:`, by `<name>`, or by flags from `imsUuxR`, each once")
            self.flags, opening = self.flags.union(found[1]).difference(found[2] or ""), "(?:"
            if found[3] == ")":
                return ""
        inner = self.alternatives(depth + 1)
        if not self.take(r"\)"):
            _refuse("a `(` is never closed; write `\\(` for the character")
        self.flags = outer
        return f"{opening}{inner})"

    def atom(self, char: str) -> str:
        mode = ("m" in self.flags, "R" in self.flags)
        if char in "^$":
            return _LINE_STARTS.get(mode, r"\A") if char == "^" else _LINE_ENDS.get(mode, r"\Z")
        if char == ".":
            breaks = "" if "s" in self.flags else "\n\r" if "R" in self.flags else "\n"
            return self.alphabet.regex(self.complement(sum(1 << ord(c) for c in breaks)))
        if char == "[":
            return self.alphabet.regex(self.bracketed(0))
        if char == "\\" and (found := self.take(r"b\{[a-zA-Z-][^}]*\}?|[AzbB<>]")):
            if found[0] in ("A", "z"):
                return r"\A" if found[0] == "A" else r"\Z"
            if found[0] not in _BOUNDARIES:
                _refuse(f"`\\{found[0]}` is not a word boundary")
            return _BOUNDARIES[found[0]].replace("W", self.alphabet.regex(self.perl_class("w")))
        meant = self.escape() if char == "\\" else char
        if isinstance(meant, _Class):
            return self.alphabet.regex(meant.members)
        if "i" in self.flags and meant.isalpha():
            return self.alphabet.regex(self.folded(1 << ord(meant)))
        return re.escape(meant)

    def escape(self) -> str | _Class:
        char = self.pattern[self.at : self.at + 1]
        self.at += 1
        if not char:
            _refuse("the pattern ends with a lone backslash")
        if char in _HEX_DIGITS:
            found = self.take(rf"\{{([0-9a-fA-F]+)\}}|([0-9a-fA-F]{{{_HEX_DIGITS[char]}}})")
            code = int(found[1] or found[2], 16) if found else -1
            if not (0 <= code < 0xD800 or 0xDFFF < code <= 0x10FFFF) or (
                code > 127 and "u" not in self.flags
            ):
                _refuse(
                    f"`\\{char}` needs a code point: {_HEX_DIGITS[char]} hex digits, or any number in braces"
                )
            return chr(code)
        if char in "dswDSW":
            members = self.perl_class(char.lower())
            return _Class(members if char.islower() else self.complement(members))
        if char in "pP":
            return _Class(self.unicode_class(negated=char == "P"))
        if char in "0123456789":
            _refuse(f"back-references such as `\\{char}` are not supported")
        if char not in _CONTROLS and (char.isalnum() or char in "<>" or not char.isascii()):
            _refuse(f"`\\{char}` is not an escape" + "; write `\\z` for the end of the text" * (char == "Z"))
        return _CONTROLS.get(char, char)

    def perl_class(self, letter: str) -> int:
        members = self.alphabet.perl_class(letter)
        return members if "u" in self.flags else members & ASCII.everything

    def unicode_class(self, *, negated: bool) -> int:
        found = self.take(r"\{([^}]*)\}|([^{])")
        if not found or "u" not in self.flags:
            _refuse("`\\p` needs the flag `u` and a name, as in `\\p{Lu}`")
        name = found[2] or found[1]
        try:
            members = self.alphabet.unicode_class(name.replace("!=", "="))
        except NotImplementedError:
            members = 0 if self.checking else _refuse(f"the class `{name}` is not implemented for this text")
        if members is None:
            _refuse(f"there is no Unicode class `{name}`")
        return self.complement(self.folded(members)) if negated != ("!=" in name) else self.folded(members)

    def folded(self, members: int) -> int:
        if "i" not in self.flags:
            return members
        return self.alphabet.folded(members) if "u" in self.flags else ASCII.folded(members)

    def complement(self, members: int) -> int:
        if "u" not in self.flags:
            _refuse("without the flag `u`, this could match part of a character")
        return self.alphabet.everything & ~members

    def bracketed(self, depth: int) -> int:
        if depth > _MOST_NESTED:
            _refuse(f"classes may be nested {_MOST_NESTED} deep")
        negated = self.peek() == "^" and self.take(r"\^")
        self.peek()
        start = self.take(r"-+|\]")
        members = self.union(1 << ord(start[0][0]) if start else 0, depth)
        while operator := self.take("&&|--|~~"):
            other = self.union(0, depth)
            members = {"&&": members & other, "--": members & ~other, "~~": members ^ other}[operator[0]]
        self.at += 1
        return self.complement(members) if negated else members

    def union(self, members: int, depth: int) -> int:
        while self.peek() != "]" and not self.pattern.startswith(("&&", "--", "~~"), self.at):
            if posix := self.take(rf"\[:(\^?)({'|'.join(POSIX_CLASSES)}):\]"):
                named = self.folded(POSIX_CLASSES[posix[2]])
                members |= self.complement(named) if posix[1] else named
            else:
                members |= self.bracketed(depth + 1) if self.take(r"\[") else self.range()
        return self.folded(members)

    def range(self) -> int:
        first = self.member()
        if self.peek() != "-" or not self.take(r"-(?!\s*[]-])" if "x" in self.flags else r"-(?![]-])"):
            return first.members if isinstance(first, _Class) else 1 << ord(first)
        last = self.member()
        if isinstance(first, _Class) or isinstance(last, _Class):
            _refuse("a range cannot start or end with a class; put the `-` last, or write `\\-`")
        if first > last:
            _refuse(f"the range `{first}-{last}` runs backwards")
        return span(ord(first), ord(last))

    def member(self) -> str | _Class:
        if not (char := self.peek()):
            _refuse("a `[` is never closed; write `\\[` for the character")
        self.at += 1
        return self.escape() if char == "\\" else char
