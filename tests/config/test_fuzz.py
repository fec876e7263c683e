"""Whatever is typed, reading ends well, and the same way however it is done."""

from unittest import mock

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from clinker_engine.config import incremental
from clinker_engine.config.tree import Scalar, YamlMap, plain
from clinker_engine.config.yaml import composer
from clinker_engine.config.yaml.reader import read_yaml
from clinker_engine.config.yaml.styles import written
from clinker_engine.diagnostics.diagnostic import Edit, apply_edits
from clinker_engine.text.source import SourceText, Span
from tests.config.support import BASE, read
from tests.support import EXAMPLES

SEEDS = [BASE, *(path.read_text(encoding="utf-8") for path in sorted(EXAMPLES.glob("*.yaml")))]
MARKS = [*" \t\n\r:-,[]{}'\"#&*!|>?%@`\\$", "\r\n", ": ", "- ", "\n  ", "\n    ", "\n---\n", "\n...\n", "? "]
ODD = ["é", "🚚", "\xa0", "\u2028", "\x85", "\x0c", "\0", "\ufeff", "\\u", "\\ud83d", "!!str ", "!!int "]
LINKS = ["&a ", "*a", "<<: ", "${X}", "${X:-y}", "$$", "|2", ">-"]
many = settings(max_examples=settings().max_examples * 4)


@st.composite
def damaged(draw):
    text, dice = draw(st.sampled_from(SEEDS)), draw(st.randoms(use_true_random=True))
    for _ in range(draw(st.integers(1, 4))):
        start = dice.randrange(len(text) + 1)
        end = start + dice.choice([0, 0, 0, 1, 1, 2, 7, 40])
        text = text[:start] + dice.choice([""] * 8 + MARKS + ODD + LINKS) + text[end:]
    return text


soup = st.lists(st.sampled_from([*MARKS, *ODD, *LINKS, "a", "b: ", "nodes:\n"]), max_size=14).map("".join)
texts = damaged() | soup


def outcome(found):
    """All that a reading gives, in offsets of the file."""
    diagnostics = [
        (
            one.at,
            one.code.name,
            one.message,
            [(edit.at, edit.text) for fix in one.fixes for edit in fix.edits],
        )
        for one in (diagnostic.moved(found.span) for diagnostic in found.diagnostics)
    ]
    return sorted(diagnostics), [(one.text, found.span(one.place)) for one in scalars(found.tree)]


def scalars(value):
    if isinstance(value, Scalar):
        return [value]
    if isinstance(value, YamlMap):
        return [one for key, inner, _ in value.entries.values() for one in (key, *scalars(inner))]
    return [one for item in value.items for one in scalars(item)]


@many
@given(texts)
def test_nothing_raises_and_every_range_is_inside_the_text(text):
    found = read(text)
    diagnostics, placed = outcome(found)
    spans = [at for _, at in placed]
    spans += (span for at, _, _, edits in diagnostics for span in (at, *(edited for edited, _ in edits)))
    spans += (found.span(one.locate(Span(0, len(one.text)))) for one in scalars(found.tree))
    assert all(0 <= start <= end <= len(text) for start, end in spans)


@many
@given(texts)
def test_both_parsers_give_the_same(text):
    with mock.patch.object(composer, "PARSER", yaml.BaseLoader):
        pure = outcome(read(text))
    with mock.patch.object(composer, "PARSER", yaml.CBaseLoader):
        assert outcome(read(text)) == pure


@many
@given(texts)
def test_reading_node_by_node_agrees_with_reading_whole(text):
    by_node = read(text)
    with mock.patch.object(incremental, "cut", lambda text, last: None):
        whole = read(text)
    is_valid = [all(one.code.name != "yaml-syntax" for one in way.diagnostics) for way in (by_node, whole)]
    assert is_valid[0] == is_valid[1]
    if is_valid[0]:
        assert outcome(by_node) == outcome(whole)


@many
@given(damaged(), st.randoms(use_true_random=True))
def test_cutting_around_an_edit_agrees_with_cutting_anew(text, dice):
    last = incremental.cut(text)
    for _ in range(10):
        starts = last.offsets if last and dice.random() < 0.7 else range(len(text) + 1)
        start = max(dice.choice(starts) + dice.randint(-2, 4), 0)
        end = start + dice.choice([0, 0, 1, 2, 40, 400])
        nodes = last.items if last else ()
        typed = dice.choice([*MARKS, *nodes, "", "", "a: b\n", "\n  - ", "\n  -", "nodes:\n"])
        text = text[:start] + typed + text[end:]
        last = incremental.cut(text, last)
        assert last == incremental.cut(text)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", " \n"),
        lambda text: text.removesuffix("\n"),
    ],
    ids=["crlf", "bom", "trailing spaces", "no final newline"],
)
@given(data=st.data())
def test_how_a_file_is_saved_moves_no_diagnostic(saved, data):
    text = data.draw(st.sampled_from(SEEDS))
    at = data.draw(st.integers(0, len(text) - 2))
    text = text[:at] + data.draw(st.sampled_from(["", *"x :-,[]{}'\""])) + text[at + 1 :]

    def seen(text):
        found, lines = read(text), SourceText(text.removeprefix("\ufeff"))
        starts = (max(found.span(one.at).start - text.startswith("\ufeff"), 0) for one in found.diagnostics)
        return [one.code.name for one in found.diagnostics], list(map(lines.position, starts))

    assert seen(saved(text)) == seen(text)


words = st.text(st.sampled_from("ab1 \n\t'\"\\#:,é🚚-{"), max_size=20)


@st.composite
def spelt(draw):
    """A text, and a mapping that holds it in any style, at any width."""
    text, style = draw(words), draw(st.sampled_from(["", "'", '"', "|", ">"]))
    node = yaml.MappingNode("tag:yaml.org,2002:map", [], flow_style=draw(st.booleans()))
    node.value.append(
        [yaml.ScalarNode("tag:yaml.org,2002:str", *one) for one in (["key"], [text, None, None, style])]
    )
    source = yaml.serialize(node, width=draw(st.integers(5, 40)), allow_unicode=draw(st.booleans()))
    return text, source.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


@many
@given(spelt())
def test_each_letter_of_a_scalar_is_found_where_it_is_written(case):
    text, source = case
    scalar = read_yaml(source).root.get("key")
    assert scalar.text == text
    for offset, letter in enumerate(text):
        if letter in "ab1":
            place = scalar.locate(Span(offset, offset + 1))
            assert (place.text, scalar.offset(place.before)) == (letter, offset)


@many
@given(spelt(), words, st.data())
def test_an_edit_of_a_scalar_gives_the_text_that_was_asked_for(case, new, data):
    text, source = case
    start, end = sorted(data.draw(st.tuples(*[st.integers(0, len(text))] * 2)))
    edits = read_yaml(source).root.get("key").edits(Edit(Span(start, end), new))
    edited = apply_edits(SourceText(source), [Edit(Span(*edit.at[1:]), edit.text) for edit in edits])
    after = read_yaml(edited.text)
    assert (after.diagnostics, after.root.get("key").text) == ([], text[:start] + new + text[end:])


@pytest.mark.parametrize("quote", ["", "'", '"'])
@pytest.mark.parametrize(("new", "keeps_its_lines"), [("b ", False), ("", False), ("x", True)])
def test_an_edit_beside_a_line_break_loses_no_space(quote, new, keeps_its_lines):
    source = f"key: {quote}a b\n  c{quote}\n"
    edits = read_yaml(source).root.get("key").edits(Edit(Span(2, 3), new))
    edited = apply_edits(SourceText(source), [Edit(Span(*edit.at[1:]), edit.text) for edit in edits]).text
    assert read_yaml(edited).root.get("key").text == f"a {new} c"
    assert ("\n  c" in edited) == keeps_its_lines


@given(st.text(max_size=12) | words | st.sampled_from(["no", "~", "1e3", "${X}", "$$"]))
def test_any_text_can_be_written_as_a_scalar(text):
    assert plain(read_yaml(f"a: {written(text)}\nb: [{written(text)}]").root) == {"a": text, "b": [text]}
