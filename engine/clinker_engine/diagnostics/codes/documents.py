"""Documents and their envelopes."""

from clinker_engine.diagnostics.code import CodeExample, rejection

_BATCH = """\
pipeline: {name: sample}
nodes:
  - type: source
    name: batch
    config:
      name: batch
      type: json
      path: batch.json
      options: {record_path: rows}
      schema: [{name: id, type: string}]
      envelope:
        sections:
          head: {extract: {json_pointer: POINTER}, fields: {sender: string}}
"""


def _batch(nodes: str = "", pointer: str = "/head") -> CodeExample:
    files = {"batch.json": '{"head": {"sender": "ana"}, "rows": [{"id": "A1"}]}\n'}
    return CodeExample(_BATCH.replace("POINTER", pointer) + nodes, files)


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
    _batch(
        "  - type: transform\n    name: tag\n    input: batch\n"
        "    config:\n      cxl: emit sender = $doc.head.«sendr¦sender»\n"
        "  - {type: sink, name: out, input: tag, config: {name: out, type: csv, path: out.csv}}\n"
    ),
    *("E341", "E348", "E349"),
)
INVALID_FRAMING = rejection(
    "invalid-framing",
    "A sink cannot write its documents' headers and footers. The sections must be declared by its sources, "
    "and the rows must still belong to their documents: no aggregate, combine or composition without a "
    "`concat` envelope after it, no correlation key, no rejection by document, and one output file.",
    _batch(
        "  - type: sink\n    name: out\n    input: batch\n    config:\n      name: out\n      type: json\n"
        "      path: out.json\n      reconstruct_envelope: true\n"
        "      options:\n        envelope: {header_from_doc: «top¦head»}\n"
    ),
    *("E346", "E347"),
)
SEVERAL_INTO_ONE = rejection(
    "several-into-one",
    "An EDI sink writes one envelope, but a merge or a list of `paths` sends it several documents. Join them "
    "with an envelope node of `strategy: concat`, or write one file for each input.",
    CodeExample(
        """
        pipeline: {name: sample}
        nodes:
          - type: source
            name: claims
            config: {name: claims, type: x12, paths: [in/a.x12, in/b.x12], schema: {generated: {}}}
          - type: sink
            name: out
            input: claims
            config: {name: out, type: x12, path: "«out¦{source_file}».x12"}
        """
    ),
    "E355",
)
