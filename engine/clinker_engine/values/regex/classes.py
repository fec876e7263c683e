"""Sets of characters for regexes. A set is an int with one bit for each code point."""

import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from itertools import groupby

from clinker_engine.lazy import cached_property
from clinker_engine.values.regex import unicode
from clinker_engine.values.values import WHITESPACE


def span(first: int, last: int) -> int:
    return (1 << last + 1) - (1 << first)


def _ranges(text: str) -> int:
    """Parses a set from hexadecimal ranges such as `30-39 5F`."""
    return sum(span(int(part.split("-")[0], 16), int(part.split("-")[-1], 16)) for part in text.split())


POSIX_CLASSES = {
    "alnum": _ranges("30-39 41-5A 61-7A"),
    "alpha": _ranges("41-5A 61-7A"),
    "ascii": _ranges("0-7F"),
    "blank": _ranges("9 20"),
    "cntrl": _ranges("0-1F 7F"),
    "digit": _ranges("30-39"),
    "graph": _ranges("21-7E"),
    "lower": _ranges("61-7A"),
    "print": _ranges("20-7E"),
    "punct": _ranges("21-2F 3A-40 5B-60 7B-7E"),
    "space": _ranges("9-D 20"),
    "upper": _ranges("41-5A"),
    "word": _ranges("30-39 41-5A 5F 61-7A"),
    "xdigit": _ranges("30-39 41-46 61-66"),
}
_SPACES = sum(1 << ord(space) for space in WHITESPACE)
# The joiners, and letters in circles and squares, are word characters though their categories say otherwise.
_OTHER_WORD_CHARACTERS = "200C-200D 24B6-24E9 1F130-1F149 1F150-1F169 1F170-1F189"


class Alphabet:
    """Character classes over the code points below a limit. A small limit keeps them cheap to build."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.everything = span(0, size - 1)

    def regex(self, members: int) -> str:
        bits = f"{members & self.everything:b}"[::-1]
        runs = "".join(rf"\U{run.start():08x}-\U{run.end() - 1:08x}" for run in re.finditer("1+", bits))
        return f"[{runs}]" if runs else r"[^\s\S]"

    def perl_class(self, letter: str) -> int:
        if letter == "w":
            return self._category("L", "M", "Nd", "Nl", "Pc") | _ranges(_OTHER_WORD_CHARACTERS)
        return self._category("Nd") if letter == "d" else _SPACES

    def folded(self, members: int) -> int:
        """`members` together with the other cases of its letters."""
        for cases in self._cases:
            if members & cases:
                members |= cases
        return members

    def unicode_class(self, written: str) -> int | None:
        """What `\\p{written}` holds, or None if there is no such class. Rare ones are not implemented."""
        *key, name = (
            re.sub("^is(?!c$)|[ _-]", "", part.lower()) for part in re.split("[=:]", written, maxsplit=1)
        )
        of_category, of_script = key in ([], ["gc"], ["generalcategory"]), key in ([], ["sc"], ["script"])
        if of_category and (members := self._named_category(name)) is not None:
            return members
        for names, ranges in unicode.SCRIPT_RANGES.items():
            if of_script and name in names:
                return _ranges(ranges)
        if of_script and name in unicode.SCRIPTS.split():
            if self is ASCII:
                return ~POSIX_CLASSES["alpha"] & self.everything if name in ("common", "zyyy") else 0
        elif not key and name in unicode.PROPERTIES.split():
            if (members := self._property(name)) is not None:
                return members
        elif of_category or of_script:
            return None
        raise NotImplementedError

    def _named_category(self, name: str) -> int | None:
        if name in ("lc", "casedletter"):
            return self._category("Lu", "Ll", "Lt")
        for entry in unicode.CATEGORIES.split():
            if name in entry.lower().split(":"):
                return self._category(entry.partition(":")[2])
        assigned = self.everything & ~self._category("Cn")
        return {"any": self.everything, "ascii": ASCII.everything, "assigned": assigned}.get(name)

    def _property(self, name: str) -> int | None:
        match name:
            case "alpha" | "alphabetic":
                return self._category("L", "Nl", "Mc")
            case "upper" | "uppercase":
                return self._where(str.isupper)
            case "lower" | "lowercase":
                return self._where(str.islower)
            case "space" | "wspace" | "whitespace":
                return _SPACES
            case "ahex" | "asciihexdigit":
                return POSIX_CLASSES["xdigit"]
        return None

    def _where(self, test: Callable[[str], bool]) -> int:
        return int("".join("01"[test(chr(code))] for code in reversed(range(self.size))), 2)

    def _category(self, *prefixes: str) -> int:
        return sum(members for name, members in self._categories.items() if name.startswith(prefixes))

    @cached_property
    def _categories(self) -> dict[str, int]:
        categories: dict[str, int] = defaultdict(int)
        start = 0
        for name, run in groupby(map(unicodedata.category, map(chr, range(self.size)))):
            end = start + len(list(run))
            categories[name] |= span(start, end - 1)
            start = end
        return categories

    @cached_property
    def _cases(self) -> list[int]:
        """The sets of letters that differ only in case."""
        letters = defaultdict(list)
        for letter in map(chr, range(self.size)):
            if letter.lower() != letter.upper():
                letters[letter.casefold()].append(letter)
        return [sum(1 << ord(letter) for letter in cases) for cases in letters.values() if len(cases) > 1]


ASCII = Alphabet(128)


def alphabet_for(text: str) -> Alphabet:
    return _alphabet(max(ord(max(text)).bit_length(), 11))


@lru_cache(maxsize=16)
def _alphabet(bits: int) -> Alphabet:
    return Alphabet(min(1 << bits, sys.maxunicode + 1))
