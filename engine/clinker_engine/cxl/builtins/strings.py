"""Methods of strings, and of strings that are paths. Positions and lengths count code points."""

import operator
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from clinker_engine.cxl.builtins.base import (
    ArgumentKind,
    Builtin,
    Example,
    Parameter,
    always,
    count,
    text,
    whole,
)
from clinker_engine.values.errors import EvalError
from clinker_engine.values.types import ANY, ARRAY, BOOL, INT, NULL, STRING, Kind
from clinker_engine.values.values import WHITESPACE, Value, to_text

if TYPE_CHECKING:
    from clinker_engine.values.regex.matching import Regex

MAX_STRING_BYTES = 10 * 1024 * 1024

_TEXT = text("text")
_TEXT_OR_ARRAY = _TEXT.replace(also=(Kind.ARRAY,))
_PATH = text("path")
_PATTERN = Parameter("pattern", STRING, role=ArgumentKind.REGEX)
_PADDING = (count("width"), Parameter("fill", STRING, optional=True))
_OR_NULL = always(STRING.or_null())


def _size(value: Value) -> int | None:
    number = whole(value)
    return number if number is not None and number >= 0 else None


def _substring(text: str, start: Value, length: Value = None) -> str:
    return text[_size(start) :][: _size(length)]


def _left(text: str, length: Value) -> str | None:
    return None if (size := _size(length)) is None else text[:size]


def _right(text: str, length: Value) -> str | None:
    return None if (size := _size(length)) is None else text[max(len(text) - size, 0) :]


def _check_size(size: int) -> None:
    if size > MAX_STRING_BYTES:
        raise EvalError(f"the result would have {size:,} bytes, and a string may have 10 MiB")


def _bytes(text: str) -> int:
    return len(text.encode(errors="replace"))


def _pad(justify: Callable[[str, int, str], str], text: str, width: Value, fill: Value = None) -> str | None:
    if (size := _size(width)) is None:
        return None
    if size > len(text):
        _check_size(size - len(text) + _bytes(text))
    return justify(text, size, fill[0] if type(fill) is str and fill else " ")


def _repeat(text: str, times: Value) -> str | None:
    if (size := _size(times)) is None:
        return None
    _check_size(_bytes(text) * size)
    return text * size


def _split(text: str, separator: str) -> list[str]:
    return text.split(separator) if separator else ["", *text, ""]


def _join(items: Value, separator: str) -> str | None:
    return separator.join(map(to_text, items)) if type(items) is list else None


def _concat(text: str, *parts: Value) -> str:
    for part in parts:
        text += part if type(part) is str else to_text(part)
    return text


def _matches(text: Value, regex: "Regex | None") -> bool | None:
    return regex.matches(text) if regex and type(text) is str else None


def _capture(text: str, regex: "Regex | None", group: Value = None) -> str | None:
    return regex.capture(text, _size(group) or 0) if regex else None


def _find(items: list[Value], test: Callable[[Value], Value]) -> Value:
    return next((item for item in items if test(item) is True), None)


def _trimmed(path: str) -> str:
    """`path` without its trailing slashes and `/.`."""
    end = len(path)
    while end > 1 and path.endswith(("/", "/."), 0, end):
        end -= 1
    return path[:end]


def _file_name(path: str) -> str | None:
    name = _trimmed(path).rpartition("/")[2]
    return None if name in ("", ".", "..") else name


def _stem_and_extension(path: str) -> tuple[str | None, str | None]:
    name = _file_name(path)
    stem, _, extension = (name or "").rpartition(".")
    return (stem, extension) if stem else (name, None)


def _parent(path: str) -> str | None:
    path = _trimmed(path)
    return None if path in ("", "/") else _trimmed(path[: path.rfind("/") + 1])


# fmt: off
STRING_METHODS = (
    Builtin(
        "upper", _TEXT, (), STRING,
        "The text in upper case.",
        Example('"Ana".upper()', '"ANA"'), str.upper,
    ),
    Builtin(
        "lower", _TEXT, (), STRING,
        "The text in lower case.",
        Example('"Ana".lower()', '"ana"'), str.lower,
    ),
    Builtin(
        "trim", _TEXT, (), STRING,
        "The text without white space at either end.",
        Example('"  a b ".trim()', '"a b"'), operator.methodcaller("strip", WHITESPACE),
    ),
    Builtin(
        "trim_start", _TEXT, (), STRING,
        "The text without white space at its start.",
        Example('"  a ".trim_start()', '"a "'), operator.methodcaller("lstrip", WHITESPACE),
    ),
    Builtin(
        "trim_end", _TEXT, (), STRING,
        "The text without white space at its end.",
        Example('"  a ".trim_end()', '"  a"'), operator.methodcaller("rstrip", WHITESPACE),
    ),
    Builtin(
        "reverse", _TEXT, (), STRING,
        "The text backwards.",
        Example('"stock".reverse()', '"kcots"'), operator.itemgetter(slice(None, None, -1)),
    ),
    Builtin(
        "length", _TEXT_OR_ARRAY, (), INT,
        "The number of characters in a string, or of elements in an array.",
        Example('"crate".length()', "5"), len,
    ),
    Builtin(
        "starts_with", _TEXT, (text("prefix"),), BOOL,
        "Whether the text begins with `prefix`. Case matters.",
        Example('"SKU-17".starts_with("SKU")', "true"), str.startswith,
    ),
    Builtin(
        "ends_with", _TEXT, (text("suffix"),), BOOL,
        "Whether the text ends with `suffix`. Case matters.",
        Example('"report.CSV".ends_with(".csv")', "false"), str.endswith,
    ),
    Builtin(
        "contains", _TEXT, (text("part"),), BOOL,
        "Whether `part` occurs in the text. Case matters.",
        Example('"north-east".contains("east")', "true"), operator.contains,
    ),
    Builtin(
        "replace", _TEXT, (text("old"), text("new")), STRING,
        "The text with every `old` changed to `new`. `old` is plain text, not a regex.",
        Example('"1.200.000".replace(".", "")', '"1200000"'), str.replace,
    ),
    Builtin(
        "substring", _TEXT, (count("start"), count("length", optional=True)), STRING,
        "The characters from `start` on, counting from 0. A negative or null `start` means 0, "
        "and such a `length` means all the rest.",
        Example('"2025-03-14".substring(5, 2)', '"03"'), _substring,
    ),
    Builtin(
        "left", _TEXT, (count("length"),), STRING,
        "The first `length` characters. A negative `length` gives null.",
        Example('"DE-10115".left(2)', '"DE"'), _left, gives=_OR_NULL,
    ),
    Builtin(
        "right", _TEXT, (count("length"),), STRING,
        "The last `length` characters. A negative `length` gives null.",
        Example('"DE-10115".right(5)', '"10115"'), _right, gives=_OR_NULL,
    ),
    Builtin(
        "pad_left", _TEXT, _PADDING, STRING,
        "The text filled at its start to `width` characters. It fills with the first character of `fill`, "
        "or with spaces, and never cuts.",
        Example('"B7".pad_left(6, "*")', '"****B7"'), partial(_pad, str.rjust), gives=_OR_NULL,
    ),
    Builtin(
        "pad_right", _TEXT, _PADDING, STRING,
        "The text filled at its end to `width` characters. It fills with the first character of `fill`, "
        "or with spaces, and never cuts.",
        Example('"ab".pad_right(4, ".")', '"ab.."'), partial(_pad, str.ljust), gives=_OR_NULL,
    ),
    Builtin(
        "repeat", _TEXT, (count("times"),), STRING,
        "The text, `times` over. A result of more than 10 MiB fails the row.",
        Example('"=-".repeat(2)', '"=-=-"'), _repeat, gives=_OR_NULL,
    ),
    Builtin(
        "split", _TEXT, (text("separator"),), ARRAY,
        "The parts between the separators, empty ones included. An empty separator gives each character, "
        "and an empty string at both ends.",
        Example('"red;;blue".split(";")', '["red", "", "blue"]'), _split,
    ),
    Builtin(
        "join", _TEXT_OR_ARRAY.replace(name="items"), (text("separator"),), STRING,
        "The elements of an array as one string. A null element is empty. On a string it gives null.",
        Example('["a", 1, null].join("-")', '"a-1-"'), _join,
        gives=lambda receiver: NULL if receiver.kind is Kind.STRING else STRING.or_null(),
        null_advice="`join` is for arrays, and `concat` joins text",
    ),
    Builtin(
        "concat", _TEXT, (Parameter("part", STRING, repeats=True),), STRING,
        "The text followed by each `part`. Null parts are skipped, but a null text gives null.",
        Example('"Ana".concat(" ", null, "Diaz")', '"Ana Diaz"'), _concat,
    ),
    Builtin(
        "matches", _TEXT, (_PATTERN,), BOOL,
        "Whether the regex matches anywhere in the text. Write `^` and `$` to test the whole of it. "
        "A pattern that is not a string literal gives null.",
        Example('"A-17x".matches("[A-Z]-[0-9]+")', "true"), _matches, gives=always(BOOL.or_null()),
    ),
    Builtin(
        "find", _TEXT_OR_ARRAY, (_PATTERN,), BOOL,
        "On a string, the same as `matches`; on an array, the first element for which `it => test` is true. "
        "If there is no such element it gives null.",
        Example("[3, 8, 12].find(it => it > 5)", "8"), _matches, each=_find,
        typing=lambda given: None if given[0].kind is Kind.STRING else ANY, gives=always(BOOL.or_null()),
    ),
    Builtin(
        "capture", _TEXT, (_PATTERN, count("group", optional=True)), STRING,
        "The text of the regex's first match, or of one numbered group in it. Without a match it gives null, "
        "as does a pattern that is not a string literal.",
        Example('"lot 204/B".capture("([0-9]+)/(.)", 1)', '"204"'), _capture, gives=_OR_NULL,
    ),
)

PATH_METHODS = (
    Builtin(
        "file_name", _PATH, (), STRING,
        "The last part of a path. Only `/` separates parts.",
        Example('"in/2025/sales.csv".file_name()', '"sales.csv"'), _file_name, gives=_OR_NULL,
    ),
    Builtin(
        "file_stem", _PATH, (), STRING,
        "The file's name without its last extension.",
        Example('"in/sales.csv.gz".file_stem()', '"sales.csv"'),
        lambda path: _stem_and_extension(path)[0], gives=_OR_NULL,
    ),
    Builtin(
        "extension", _PATH, (), STRING,
        "What follows the last dot of the file's name, or null.",
        Example('"in/sales.csv.gz".extension()', '"gz"'),
        lambda path: _stem_and_extension(path)[1], gives=_OR_NULL,
    ),
    Builtin(
        "parent", _PATH, (), STRING,
        "The path without its last part. A bare name has the empty string as its parent.",
        Example('"in/2025/sales.csv".parent()', '"in/2025"'), _parent, gives=_OR_NULL,
    ),
    Builtin(
        "parent_name", _PATH, (), STRING,
        "The name of the folder that holds the file, or null.",
        Example('"in/2025/sales.csv".parent_name()', '"2025"'),
        lambda path: _file_name(_parent(path) or ""), gives=_OR_NULL,
    ),
)
# fmt: on
