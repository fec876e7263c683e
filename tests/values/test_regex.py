"""Regexes match as Clinker's do. Each expected value is what `cxl eval` gave for `capture` or `matches`."""

import random

import pytest

from clinker_engine.values.regex.automaton import Automaton
from clinker_engine.values.regex.backtracking import longest_safe_text
from clinker_engine.values.regex.classes import ASCII, alphabet_for
from clinker_engine.values.regex.matching import Regex
from clinker_engine.values.regex.parse import parse, problem


def check(pattern, text, group, expected):
    automaton = Automaton(parse(pattern, ASCII if text.isascii() else alphabet_for(text)))
    for engine in Regex(pattern), automaton:
        assert engine.capture(text, group) == expected
        assert engine.matches(text) == (engine.capture(text, 0) is not None)


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        (r"\d+", "bay 42, shelf 7", "42"),
        (r"\d+", "bay ٤٢", "٤٢"),
        (r"(?-u:\d)+", "٤٢ or 42", "42"),
        (r"\w+", "¡größe_2!", "größe_2"),
        (r"\w+", "e\u0301a b", "e\u0301a"),
        (r"\w+", "x²", "x"),
        (r"\s", "a\xa0b", "\xa0"),
        (r"\s", "a\x1cb", None),
        (r"\S+", "\u2003gap\u2003", "gap"),
        ("ok$", "ok\n", None),
        ("(?m)ok$", "ok\nno", "ok"),
        ("(?m)ok$", "ok\r\nno", None),
        ("(?mR)ok$", "ok\r\nno", "ok"),
        ("(?m)^no", "ok\nno", "no"),
        (r"\Aok\z", "ok", "ok"),
        ("a.b", "a\nb", None),
        ("(?s)a.b", "a\nb", "a\nb"),
        ("a.b", "a\rb", "a\rb"),
        ("(?R)a.b", "a\rb", None),
        (r"\bton\b", "carton ton", "ton"),
        (r"\bton", "béton", None),
        (r"\Bton", "béton", "ton"),
        (r"\<t\w+", "at tea", "tea"),
        (r"\w\>", "at tea", "t"),
        (r"\b{start}\d", "a1 2", "2"),
        (r"\B", "", ""),
        ("(?i)kelvin", "\u212aELVIN", "\u212aELVIN"),
        ("(?i)i", "İı", None),
        ("(?i)ss", "ß", None),
        ("(?i)[^k]", "Kk-", "-"),
        ("a(?i)b|c", "C", "C"),
        ("(?i:a)b", "AB Ab", "Ab"),
        ("(?i)a(?-i)b", "AB Ab", "Ab"),
        (r"(?x) \d+ \  kg # weight", "12 kg", "12 kg"),
        ("(?x)[a b]+", "a b", "a"),
        ("(?U)<.+>", "<a><b>", "<a>"),
        ("(?U)<.+?>", "<a><b>", "<a><b>"),
        ("[[:alpha:]]+", "é1abc", "abc"),
        ("[[:^digit:]]+", "12ab3", "ab"),
        ("[[:punct:]]+", "a$+~b", "$+~"),
        ("[a-z&&[^aeiou]]+", "aerial", "r"),
        (r"[\d--[0-4]]+", "3456", "56"),
        ("[a-f~~d-k]+", "dcbgh", "cbgh"),
        ("[]x]+", "a]x]", "]x]"),
        ("[^]]+", "]ab]", "ab"),
        (r"[a\-z]+", "m-az", "-az"),
        ("[x-]+", "a-x", "-x"),
        ("[a[0-9]]+", "[a1]", "a1"),
        (r"\p{Lu}+", "éÉA", "ÉA"),
        (r"\pL+", "1дом2", "дом"),
        (r"\PL+", "ab12", "12"),
        (r"\p{Greek}+", "abγδ", "γδ"),
        (r"\p{sc=Cyrillic}+", "aдом", "дом"),
        (r"\p{Han}+", "a倉庫", "倉庫"),
        (r"\p{Sc}", "5 €", "€"),
        (r"\p{lowercase letter}+", "ABcd", "cd"),
        (r"(?i)\p{Lu}+", "1ab", "ab"),
        (r"\x41\u00e9\x{1F4E6}", "Aé📦", "Aé📦"),
        (r"\t\.\/\#", "\t./#", "\t./#"),
        ("a{2}", "aaa", "aa"),
        ("a{2,}?", "aaaa", "aa"),
        ("a{ 1, 2 }", "aaa", "aa"),
        ("a++a", "aaa", "aaa"),
        ("a{2}{2}", "aaaaa", "aaaa"),
        ("in|inch", "inch", "in"),
        ("", "abc", ""),
        ("x*", "abc", ""),
        ("(|a)+", "aa", ""),
        ("(a*)*b", "aab", "aab"),
        ("(?:a??)*", "aa", ""),
        ("}]", "}]", "}]"),
        (".*b|.*c", "bc", "bc"),
    ],
)
def test_the_first_match(pattern, text, expected):
    check(pattern, text, 0, expected)


@pytest.mark.parametrize(
    ("pattern", "text", "group", "expected"),
    [
        (r"(\w+)-(\d+)", "bin A-17", 2, "17"),
        (r"(?P<row>\w)(?<seat>\d)", "C4", 2, "4"),
        ("(?:x)(y)", "xy", 1, "y"),
        ("(a)|(b)", "b", 1, None),
        (r"(\d)+", "123", 1, "3"),
        ("((a)|b)+", "ab", 2, "a"),
        ("(a?)b", "b", 1, ""),
        ("(a*)*", "b", 1, ""),
        ("(a*)+", "aa", 1, "aa"),
        ("(a){0}(b)", "b", 2, "b"),
        ("(a)", "a", 2, None),
    ],
)
def test_a_group(pattern, text, group, expected):
    check(pattern, text, group, expected)


@pytest.mark.parametrize(
    "pattern",
    [
        r"^(\w+\s?)+$",
        r"(\w+_?)+\.csv$",
        "(a|a)*b",
        "(a|aa){1,60}b",
        "a*a*a*a*a*a*b",
        "a?" * 50 + "b",
        r"\w+\.",
    ],
)
def test_a_pattern_that_would_backtrack_for_years(pattern):
    text = "a" * 5000 + "!"
    assert longest_safe_text(parse(pattern, ASCII)) < 1000
    check(pattern, text, 0, None)


@pytest.mark.parametrize("pattern", [r"^\d{4}-\d\d$", "north|south", r"^[A-Z]+-(\d+)$", r"@(\w+)", ".*x.*"])
def test_an_ordinary_pattern_keeps_the_quicker_engine(pattern):
    assert longest_safe_text(parse(pattern, ASCII)) > 50


def test_a_match_survives_the_forgetting_of_steps():
    text = "".join(random.Random(1).choices("ab", k=5000)) + "a" + "b" * 20 + "c"
    check("(?:a|b)*(a[ab]{20})c", text, 1, "a" + "b" * 20)


def random_pattern(chance, depth=3):
    def part():
        if depth and chance.random() < 0.4:
            atom = f"({chance.choice(['', '', '?:'])}{random_pattern(chance, depth - 1)})"
        else:
            atom = chance.choice([*"aaabb .^$", "[ab]", r"\w", r"\b", r"\B", "(?m:^)", "(?m:$)"])
        count = chance.choice(["", "", "", "", "*", "+", "?", "{2}", "{0,2}", "{2,}"])
        return atom + count + "?" * (count != "" and chance.random() < 0.3)

    return "|".join(
        "".join(part() for _ in range(chance.randrange(4))) for _ in range(chance.choice([1, 1, 2]))
    )


def test_the_engines_agree():
    chance, compared = random.Random(0), 0
    for _ in range(300):
        pattern = random_pattern(chance)
        node, regex = parse(pattern, ASCII), Regex(pattern)
        automaton = Automaton(node)
        for length in range(min(longest_safe_text(node), 8)):
            text = "".join(chance.choices("aaabb \n", k=length))
            for group in range(4):
                assert automaton.capture(text, group) == regex.capture(text, group), (pattern, text, group)
            compared += 1
    assert compared > 1000


@pytest.mark.parametrize(
    "pattern",
    [
        "(",
        "a)",
        "[a",
        "[]",
        "[z-a]",
        r"[\d-z]",
        "*a",
        "a{",
        "a{,2}",
        "a{3,2}",
        "(?=a)",
        "(?<!a)b",
        "(?>a)",
        r"(a)\1",
        "(?P<n>a)(?P=n)",
        "(?P<n>a)(?P<n>b)",
        "(?P<1>a)",
        "(?#note)",
        "(?z)",
        "(?ii)",
        "(?)",
        r"a\Z",
        r"\e",
        r"\0",
        r"\Qa\E",
        r"[\b]",
        "\\",
        r"\x{110000}",
        r"\x{D800}",
        r"\xG1",
        r"\p{Nowhere}",
        "(?-u:.)",
        r"(?-u:\xFF)",
        r"\b{middle}",
        "(a{1000}){1000}",
        pytest.param("a" + "*" * 2000, id="a***"),
    ],
)
def test_a_refused_pattern(pattern):
    assert problem(pattern)


@pytest.mark.parametrize(
    "pattern",
    [
        "^*",
        "()",
        "a|",
        "(?i)",
        "[[:nope:]]",
        r"\-\ \%",
        "(?P<a.b>x)",
    ],
)
def test_an_odd_pattern_that_is_accepted(pattern):
    assert problem(pattern) is None
