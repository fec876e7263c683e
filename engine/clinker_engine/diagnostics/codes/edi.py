"""X12, EDIFACT, HL7 and SWIFT."""

from clinker_engine.diagnostics.code import CodeExample, trap
from clinker_engine.diagnostics.examples import node, reading, sink

_FILES = {"orders.hl7": "MSH|^~\\&|SHOP||DEPOT||20250115||ORM^O01|A1|P|2.5\rORC|NW|A1\r"}


def _orders(*nodes: str, schema: str = "{generated: {}}") -> CodeExample:
    return reading(f"type: hl7\npath: orders.hl7\nschema: {schema}", *nodes, files=_FILES)


UNKNOWN_ELEMENT = trap(
    "unknown-element",
    "An EDI source declares a column or a `$doc` field that its format never fills. Elements go by position, "
    "in two digits: `e07`, or `f07` in HL7. A split HL7 field is replaced by its parts, and a SWIFT section "
    "has only `body`.",
    _orders(sink("orders"), schema="[{name: «f2¦f02», type: {nullable: string}}]"),
)
NEVER_IN_SEGMENT = trap(
    "never-in-segment",
    "A comparison looks for what no row of an EDI source has. Trailers and outer headers such as `SE` are "
    "never rows, an empty element is null, an element keeps its components, only `UNH` has a "
    "`msg_type`, and the elements of `ISA` keep their padding.",
    _orders(node("transform", "heads", "orders", 'cxl: filter seg_id == "«BHS¦MSH»"'), sink("heads")),
)
EDI_SINK_COLUMNS = trap(
    "edi-sink-columns",
    "An EDI sink gets a column that it has no place for, or lacks one that it needs. It writes a segment "
    "from `seg_id` and the numbered columns, and any other fails the run; SWIFT takes `tag` and `value`.",
    _orders(
        node("transform", "mark", "orders", 'cxl: emit «status¦f05» = "IP"'),
        node("sink", "out", "mark", "name: out", "type: hl7", "path: out.hl7"),
    ),
)
SECOND_MESSAGE = trap(
    "second-message",
    "An EDI sink writes one document, but the data has more: a pattern matches several files, or an HL7 file "
    "has several messages. Clinker finds that out only as it runs. Join them with an envelope of "
    "`strategy: concat`.",
    reading(
        "type: hl7\npath: orders.hl7\nschema: {generated: {}}",
        "«¦- {type: envelope, name: all, body: orders, config: {strategy: concat}}\n»"
        + node("sink", "out", "«orders¦all»", "name: out", "type: hl7", "path: out.hl7"),
        files={name: text * 2 for name, text in _FILES.items()},
    ),
)
EDI_HEADER = trap(
    "edi-header",
    "An EDI sink cannot write its headers, or writes some that cannot be read back. Clinker neither pads nor "
    "checks the headers in `options`, and looks for a `*_from_doc` section only at the first row.",
    _orders(
        node("sink", "out", "orders", "name: out", "type: hl7", "path: out.hl7"),
        "    options:\n      batch_header: [«¦'^~\\&', »SHOP]",
    ),
)
