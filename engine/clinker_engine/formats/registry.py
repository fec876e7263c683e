"""Every data format, and all that the rest of the code needs to know about it.

Ask a format for a trait instead of testing its name, so that a new format changes no other code.
"""

from importlib import import_module
from typing import Any

from clinker_engine.config.model import formats as model
from clinker_engine.record import Record


class Edi(Record):
    """What tells one EDI format from another. Each row is one segment of a message."""

    # The columns of `schema: {generated: {}}` that come before the numbered ones.
    leading_columns: tuple[str, ...]
    # The one segment that a source may declare as a `$doc` section. None where it may declare any.
    file_header: str | None
    # Clinker's code for a sink that has `split`.
    split_error: str
    # The segments of its envelopes, which are checked but are never rows.
    service_tags: tuple[str, ...] = ()
    # Columns that a sink knows, though no source has them.
    sink_columns: tuple[str, ...] = ()
    # Whether documents hold other documents, which Clinker cannot sort.
    nests_documents: bool = False
    # What the numbered columns begin with. Empty where there are none.
    letter: str = "e"
    # The option that limits the elements of a segment, or the fields of a SWIFT message, and its default.
    limit_key: str = "max_elements"
    default_limit: int = model.EDI_ELEMENTS

    def limit(self, given: int | None) -> int:
        return self.default_limit if given is None else given


class Format(Record):
    # The `options` of a source, and those of a sink.
    source_options: type[model.FormatOptions]
    sink_options: type[model.FormatOptions]

    # Code is named by its path in this package, and `load` imports it only when it is needed.
    # (file, ReadOptions) -> Opened.
    reader: str
    # (column names, sink options, SinkConfig, the sink's fields) -> Writer.
    writer: str
    # (Subject, ReadOptions) -> Inferred, as in `inference/model.py`. None if no schema can be inferred.
    inference: str | None = None
    # (Head, ReadOptions) -> the path of each thing that may be a record. For a format with `record_path`.
    record_finder: str | None = None
    # (file, ReadOptions) -> Sections. For a format whose `$doc` sections take a reading of their own.
    section_reader: str | None = None
    # The file endings that mean this format and no other.
    suffixes: tuple[str, ...] = ()
    # A regex for how its files begin, to tell one that has another ending.
    begins: str | None = None

    # Rows are lines of text cells, and one header names the columns of them all.
    delimited: bool = False
    # Only the schema says where on a line each cell is.
    positional: bool = False
    # A record can hold other records and lists, and the file names each value.
    nested: bool = False
    # Values are elements and attributes, and the reader guesses their types from their text.
    markup: bool = False
    # A `multiple` column can be written.
    writes_lists: bool = False
    # A column's `trim` has no effect.
    ignores_trim: bool = False
    edi: Edi | None = None

    @property
    def flat(self) -> bool:
        """Whether each line is a record, so that a header or trailer is another kind of record."""
        return self.delimited or self.positional


_ALL = (
    Format(
        model.CsvReading, model.CsvWriting, "readers.csv.read", "writers.csv.for_sink",
        inference="inference.delimited.infer", suffixes=(".csv", ".tsv"),
        delimited=True, writes_lists=True, ignores_trim=True,
    ),
    Format(
        model.JsonReading, model.JsonWriting, "readers.json.read", "writers.json.JsonWriter",
        inference="inference.nested.infer_json", record_finder="sniffing.json_arrays",
        section_reader="readers.sections.of_json", begins=r"\[?\s*\{(?![0-9])",
        suffixes=(".json", ".ndjson", ".jsonl"), nested=True, writes_lists=True, ignores_trim=True,
    ),
    Format(
        model.XmlReading, model.XmlWriting, "readers.xml.read", "writers.xml.XmlWriter",
        inference="inference.nested.infer_xml", record_finder="sniffing.xml_parents", begins="<",
        section_reader="readers.sections.of_xml",
        suffixes=(".xml",), nested=True, markup=True, writes_lists=True,
    ),
    Format(
        model.FixedWidthReading, model.FixedWidthWriting,
        "readers.fixed_width.read", "writers.fixed_width.FixedWidthWriter", positional=True,
    ),
    Format(
        model.EdifactReading, model.EdifactWriting, "readers.edifact.read", "writers.edifact.EdifactWriter",
        inference="inference.edi.infer", suffixes=(".edifact",), begins=r"UNA\W{4}|UNB\WUNO",
        edi=Edi(("seg_id", "msg_ref", "msg_type"), "UNB", "E323", ("UNB", "UNT", "UNZ")),
    ),
    Format(
        model.X12Reading, model.X12Writing, "readers.x12.read", "writers.x12.X12Writer",
        inference="inference.edi.infer", suffixes=(".x12",), begins=r"ISA(\W)[0-9]{2}\1",
        edi=Edi(
            ("seg_id", "set_ref", "set_type"), "ISA", "E338", ("ISA", "GS", "SE", "GE", "IEA"),
            nests_documents=True, sink_columns=("group_ref",),
        ),
    ),
    Format(
        model.Hl7Reading, model.Hl7Writing, "readers.hl7.read", "writers.hl7.Hl7Writer",
        inference="inference.edi.infer", suffixes=(".hl7",), begins=r"(MSH|BHS|FHS)\W{5}",
        edi=Edi(
            ("seg_id", "set_ref", "set_type"), "FHS", "E339", ("FHS", "BHS", "BTS", "FTS"),
            nests_documents=True, letter="f", limit_key="max_fields", default_limit=model.HL7_FIELDS,
        ),
    ),
    Format(
        model.SwiftReading, model.SwiftWriting, "readers.swift.read", "writers.swift.SwiftWriter",
        inference="inference.edi.infer", begins=r"\{[1-5]:",
        edi=Edi(
            ("block", "tag", "value"), None, "E342", letter="", limit_key="max_fields", default_limit=10_000
        ),
    ),
)  # fmt: skip

# By the `type` of a source or a sink.
FORMATS = {format.source_options.of: format for format in _ALL}
FORMAT_OF_SUFFIX = {suffix: name for name, format in FORMATS.items() for suffix in format.suffixes}


def load(path: str | None) -> Any:
    """The function or class that a `Format` names. The caller has made sure that it names one."""
    assert path
    module, _, name = path.rpartition(".")
    return getattr(import_module(f"{__package__}.{module}"), name)
