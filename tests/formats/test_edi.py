"""Reading and writing X12, EDIFACT, HL7 and SWIFT, beyond what the recorded cases show."""

import io
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clinker_engine.formats.edi import segments
from clinker_engine.formats.edi.columns import FieldParts
from clinker_engine.formats.errors import DataError
from clinker_engine.formats.options import Field, ReadOptions, SectionOptions
from clinker_engine.formats.reading import open_bytes
from clinker_engine.values.types import INT
from tests.support import command, plain_yaml, write_files

ISA = f"ISA*00*{'':10}*00*{'':10}*ZZ*{'KITE':15}*ZZ*{'HERON':15}*250301*0900*U*00401*000000007*0*P*:~"
FILES = {
    "x12": f"{ISA}\nGS*PO*K*H*20250301*0900*3*X*004010~\nST*850*1~\nBEG*00*SA*\né~N1*ST~\r\n"
    "SE*4*1~\nGE*1*3~\nIEA*1*000000007~\n",
    "edifact": "UNA:+.? '\nUNB+UNOY:4+K+H+250301:0900+7'\nUNH+1+ORDERS'\nFTX+a?'b??+é?+'\nUNT+3+1'\nUNZ+1+7'",
    "hl7": "FHS|^~\\&|7\rBHS|^~\\&\r\nMSH|^~\\&|K||||||ADT^A04|1\r\rPID|1|\\X41\\\\F\\|a^é~c\rBTS|1\rFTS|1",
    "swift": "{1:F01KITE}\r\n{3:{108:A}}{4:\r\n:20:K-19\r\n:59:/1\r\né}\r\n:71A:\r\n-}{5:{CHK:1}}",
}
OPTIONS = {
    "x12": ReadOptions("x12", sections=(SectionOptions("head", (Field("e13", INT),), segment="ISA"),)),
    "edifact": ReadOptions(
        "edifact", sections=(SectionOptions("head", (Field("e05", INT),), segment="UNB"),)
    ),
    "hl7": ReadOptions(
        "hl7", sections=(SectionOptions("head", segment="FHS"),), split_fields=(FieldParts(3, 2, 2, 1),)
    ),
    "swift": ReadOptions("swift", sections=(SectionOptions("head", segment="5"),)),
}
MARKS = [bytes([byte]) for byte in b"*~+'?:|^\\&{}-\r\n \0\xff\xc309"] + [
    *(b"", b"\xef\xbb\xbf", b"9" * 5000, b"SE", b"UNT", b"MSH", b"BTS", b"{4:", b"-}", b"\\XFF\\")
]
many = settings(max_examples=settings().max_examples * 10)


def rows_of(format, data):
    """Each row's line, and its cells that are not null."""
    return [
        (line, *(cell for cell in chunk.record(index).values() if cell is not None))
        for chunk in open_bytes(io.BytesIO(data), OPTIONS[format]).chunks
        for index, line in enumerate(chunk.lines)
    ]


def pipeline(source, sink="type: csv"):
    return f"""pipeline: {{name: p}}
nodes:
  - {{type: source, name: po, config: {{name: po, type: x12, {source}, schema: {{generated: {{}}}}}}}}
  - {{type: sink, name: out, input: po, config: {{name: out, path: out.txt, {sink}}}}}
"""


def outcome(format, data):
    try:
        return rows_of(format, data)
    except DataError as error:
        return error.line, error.message


@pytest.mark.parametrize(
    ("format", "rows"),
    [
        (
            "x12",
            [
                (3, "ST", "1", "850", "850", "1"),
                (4, "BEG", "1", "850", "00", "SA", "\né"),
                (5, "N1", "1", "850", "ST"),
            ],
        ),
        ("edifact", [(3, "UNH", "1", "ORDERS", "1", "ORDERS"), (4, "FTX", "1", "a'b?", "é+")]),
        (
            "hl7",
            [
                (3, "MSH", "1", "ADT^A04", "^~\\&", "K", "ADT^A04", "1"),
                (5, "PID", "1", "ADT^A04", "1", "A|", "a", "é", "c"),
            ],
        ),
        ("swift", [(3, "4", "20", "K-19"), (4, "4", "59", "/1\né}"), (6, "4", "71A")]),
    ],
)
def test_each_row_has_the_line_of_its_segment(format, rows):
    assert rows_of(format, FILES[format].encode()) == rows


@pytest.mark.parametrize(
    ("format", "old", "new", "line", "words"),
    [
        (
            "x12",
            "SE*4",
            "SE*9",
            6,
            "segment 6 (`SE`) gives 9 as the count of segments, but the transaction set has 4",
        ),
        ("x12", "GE*1*3", "GE*1*03", 7, "segment 7 (`GE`) has `03` for its control number, but `GS` has `3`"),
        ("x12", "KITE           ", "KITE", 1, "padded"),
        ("x12", "ISA", "\ufeffISA", 1, "a byte order mark"),
        ("x12", "IEA*1*000000007~\n", "", 7, "without its `IEA`"),
        ("x12", "0007~\n", "0007~\n ", 9, "ends with spaces"),
        ("edifact", "UNH", "UNG+A'UNH", 3, "segment 2 (`UNG`)"),
        ("edifact", "UNOY", "UNOA", 4, "segment 3 (`FTX`) has the byte 0xC3, so it is not ASCII"),
        ("hl7", "a^é", "a^é^b", 5, "segment 4 (`PID`) has 3 components in `f03`"),
        ("hl7", "BTS|1\r", "", 6, "before the `BTS`"),
        ("swift", ":71A:", ":71A", 6, "no `:tag:value`"),
        ("swift", "\r\n-}", "-}", 2, "block 4 has no `-}` at the start of a line"),
    ],
)
def test_a_malformed_file_gets_the_segment_and_the_cause(format, old, new, line, words):
    found, message = outcome(format, FILES[format].replace(old, new).encode())
    assert found == line
    assert words in message


@pytest.mark.parametrize(
    ("format", "before", "limit"),
    [
        ("x12", "BEG", "64 KiB"),
        ("edifact", "FTX", "64 KiB"),
        ("hl7", "PID", "256 KiB"),
        ("swift", ":20", "6 MiB"),
    ],
)
def test_an_endless_segment_is_refused_before_the_rest_is_read(format, before, limit):
    file = io.BytesIO(FILES[format].partition(before)[0].encode() + b"?" * 2**23)
    with pytest.raises(DataError, match=limit):
        list(open_bytes(file, OPTIONS[format]).chunks)
    assert file.tell() < (2**23 if format == "swift" else 2**19)


def test_a_swift_block_may_have_one_mebibyte():
    def message(size):
        return b"{5:}" + b"{4:\n:20:".ljust(size - 3, b"x") + b"\n-}"

    assert len(rows_of("swift", message(2**20))) == 1
    assert "1 MiB" in outcome("swift", message(2**20 + 1))[1]


@many
@given(st.sampled_from(sorted(FILES)), st.randoms(use_true_random=True))
def test_a_damaged_file_gives_rows_or_an_error_however_it_is_cut_into_blocks(format, dice):
    data = FILES[format].encode()
    for _ in range(dice.randint(1, 3)):
        at = dice.randrange(len(data) + 1)
        data = data[:at] + dice.choice(MARKS) + data[at + dice.choice([0, 0, 1, 4, 99]) :]
    found = outcome(format, data)
    lines = [line for line, *_ in found] if type(found) is list else [found[0] or 1]
    assert all(1 <= line <= len(data.splitlines()) + 1 for line in lines)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(segments, "BLOCK", dice.randint(1, 9) + len(data) // 200)
        assert outcome(format, data) == found


@settings(max_examples=settings().max_examples * 5)
@given(st.sampled_from(sorted(FILES)), st.integers(0, 110), st.binary(max_size=150))
def test_any_bytes_give_rows_or_a_message(format, kept, noise):
    found = outcome(format, FILES[format].encode()[:kept] + noise)
    assert type(found) is list or min(found[1]) >= " "


@pytest.mark.parametrize("format", FILES)
def test_init_knows_a_file_by_its_start_and_its_pipeline_has_a_fixture_test(format, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path, {"in.dat": FILES[format].encode()})
    assert command("init", "in.dat").status == 0
    assert plain_yaml(Path("in.yaml"))["nodes"][0]["config"]["type"] == format
    assert json.loads(command("check", "--format=json", "in.yaml").out) == []
    assert command("test", "--update", "in.yaml").status == command("test").status == 0
    write_files(tmp_path, {"in.dat": FILES[format].replace("é", "e").encode()})
    assert command("test").status == 1


def test_init_makes_room_for_a_wide_segment_and_guesses_latin_1(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path, {"in.x12": FILES["x12"].replace("N1*ST", "N1" + "*x" * 40).encode("latin-1")})
    assert command("init", "in.x12").status == command("run", "in.yaml").status == 0
    options = plain_yaml(Path("in.yaml"))["nodes"][0]["config"]["options"]
    assert options == {"encoding": "iso-8859-1", "max_elements": 64}
    assert "é" in Path("in_out.csv").read_text(encoding="utf-8")


def test_the_example_is_clean_and_a_row_is_traced_to_its_segments(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2] / "examples/edi")
    assert json.loads(command("check", "--format=json").out) == []
    assert command("test").out.endswith("1 passed, 0 failed\n")
    assert "KB-2042" in command("preview", "purchases.yaml", "--trace-line", "segments:13").out


@pytest.mark.parametrize(
    ("source", "sink", "words"),
    [
        ("path: in.x12", "type: x12, options: {encoding: cp1252}", "no encoding `cp1252`"),
        ('glob: "*.none", files: {on_no_match: skip}', "type: csv", "the file is empty"),
    ],
)
def test_what_clinker_finds_only_at_the_first_row_is_exit_4(source, sink, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path, {"p.yaml": pipeline(source, sink), "in.x12": FILES["x12"].encode()})
    result = command("run", "p.yaml")
    assert result.status == 4
    assert words in result.err


@pytest.mark.parametrize("fixture", [FILES["x12"], "seg_id,e01\nBEG,00\n"])
def test_a_fixture_is_an_interchange_or_a_table(fixture, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path, {"p.yaml": pipeline("path: gone.x12"), "stand-in.txt": fixture.encode()})
    assert "BEG" in command("preview", "p.yaml", "--fixture", "po=stand-in.txt").out
