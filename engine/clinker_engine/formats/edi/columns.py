"""The columns of `schema: {generated: {}}`. All are strings."""

from collections.abc import Iterator
from itertools import islice

from clinker_engine.config.model.formats import (
    EDI_ELEMENTS,
    HL7_FIELDS,
    EdifactReading,
    FieldSplit,
    FormatOptions,
    Hl7Reading,
    X12Reading,
)
from clinker_engine.config.model.source import SourceConfig
from clinker_engine.formats.registry import FORMATS

# A count that is being typed must not stall the editor.
_MOST = 20_000


def generated_columns(config: SourceConfig) -> list[str]:
    """The names of a source's generated columns. Only an EDI format has any."""
    format = FORMATS[config.type]
    numbered = _numbered(config.options or format.source_options())
    return [*format.edi.leading_columns, *islice(numbered, _MOST)] if format.edi else []


def _numbered(options: FormatOptions) -> Iterator[str]:
    if isinstance(options, EdifactReading | X12Reading):
        count = EDI_ELEMENTS if options.max_elements is None else options.max_elements
        yield from (f"e{index + 1:02}" for index in range(count))
    elif isinstance(options, Hl7Reading):
        splits = {
            split.field.removeprefix("f").lstrip("0"): split for split in reversed(options.split_fields)
        }
        for index in range(HL7_FIELDS if options.max_fields is None else options.max_fields):
            split = splits.get(str(index + 1))
            yield from (f"f{index + 1:02}{part}" for part in (_parts(split) if split else [""]))


def _parts(split: FieldSplit) -> Iterator[str]:
    for repetition in range(1, max(split.repetitions, 1) + 1):
        for component in range(1, max(split.components, 1) + 1):
            for sub in range(1, max(split.subcomponents, 1) + 1):
                repeated = f"_r{repetition}" if split.repetitions > 1 else ""
                yield f"{repeated}_c{component}" + (f"_s{sub}" if split.subcomponents > 1 else "")
