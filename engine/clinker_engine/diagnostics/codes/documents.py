"""Documents and their envelopes."""

from clinker_engine.diagnostics.code import CodeExample, rejection, trap
from clinker_engine.diagnostics.examples import node, reading, sink

_BATCH = """\
type: json
path: batch.json
options: {record_path: rows}
schema: [{name: id, type: string}]
envelope:
  sections:
    head: {extract: {json_pointer: POINTER}, fields: {sender: string}}"""


def _batch(*nodes: str, pointer: str = "/head") -> CodeExample:
    files = {"batch.json": '{"head": {"sender": "ana"}, "rows": [{"id": "A1"}]}\n'}
    return reading(_BATCH.replace("POINTER", pointer), *nodes, files=files)


INVALID_SECTION = rejection(
    "invalid-section",
    "A source declares a section of its envelope that cannot be read. A JSON pointer starts with `/`. X12, "
    "EDIFACT and HL7 offer only their file header: `ISA`, `UNB` or `FHS`. REST sources, and CSV or "
    "fixed-width files of one kind of record, have no envelope.",
    _batch(pointer="«head¦/head»"),
    *("E222", "E349", "E356", "E357"),
)
UNKNOWN_DOC_PATH = rejection(
    "unknown-doc-path",
    "`$doc.SECTION.FIELD` names what a source upstream does not have. Every source whose rows reach the node "
    "must declare it; X12 and HL7 also supply their inner headers, with positional fields.",
    _batch(node("transform", "tag", "orders", "cxl: emit sender = $doc.head.«sendr¦sender»"), sink("tag")),
    *("E341", "E348", "E349"),
)
INVALID_FRAMING = rejection(
    "invalid-framing",
    "A sink cannot write its documents' headers and footers. The sections must be declared by its sources, "
    "and the rows must still belong to their documents: no aggregate, combine or composition without a "
    "`concat` envelope after it, no correlation key, no rejection by document, and one output file.",
    _batch(
        node("sink", "out", "orders", "name: out", "type: json", "path: out.json"),
        "    reconstruct_envelope: true\n    options:\n      envelope: {header_from_doc: «top¦head»}",
    ),
    *("E346", "E347"),
)
SEVERAL_INTO_ONE = rejection(
    "several-into-one",
    "An EDI sink writes one envelope, but a merge or a list of `paths` sends it several documents. Join them "
    "with an envelope node of `strategy: concat`, or write one file for each input.",
    reading(
        "type: hl7\npaths: [in/a.hl7, in/b.hl7]\nschema: {generated: {}}",
        node("sink", "out", "orders", "name: out", "type: hl7", 'path: "«out¦{source_file}».hl7"'),
    ),
    "E355",
)
_TAG = node("transform", "tag", "orders", "cxl: emit sender = $doc.head.sender"), sink("tag")
EMPTY_SECTION = trap(
    "empty-section",
    "A field of `$doc` is always null. Its section is not where `extract` says, or lies inside another "
    "section; or the rows have left their documents in an aggregate or a reshape; or only a cull or an "
    "envelope reads it, for which Clinker loads no section of a JSON or XML file.",
    _batch(*_TAG, pointer="«/top¦/head»"),
)
UNREADABLE_SECTION = trap(
    "unreadable-section",
    "Clinker accepts a section, and then fails to load it, whatever the error strategy. A field's value must "
    "fit its type, a JSON section must be an object, an EDI file must have the header or the block, and "
    "`record_type` takes the `tag` of a header record.",
    _batch(*_TAG, pointer="«/rows¦/head»"),
)
UNWRITTEN_SECTION = trap(
    "unwritten-section",
    "A header or a footer never reaches the output. No sink names it; or a made header of its name replaces "
    "it; or it is expected from the columns of a `header` input, which Clinker ignores; or the rows come "
    "from an aggregate or a reshape, and so from no file. An `ISA` or `UNB` section cannot be written "
    "as it is either, since Clinker adds a list to it.",
    _batch(
        "- type: envelope\n  name: framed\n  body: orders\n  config:\n"
        "    footer:\n      «tail¦head»: {rows: count(*)}",
        node("sink", "out", "framed", "name: out", "type: json", "path: out.json"),
        "    reconstruct_envelope: true\n    options:\n      envelope: {footer_from_doc: head}",
    ),
)
