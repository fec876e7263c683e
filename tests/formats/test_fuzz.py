"""Whatever a data file holds, reading it gives rows or a clear error."""

import csv
import io

from hypothesis import given, settings
from hypothesis import strategies as st

from clinker_engine.formats.errors import DataError
from clinker_engine.formats.options import Field, ReadOptions
from clinker_engine.formats.reading import Binder, open_bytes
from clinker_engine.values.types import DATE, INT, STRING

FIELDS = (
    Field("s", STRING, start=0, width=3),
    Field("n", INT.or_null(), start=3, width=2),
    Field("d", DATE.or_null(), start=5, width=10),
)
SAMPLES = [
    (ReadOptions("csv", FIELDS), 's,n,d\n"a,\n""b",1,2024-01-31\r\né,,\n'),
    (
        ReadOptions("json", FIELDS),
        '[{"s": "a\\u00e9", "n": 1, "d": "2024-01-31"},\n {"s": "b", "x": {"y": [1.5]}}]',
    ),
    (ReadOptions("json", FIELDS), '{"s": "a", "n": 1}\n{"s": "b", "n": null}\n'),
    (ReadOptions("json", FIELDS, record_path="a.b"), '{"z": [{}], "a": {"b": [{"s": "a", "n": "2"}]}}'),
    (
        ReadOptions("xml", FIELDS, record_path="r/x"),
        '<?xml?><r><!-- c --><x k="1"><s>a&amp;</s><n>1</n></x>\n<x><s><![CDATA[b]]></s></x></r>',
    ),
    (ReadOptions("fixed_width", FIELDS), "abc 12024-01-31\né             \n"),
]
MARKS = [bytes([byte]) for byte in b"\"',\n\r\\{}[]<>/&;:= \0\xff\xc3-e9"] + [
    b"",
    b"\xef\xbb\xbf",
    b"&#0;",
    b"1e999",
]
many = settings(max_examples=settings().max_examples * 10)


def rows_of(data, read_options):
    binder = Binder(read_options)
    bound = (
        rows for chunk in open_bytes(io.BytesIO(data), read_options).chunks for rows in binder.bind(chunk)
    )
    return [
        pair for rows in bound for pair in zip(rows.raw.lines, zip(*rows.columns, strict=True), strict=True)
    ]


def test_the_samples_are_sound():
    assert all(rows_of(text.encode(), read_options) for read_options, text in SAMPLES)


@many
@given(st.sampled_from(SAMPLES), st.randoms(use_true_random=True))
def test_a_damaged_file_gives_rows_or_an_error_on_one_of_its_lines(sample, dice):
    read_options, data = sample[0], sample[1].encode()
    for _ in range(dice.randint(1, 3)):
        at = dice.randrange(len(data) + 1)
        data = data[:at] + dice.choice(MARKS) + data[at + dice.choice([0, 0, 1, 4, 99]) :]
    try:
        lines = [line for line, _ in rows_of(data, read_options)]
    except DataError as error:
        lines = [error.line or 1]
    assert all(1 <= line <= len(data.splitlines()) + 1 for line in lines)


cells = st.text(st.sampled_from('a ,"\n\ré🚚'), max_size=5)


@many
@given(st.lists(st.tuples(cells, cells), max_size=5), st.sampled_from(["\n", "\r\n"]))
def test_any_csv_that_is_well_formed_is_read_back(rows, line_end):
    text = io.StringIO(newline="")
    csv.writer(text, lineterminator=line_end, quoting=csv.QUOTE_ALL).writerows([("a", "b"), *rows])
    read_options = ReadOptions("csv", (Field("a", STRING), Field("b", STRING)))
    assert [row for _, row in rows_of(text.getvalue().encode(), read_options)] == rows
