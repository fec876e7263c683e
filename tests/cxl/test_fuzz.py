"""Whatever CXL is typed, checking ends well; and what passes compiles and runs."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lark import Token, UnexpectedToken

from clinker_engine.cxl.builtins.table import AGGREGATES, METHODS
from clinker_engine.cxl.checker.check import check
from clinker_engine.cxl.compiler.bindings import Bindings, Cell, Emitted, Fixed
from clinker_engine.cxl.compiler.programs import compile_transform
from clinker_engine.cxl.parser.lalr import feed
from clinker_engine.cxl.parser.lexer import tokens
from clinker_engine.cxl.parser.postlex import in_context
from clinker_engine.cxl.scope import CxlContext, RowType, Scope
from clinker_engine.cxl.syntax import ARITHMETIC, COMPARISONS, KEYWORDS, LOGICAL
from clinker_engine.values.errors import EvalError
from clinker_engine.values.types import ANY, FLOAT, INT, STRING
from clinker_engine.values.values import KINDS, to_literal
from tools.parser_tables import grammar

TYPES = {"n": INT, "m": INT.or_null(), "f": FLOAT, "s": STRING, "x": ANY}
ROWS = [(3, None, 0.5, "a,b", [1]), (-(2**63), 0, float("inf"), "", {"k": None}), (0, 7, -1.0, "é", "7")]
ATOMS = [*TYPES, "0", "2", "1.5", '"a"', "'%Y'", "null", "true", "#2024-02-29#", "[]", "[n, s]", "{k: n}"]
OPERATORS = sorted({*ARITHMETIC, *COMPARISONS, *LOGICAL, "??"})
MARKS = [*"()[]{},.:=#'\"\\$\n ", "=>", "&&", "é", "🚚", "$window.", "$vars.", "each", "any(", "count(*)"]
many = settings(max_examples=settings().max_examples * 10)


def grown(inner):
    arguments = st.lists(inner | inner.map("it => {}".format), max_size=2).map(", ".join)
    return st.one_of(
        st.builds("({} {} {})".format, inner, st.sampled_from(OPERATORS), inner),
        st.builds("({}).{}({})".format, inner, st.sampled_from(sorted(METHODS)), arguments),
        st.builds("(if {} then {} else {})".format, inner, inner, inner),
        st.builds("match {} {{ {} => 1, _ => {} }}".format, inner, inner, inner),
        st.builds("{}[{}]".format, inner, inner),
    )


programs = st.recursive(st.sampled_from(ATOMS), grown, max_leaves=5).map("emit r = {}".format)
words = st.sampled_from([*ATOMS, *OPERATORS, *MARKS, *sorted(KEYWORDS), *AGGREGATES])
soup = st.lists(words | words.map("{} ".format), max_size=12).map("".join)


@st.composite
def damaged(draw):
    text = draw(programs)
    at = draw(st.integers(0, len(text)))
    return text[:at] + draw(words) + text[at + draw(st.integers(0, 3)) :]


@many
@given(soup | damaged() | st.text(max_size=20), st.sampled_from(CxlContext))
def test_nothing_raises_and_every_range_is_inside_the_text(text, role):
    checked = check(text, Scope(role=role, row=RowType(TYPES)))
    spans = [node.span for node in checked.nodes]
    for found in checked.diagnostics:
        spans += [found.at, *(edit.at for fix in found.fixes for edit in fix.edits)]
    assert all(0 <= start <= end <= len(text) for start, end in spans)


@pytest.fixture(scope="module")
def lark():
    return grammar()


@many
@given(programs | soup | damaged())
def test_the_saved_tables_stop_at_the_same_token_as_lark(lark, text):
    names = {one.pattern.value: one.name for one in lark.terminals}
    theirs, ours = lark.parse_interactive(), [0]
    for token in in_context(tokens(text), len(text), ())[0]:
        try:
            theirs.feed_token(Token(names.get(token.type, token.type), token.text))
        except UnexpectedToken:
            assert not feed(token, ours)
            return
        assert feed(token, ours)


@many
@given(programs)
def test_what_is_accepted_gives_a_value_or_an_error_of_cxl(text):
    checked = check(text, Scope(row=RowType(TYPES)))
    if not any(found.code.rejected for found in checked.diagnostics):
        layout = Bindings({name: Cell(index, kind) for index, (name, kind) in enumerate(TYPES.items())})
        run, _ = compile_transform(checked, layout, [Emitted("r", Fixed(None))])
        with contextlib.suppress(EvalError):
            assert all(type(value) in KINDS and to_literal(value) for (value,) in run(ROWS, lambda *_: None))
