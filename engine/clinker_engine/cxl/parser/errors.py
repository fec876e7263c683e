"""Messages and fixes for syntax errors. Most come from writing SQL, Python or JavaScript in CXL."""

import re
from collections.abc import Container
from typing import NamedTuple

from clinker_engine.cxl.parser.lexer import Token, tokens
from clinker_engine.cxl.parser.postlex import END
from clinker_engine.cxl.syntax import KEYWORDS
from clinker_engine.diagnostics.codes.cxl import CXL_SYNTAX
from clinker_engine.diagnostics.diagnostic import Diagnostic, replacement
from clinker_engine.text.source import Span
from clinker_engine.values.values import INT_MAX

# Other languages' operators, each with the CXL tokens to try in its place.
SPELLINGS = {
    "&&": ("and",),
    "&": ("and",),
    "||": ("or",),
    "!": ("not",),
    "=": ("==", "=>"),
    "===": ("==",),
    "!==": ("!=",),
    "<>": ("!=",),
    "=<": ("<=",),
    "->": ("=>",),
    "==": ("=",),
    ":=": ("=",),
    ":": ("=", "=>"),
    "?.": (".",),
    "::": (".",),
    ";": ("NEWLINE",),
}


class Mistake(NamedTuple):
    """A common mistake, found where `pattern` touches the bad token. Group `at`, if any, is its span."""

    pattern: str
    message: str
    rewrite: str | None = None


_VALUE = r"[\w.]+"
_KEYWORD = "|".join(sorted(KEYWORDS))
# These can parse, as a row of statements, and then fail as unknown names.
_MISTAKES_THAT_PARSE = (
    Mistake(r"(?P<at>--) [A-Za-z].*|^\s*--", "comments start with `#`", "#"),
    Mistake(r"(?i)(?P<at>\bcase\s+when\b).*", "CXL has no `case`; write `if c then a else b`, or a `match`"),
    Mistake(r"\b(?P<at>elif|elsif|elseif)\b.*", "write `else if`", "else if"),
    Mistake(rf"(?i)({_VALUE})\s+is\s+not\s+null\b", "CXL has no `is`; use `is_null`", r"not \1.is_null()"),
    Mistake(rf"(?i)({_VALUE})\s+is\s+(null|none)\b", "CXL has no `is`; use `is_null`", r"\1.is_null()"),
    Mistake(
        rf"(?i)({_VALUE})\s+between\s+(\S+)\s+and\s+([^\s)]+)",
        "CXL has no `between`; compare with each bound",
        r"(\1 >= \2 and \1 <= \3)",
    ),
    Mistake(
        r"(?i)(?<=\w )i?like(?= *[\"'])", "CXL has no `like`; use `starts_with`, `contains` or `matches`"
    ),
    Mistake(
        r"(?i)(?<=[\w)\"'] )(not +)?in(?= *[\[(])",
        "CXL has no `in` test; join comparisons with `or`, or write `[a, b].any(it => it == x)`",
    ),
    Mistake(r"(?<![\w.])[0-9]+(\.[0-9]+)?[eE][-+]?[0-9]+", "numbers have no exponent; write all the digits"),
    Mistake(r"(?<![\w.])0[xob][0-9A-Fa-f]+", "numbers are written in decimal only"),
    Mistake(r"(?<![\w.])([0-9]+)_([0-9]+)(?:_([0-9]+))?\b", "numbers cannot hold `_`", r"\1\2\3"),
    Mistake(r"\b(?P<at>f)[\"']", "strings have no placeholders; join the parts with `concat`"),
    Mistake(
        r"(?P<at>\$source\.\w+)(?=\.\w+\().*",
        "a method cannot follow a `$source` variable directly; put the variable in parentheses",
        r"(\g<at>)",
    ),
)
_MISTAKES = (
    *_MISTAKES_THAT_PARSE,
    Mistake(r"^\s*(?P<at>//)", "comments start with `#`", "#"),
    Mistake(r"(?P<at>//) *[A-Za-z]+ [A-Za-z].*", "comments start with `#`", "#"),
    Mistake(r"/\*(.*?)\*/\s*$", "comments start with `#` and run to the end of the line", r"#\1"),
    Mistake(r"/\*", "comments start with `#` and run to the end of the line"),
    Mistake(r"//", "there is no `//`: comments start with `#`, and `/` on two ints already truncates"),
    Mistake(r"\*\*|\^", "CXL has no power operator; multiply instead"),
    Mistake(r"[-+*/]=", "CXL has no such operator; write it out, as in `emit n = n + 1`"),
    Mistake(
        r"(?P<at>\$\w+)\b(?! *\.) *\S?", "a variable has two parts, as in `$vars.limit` or `$source.row`"
    ),
    Mistake(r"[“”„]([^“”\"]*)[“”]", "these are typographic quotes; write plain ones", r'"\1"'),
    Mistake(r"[‘’]([^‘’']*)[‘’]", "these are typographic quotes; write plain ones", r"'\1'"),
    Mistake("\u00a0", "this is a no-break space; write an ordinary one", " "),
    Mistake(r"`[^`]*`", "names cannot be quoted, and strings take `\"` or `'`"),
    Mistake(r"(?i)(?P<at>\bcast)\(.*", "convert with a method, such as `x.to_int()` or `x.to_string()`"),
    Mistake(r"(?P<at>\bfor\b)(?= \w+ in\b)", "a comprehension has one `for`, inside `[ ]`; use `flat_map`"),
    Mistake(
        r"(?<=[\w)] )as +(int|float|string|bool|decimal|date)\b",
        "CXL has no casts; convert with a method, such as `to_float()`",
    ),
    Mistake(r"(?<![\w)\]\"'])\.([0-9]+)", "a float needs a digit before the dot", r"0.\1"),
    Mistake(r"(?<![\w.])(?P<at>([0-9]+)\.)(?!\w) *\S?", "a float needs a digit after the dot", r"\2.0"),
    Mistake(r"\b(?P<at>now *\( *\))", "`now` takes no parentheses", "now"),
    Mistake(r"(?P<at>\blambda +\w+ *:|(?<=\()(?!it\b)\(?\w+\)? *=>)", "a closure is written `it => ...`"),
    Mistake(r"\bit *=>", "a closure can only be the argument of a method, such as `map` or `filter`"),
    Mistake(
        r"(?P<at>\bcount *\( *distinct\b)", "there is no `count(distinct x)`; put `distinct by x` upstream"
    ),
    Mistake(r"\$window\.distinct\b", "Clinker cannot parse `$window.distinct`; use `$window.collect`"),
    Mistake(
        r"\bdistinct by \w+(?P<at> *[,.].*)", "`distinct by` takes one plain name; build the key in a `let`"
    ),
    Mistake(r"\bemit (?P<at>each *=)", "`each` starts a block after `emit`; choose another name"),
    Mistake(r"\bemit (?P<at>\w+(\.\w+)+) *=", "an emitted name cannot hold a dot; rename it in the sink"),
    Mistake(r"\bemit (?P<at>[\"'].*?[\"']) *=", "an emitted name cannot be quoted; rename it in the sink"),
    Mistake(r"\b(emit|let) (?P<at>[0-9]\w*) *=", "a name cannot start with a digit"),
    Mistake(rf"\b(emit|let) (?P<at>{_KEYWORD}) *=", "this is a keyword, so it cannot be a name"),
    Mistake(r"\bemit (?P<at>(\w+))\s*$", "`emit` needs a value: `emit name = value`", r"\2 = \2"),
    Mistake(
        r"^\s*(?P<at>(\w+) *=)(?![=>])",
        "to write a column, start with `emit`; for a local, `let`",
        r"emit \2 =",
    ),
    Mistake(r"\btrace\b.*?\bif\b.*?(?P<at>\bthen +)", "`trace if` takes no `then`", ""),
    Mistake(r"\buse [\w.]+(?P<at>\.\*)", "import the module itself, and call `module.function(x)`", ""),
    Mistake(r"\bfn .*?(?P<at>: *\w+)", "parameters have no types", ""),
    Mistake(r"(?:^|[{,])\s*(?P<at>else|default) *=>", "the last arm of a `match` is `_ => value`", "_"),
    Mistake(r"(?P<at>, *)\)", "a comma cannot follow the last argument", ""),
    Mistake(r"\[[^\[\]{]*(?P<at>:)[^\[\]]*\]", "CXL has no slices; use `substring`, `left` or `right`"),
    Mistake(r"(?P<at>\?)(?!\?)(?<!\?\?)", "CXL has no `c ? a : b`; write `if c then a else b`"),
    Mistake(r"\|", "CXL has no `|`; chain methods with `.`, and give each `match` pattern its own arm"),
    Mistake(r"\w*[^\W\x00-\x7f]\w*", "names are ASCII letters, digits and `_`; rename with `source_name`"),
)
_SEARCH_WIDTH = 160
_CLOSERS = {"(": ")", "[": "]", "{": "}", "ARMS": "}"}


def common_mistake_at(text: str, span: Span, *, parsed: bool = False) -> Diagnostic[Span] | None:
    """The diagnostic for a common mistake that explains the error at `span`, if there is one."""
    start = max(
        text.rfind("\n", max(span.start - _SEARCH_WIDTH, 0), span.start) + 1, span.start - _SEARCH_WIDTH
    )
    line = text[start : span.start + _SEARCH_WIDTH].partition("\n")[0].rstrip("\r")
    here = span.start - start
    strings = [token.span for token in tokens(line) if token.type == "STRING"]
    for mistake in _MISTAKES_THAT_PARSE if parsed else _MISTAKES:
        for found in re.finditer(mistake.pattern, line):
            if any(string.start < found.start() < string.end for string in strings):
                continue
            if found.start() <= here < found.end() or here >= found.end() == len(line):
                at = Span(*found.span("at" if found.groupdict().get("at") else 0)).shifted(start)
                if mistake.rewrite is None:
                    return Diagnostic(CXL_SYNTAX, at, mistake.message)
                fix = replacement(at, found.expand(mistake.rewrite), "" if mistake.rewrite else "Remove it")
                return Diagnostic(CXL_SYNTAX, at, mistake.message, fixes=(fix,))
    return None


def misspelt(text: str, token: Token, meant: str) -> Diagnostic[Span]:
    start, end = token.span
    if token.text == ";":
        rest = text[end : end + _SEARCH_WIDTH].lstrip(" \t")
        gap = Span(start, min(end + _SEARCH_WIDTH, len(text)) - len(rest))
        separator = "\n" if rest[:1].isalpha() else " " * rest.startswith("#")
        fixes = (replacement(gap, separator, "Remove the `;`", safe=True),)
        return Diagnostic(CXL_SYNTAX, token.span, "a statement ends with its line, not with `;`", fixes=fixes)
    written = meant
    if meant.isalpha():
        written = " " * (text[start - 1 : start] not in " \t\n([") + meant + " " * (text[end] != " ")
    elif token.text == ":" and text[start - 1] != " ":
        written = f" {meant}"
    message = f"CXL writes `{meant}` here, not `{token.text}`"
    joins_text = meant == "or" and text[end:].lstrip()[:1] in ("'", '"')
    if joins_text:
        return Diagnostic(CXL_SYNTAX, token.span, "CXL has no `||`; to join text, write `a.concat(b)`")
    if token.text == "?.":
        message += "; a method of null already gives null"
    fix = replacement(token.span, written, f"Replace with `{meant}`", safe=True)
    return Diagnostic(CXL_SYNTAX, token.span, message, fixes=(fix,))


def broken_line(text: str, before: Token, after: Token) -> Diagnostic[Span]:
    gap = Span(before.span.end, after.span.start)
    leads = before.type in ("NAME", "INT", "FLOAT", "STRING", "DATE", ")", "]", "true", "false", "null")
    culprit = after if leads else before
    where = f"start with `{after.text}`" if leads else f"end after `{before.text}`"
    message = f"a line cannot {where}, even inside parentheses; join the lines, or split the work with `let`"
    tight = before.type in ("(", ".") or after.type in (")", ".", ",")
    fix = replacement(gap, "" if tight else " ", "Join the lines", safe=True)
    return Diagnostic(CXL_SYNTAX, culprit.span, message, fixes=() if "#" in gap.of(text) else (fix,))


def unclosed(opener: Token) -> Diagnostic[Span]:
    return Diagnostic(CXL_SYNTAX, opener.span, f"this `{opener.text}` has no `{_CLOSERS[opener.type]}`")


def unexpected(text: str, statement: list[Token], expected: Container[str]) -> Diagnostic[Span]:
    """The diagnostic for an unexpected token, the last of `statement`, which holds the tokens so far."""
    token = statement[-1]
    if message := _bad_literal(token):
        return Diagnostic(CXL_SYNTAX, token.span, message)
    written = [one for one in statement if one.type not in ("NEWLINE", END)]
    ends = token is not written[-1]
    place = Span(written[-1].span.end, written[-1].span.end) if ends else token.span
    if mistake := common_mistake_at(text, place):
        return mistake
    opener = _innermost_open(written[: None if ends else -1])
    wants_value = "INT" in expected and "let" not in expected and "}" not in expected
    if wants_value and (ends or len(written) > 1):
        return _missing_value(written[-1 if ends else -2], None if ends else token)
    if opener and opener.type == "if":
        return _missing_then(opener, written[-1], ends)
    if opener and (ends or token.type in ("emit", "let", "filter", ")", "]", "}")):
        return unclosed(opener)
    if token.type in (")", "]", "}") and not opener:
        return Diagnostic(CXL_SYNTAX, token.span, f"this `{token.text}` closes nothing")
    wanted = _wanted(expected, opener)
    if ends:
        return Diagnostic(CXL_SYNTAX, written[-1].span, f"expected {wanted} after `{written[-1].text}`")
    note = (
        "; it is a keyword, so it cannot be a name" if token.type in KEYWORDS and "NAME" in expected else ""
    )
    return Diagnostic(CXL_SYNTAX, token.span, f"expected {wanted}, not {_shown(token)}{note}")


def _bad_literal(token: Token) -> str | None:
    if token.type == "OPEN_STRING":
        return f"this string has no closing `{token.text[0]}` on its line"
    if token.type != "INVALID":
        return None
    if token.text.isascii() and token.text.isdigit():
        return f"this number is too large for an int, which ends at {INT_MAX}; add `.0` for a float"
    if not token.text.startswith("#"):
        return None
    if re.fullmatch(r"#\d{1,4}-\d\d?-\d\d?#", token.text):
        return "there is no such day"
    if re.match(r"#\d+-\d+-\d+[T ]\d", token.text):
        return 'a date literal has no time; write `"2024-01-31T10:00:00".to_datetime()`'
    if re.match(r"#\d+[-/.]\d", token.text):
        return "a date is written `#2024-01-31#`, year first and with a `#` at each end"
    return "`#` and a digit starts a date; for a comment, put a space after the `#`"


def _innermost_open(written: list[Token]) -> Token | None:
    """The bracket, or the `if`, that still waits for its end."""
    waiting: list[Token] = []
    for token in written:
        comprehension = token.type == "if" and waiting and waiting[-1].type == "["
        if token.type in _CLOSERS or (token.type == "if" and not comprehension):
            waiting.append(token)
        elif waiting and token.type == _CLOSERS.get(waiting[-1].type, "then"):
            waiting.pop()
    return waiting[-1] if waiting else None


def _missing_value(before: Token, found: Token | None) -> Diagnostic[Span]:
    if not found:
        return Diagnostic(CXL_SYNTAX, before.span, f"a value must follow `{before.text}` on the same line")
    message = f"expected a value after `{before.text}`, not {_shown(found)}"
    if found.text in KEYWORDS:
        message += "; a column named like a keyword must be renamed with `source_name` to be read"
    return Diagnostic(CXL_SYNTAX, found.span, message)


def _missing_then(opener: Token, last: Token, ends: bool) -> Diagnostic[Span]:
    if last.type == "??":
        return Diagnostic(CXL_SYNTAX, last.span, "in the condition of an `if`, `??` needs parentheses")
    message = "expected `then` after the condition: write `if condition then a else b`"
    return Diagnostic(CXL_SYNTAX, Span(opener.span.start, last.span.end) if ends else last.span, message)


def _wanted(expected: Container[str], opener: Token | None) -> str:
    if "let" in expected or "+" in expected:
        return f"an operator or `{_CLOSERS[opener.type]}`" if opener else "an operator or a new statement"
    if "INT" in expected:
        return "a value"
    known = (("NAME", "a name"), *((kind, f"`{kind}`") for kind in ("=", "=>", ".", ":", "in", "(", ",")))
    closers = ((kind, f"`{kind}`") for kind in (")", "]", "{", "}"))
    return " or ".join(words for kind, words in (*known, *closers) if kind in expected) or "something else"


def _shown(token: Token) -> str:
    return f"`{token.text[:30]}`" if token.text.isprintable() else f"the character U+{ord(token.text[0]):04X}"
