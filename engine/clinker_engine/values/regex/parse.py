"""Parses the syntax of Rust's `regex` crate."""

import re
from functools import lru_cache
from typing import NoReturn

from clinker_engine.values.regex import tree
from clinker_engine.values.regex.classes import ASCII, POSIX_CLASSES, Alphabet, span

_MOST_NESTED = 250
# Rust allows an automaton 10 MiB, which this many states are sure to pass.
_MOST_STATES = 500_000
_COUNTS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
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


def parse(pattern: str, alphabet: Alphabet) -> tree.RegexNode:
    """Raises `RegexError`."""
    return _Parser(pattern, alphabet).parse()


@lru_cache(maxsize=256)
def problem(pattern: str) -> str | None:
    """Why Rust refuses the pattern, or None if it is valid."""
    try:
        _Parser(pattern, ASCII, checking=True).parse()
    except RegexError as error:
        return str(error)
    return None


def count_groups(pattern: str) -> int | None:
    """How many groups the pattern captures. None if it cannot run."""
    parser = _Parser(pattern, ASCII)
    try:
        parser.parse()
    except RegexError:
        return None
    return parser.groups


def _refuse(message: str) -> NoReturn:
    raise RegexError(message)


class _Parser:
    def __init__(self, pattern: str, alphabet: Alphabet, *, checking: bool = False) -> None:
        self.pattern, self.at, self.alphabet, self.checking = pattern, 0, alphabet, checking
        self.flags = frozenset("u")
        self.names: set[str] = set()
        self.groups = 0

    def parse(self) -> tree.RegexNode:
        try:
            node = self.alternatives(0)
            states = tree.size(node)
        except RecursionError:
            _refuse(f"groups and repeats may be nested {_MOST_NESTED} deep")
        if self.at < len(self.pattern):
            _refuse("a `)` closes no group; write `\\)` for the character")
        if states > _MOST_STATES:
            _refuse("it is too large once its repeats are written out; lower the counts in `{}`")
        return node

    def take(self, regex: str) -> re.Match[str] | None:
        if found := re.compile(regex, re.DOTALL).match(self.pattern, self.at):
            self.at = found.end()
        return found

    def peek(self) -> str:
        """The next character, skipping white space and comments under the flag `x`."""
        if "x" in self.flags:
            self.take(r"(?:\s|#[^\n]*)*")
        return self.pattern[self.at : self.at + 1]

    def alternatives(self, depth: int) -> tree.RegexNode:
        if depth > _MOST_NESTED:
            _refuse(f"groups may be nested {_MOST_NESTED} deep")
        choices: list[list[tree.RegexNode]] = [[]]
        repeatable = False
        while (char := self.peek()) not in ("", ")"):
            self.at += 1
            if char in "*+?{":
                if not repeatable:
                    _refuse(f"`{char}` has nothing to repeat; write `\\{char}` for the character")
                choices[-1][-1] = self.repetition(choices[-1][-1], char)
            elif char == "|":
                choices.append([])
                repeatable = False
            else:
                part = self.group(depth) if char == "(" else self.atom(char)
                if repeatable := part is not None:
                    choices[-1].append(part)
        return tree.choice(*(tree.sequence(*parts) for parts in choices))

    def repetition(self, body: tree.RegexNode, symbol: str) -> tree.RegexNode:
        least, most = _COUNTS.get(symbol) or self.count()
        return tree.repeat(body, least, most, lazy=bool(self.take(r"\?")) != ("U" in self.flags))

    def count(self) -> tuple[int, int | None]:
        if not (found := self.take(r"\s*([0-9]{1,10})\s*(,(?:\s*([0-9]{1,10})\s*)?)?\}")):
            _refuse(
                "a `{` must start a count such as `{2}`, `{2,}` or `{0,2}`; write `\\{` for the character"
            )
        least = int(found[1])
        if found[3] and int(found[3]) < least:
            _refuse(f"the count `{{{found[0]}` runs backwards")
        return least, int(found[3]) if found[3] else None if found[2] else least

    def group(self, depth: int) -> tree.RegexNode | None:
        """`(?flags)` gives None, and sets flags to the end of the enclosing group."""
        outer, captures = self.flags, True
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
            self.flags, captures = self.flags.union(found[1]).difference(found[2] or ""), False
            if found[3] == ")":
                return None
        number = self.groups = self.groups + captures
        inner = self.alternatives(depth + 1)
        if not self.take(r"\)"):
            _refuse("a `(` is never closed; write `\\(` for the character")
        self.flags = outer
        return tree.Capture(number, inner) if captures else inner

    def atom(self, char: str) -> tree.RegexNode:
        mode = ("m" in self.flags, "R" in self.flags)
        if char in "^$":
            lines, whole = (_LINE_STARTS, tree.START) if char == "^" else (_LINE_ENDS, tree.END)
            return tree.Assertion(lines[mode]) if mode in lines else whole
        if char == ".":
            breaks = "" if "s" in self.flags else "\n\r" if "R" in self.flags else "\n"
            return tree.Characters(self.complement(sum(1 << ord(c) for c in breaks)))
        if char == "[":
            return tree.Characters(self.bracketed(0))
        if char == "\\" and (found := self.take(r"b\{[a-zA-Z-][^}]*\}?|[AzbB<>]")):
            if found[0] in ("A", "z"):
                return tree.START if found[0] == "A" else tree.END
            if found[0] not in _BOUNDARIES:
                _refuse(f"`\\{found[0]}` is not a word boundary")
            word = self.alphabet.regex(self.perl_class("w"))
            return tree.Assertion(_BOUNDARIES[found[0]].replace("W", word))
        meant = self.escape() if char == "\\" else char
        if isinstance(meant, tree.Characters):
            return meant
        return tree.Characters(self.folded(1 << ord(meant)) if meant.isalpha() else 1 << ord(meant))

    def escape(self) -> str | tree.Characters:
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
            return tree.Characters(members if char.islower() else self.complement(members))
        if char in "pP":
            return tree.Characters(self.unicode_class(negated=char == "P"))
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
            return first.members if isinstance(first, tree.Characters) else 1 << ord(first)
        last = self.member()
        if isinstance(first, tree.Characters) or isinstance(last, tree.Characters):
            _refuse("a range cannot start or end with a class; put the `-` last, or write `\\-`")
        if first > last:
            _refuse(f"the range `{first}-{last}` runs backwards")
        return span(ord(first), ord(last))

    def member(self) -> str | tree.Characters:
        if not (char := self.peek()):
            _refuse("a `[` is never closed; write `\\[` for the character")
        self.at += 1
        return self.escape() if char == "\\" else char
