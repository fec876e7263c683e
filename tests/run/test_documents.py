"""Documents in a preview: samples, traces, fixtures and hovers."""

import json
from functools import partial

import pytest

from clinker_engine.run.preview import Sampler, run_pass
from clinker_engine.run.trace.model import RowId
from clinker_lsp.preview.hover import rows_hover, subject_at
from clinker_lsp.preview.model import Preview
from tests.run.support import SCHEMA, analysed, lines, node, run, sink, source, trace, transform
from tests.support import write_files

MESSAGES = 3000
# Message `n` has `n % 3 + 1` results.
HL7 = "".join(
    f"MSH|^~\\&|LAB|||||||M{n}\r" + "".join(f"OBX|{at}|NM\r" for at in range(n % 3 + 1))
    for n in range(MESSAGES)
)
RESULTS = node(
    "source",
    "results",
    None,
    "name: results, type: hl7, path: in.hl7, schema: {generated: {}}, options: {max_fields: 9}",
)
LOTS = node(
    "source",
    "lots",
    None,
    f"name: lots, type: json, path: lots.json, options: {{record_path: rows}}, schema: {SCHEMA}, "
    "envelope: {sections: {foot: {extract: {json_pointer: /foot}, fields: {sign: string}}}}",
)
SIGNED = [LOTS, transform("signed", "lots", "emit sign = $doc.foot.sign"), sink("signed")]
COUNTED = [
    RESULTS,
    "{type: envelope, name: framed, body: results, config: {footer: {batch: {f01: count(*)}}}}",
    transform("sized", "framed", "emit id = $doc.transaction_set.f09\\nemit size = $doc.batch.f01"),
    sink("sized"),
]


def lots(count, sign="ana"):
    return json.dumps({"rows": [{"k": "x", "a": a} for a in range(count)], "foot": {"sign": sign}})


def last_cells(traced, count=1):
    return [row.cells[-count:] for row in traced.ports[0].rows]


def test_a_sample_has_the_section_that_follows_all_the_rows(tmp_path):
    analysis = analysed(tmp_path, SIGNED, {"lots.json": lots(2000)})
    signed = Sampler().sample(analysis, analysis.workspace, rows=2).nodes["signed"]
    assert (signed.sampled, signed.approximate, last_cells(signed)) == (True, False, [("ana",)] * 2)


def test_a_section_is_loaded_once_an_edit_reads_it(tmp_path):
    sampler = Sampler()
    unread = analysed(
        tmp_path, [LOTS, transform("signed", "lots", "emit sign = k"), sink("signed")], {"lots.json": lots(9)}
    )
    sampler.sample(unread, unread.workspace, rows=1)
    read = analysed(tmp_path, SIGNED)
    assert last_cells(sampler.sample(read, read.workspace, rows=1).nodes["signed"]) == [("ana",)]


def test_a_sample_reads_on_to_the_end_of_a_message(tmp_path):
    analysis = analysed(tmp_path, COUNTED, {"in.hl7": HL7})
    sized = Sampler().sample(analysis, analysis.workspace, rows=3).nodes["sized"]
    assert (sized.sampled, sized.approximate) == (True, False)
    assert last_cells(sized, 2) == [("M0", 2)] * 2 + [("M1", 3)] * 3


def test_rows_keep_their_documents_on_disk(tmp_path):
    outcome = run(tmp_path, COUNTED, {"in.hl7": HL7}, header=", memory: {limit: 1K}")
    assert not outcome.failure
    expected = [f"M{n},{n % 3 + 2}" for n in range(MESSAGES) for _ in range(n % 3 + 2)]
    assert [",".join(line.split(",")[-2:]) for line in lines(tmp_path / "out.csv")] == expected


def test_a_row_is_traced_to_its_header_row_too(tmp_path):
    nodes = [
        source(),
        transform("top", "rows", "filter a == 2\\nemit k = k"),
        "{type: envelope, name: framed, body: rows, header: top, config: {}}",
        sink("framed"),
    ]
    parents = trace(tmp_path, nodes).row(RowId("framed", None, 2)).parents
    assert parents == (RowId("rows", None, 2), RowId("top", None, 0))


def test_a_fixture_gives_its_own_sections_and_a_plain_table_says_that_it_has_none(tmp_path):
    write_files(tmp_path, {"few.json": lots(1, "ben")})
    own = trace(tmp_path, SIGNED, fixtures={"lots": tmp_path / "few.json"})
    assert last_cells(own.nodes["signed"]) == [("ben",)]
    plain = trace(tmp_path, SIGNED, fixtures={"lots": tmp_path / "rows.csv"})
    assert plain.nodes["lots"].ports[0].count == 3
    assert "the fixture of `lots` is a plain table" in plain.nodes["signed"].problem


@pytest.mark.parametrize("whole", [False, True], ids=["sample", "pass"])
def test_hovers_show_a_doc_field_and_an_element_by_segment(tmp_path, whole):
    nodes = [
        RESULTS,
        transform("tag", "results", "emit id = $doc.transaction_set.f09\\nemit kind = f02"),
        sink("tag"),
    ]
    analysis = analysed(tmp_path, nodes, {"in.hl7": HL7})
    traced = (run_pass if whole else partial(Sampler().sample, rows=50))(analysis, analysis.workspace)

    def hover(word):
        subject = subject_at(analysis, analysis.source.text.index(word) + 1)
        return rows_hover(Preview(analysis, traced), subject, as_markdown=False).splitlines()

    assert hover("f09") == ["In the first rows of results", "M0, M1, M2, …"]
    assert hover("f02")[:3] == ["By segment, in the first rows of results", "MSH: LAB", "OBX: NM"]
