"""What stands before a JSON source's `record_path` is passed over as it streams."""

import io
import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinker_engine.formats.errors import DataError
from clinker_engine.formats.readers.json_values import Scanner


class Trickle(io.StringIO):
    def read(self, size):
        return super().read(3)


def records(text):
    scanner = Scanner(text)
    scanner.enter("rows")
    return list(scanner.elements(to_the_end=False))


def after(value):
    return f'{{"x": {value}, "rows": [7]}}'


awkward = st.text('a"\\[]{},\n', max_size=6)
values = st.recursive(
    st.none() | st.integers() | awkward, lambda inner: st.lists(inner) | st.dictionaries(awkward, inner)
)


@given(values, st.sampled_from([io.StringIO, Trickle]))
def test_any_value_is_skipped_and_its_lines_counted(value, stream):
    text = after(json.dumps(value, indent=1))
    assert records(stream(text)) == [(text.count("\n") + 1, 7)]


@pytest.mark.parametrize("value", ["[1,,tru x]", r'"\q"', "nope", ""])
def test_only_brackets_and_quotes_must_be_in_order(value):
    assert records(io.StringIO(after(value))) == [(1, 7)]


@pytest.mark.parametrize("value", ["[{]}", "[[1]", '["a]', "1 2", "[" * 500 + "]" * 500])
def test_broken_structure_is_an_error(value):
    with pytest.raises(DataError):
        records(io.StringIO(after(value)))


@pytest.mark.parametrize(("start", "item", "end"), [("[", '{"a": [1, "b"]},', "1]"), ('"', r"text\n", '"')])
def test_a_large_value_is_not_held(start, item, end):
    text = io.TextIOWrapper(io.BytesIO(after(start + item * 200_000 + end).encode()))
    tracemalloc.start()
    try:
        assert records(text) == [(1, 7)]
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()
