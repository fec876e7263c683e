from hypothesis import example, given
from hypothesis import strategies as st

from clinker_engine.text.source import SourceText, Span

texts = st.text("a\r\n", max_size=8)


@given(texts, texts, texts, texts)
@example("a\r", "a", "\na\n", "")
@example("a\r", "", "\na\n", "a")
@example("a\r", "", "a\n", "\n")
@example("a", "", "\na\n", "\r")
def test_an_edited_text_has_the_lines_of_a_new_one(before, old, after, new):
    edited = SourceText(before + old + after).edited(Span(len(before), len(before + old)), new)
    assert edited.text == before + new + after
    assert edited.line_starts == SourceText(edited.text).line_starts
