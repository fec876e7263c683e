"""The columns of `schema: {generated: {}}`. All are strings."""

from collections.abc import Iterator
from itertools import islice

from clinker_engine.config.model.formats import EdifactReading, FieldSplit, Hl7Reading, X12Reading
from clinker_engine.config.model.source import SourceConfig

_LEADING = {
    "edifact": ("seg_id", "msg_ref", "msg_type"),
    "x12": ("seg_id", "set_ref", "set_type"),
    "hl7": ("seg_id", "set_ref", "set_type"),
    "swift": ("block", "tag", "value"),
}
# A count that is being typed must not stall the editor.
_MOST = 20_000


def generated_columns(config: SourceConfig) -> list[str]:
    """None for a format that supplies none."""
    return [*_LEADING.get(config.type, ()), *islice(_numbered(config), _MOST)]


def _numbered(config: SourceConfig) -> Iterator[str]:
    options = config.options
    if config.type in ("edifact", "x12"):
        count = options.max_elements if isinstance(options, EdifactReading | X12Reading) else None
        yield from (f"e{index + 1:02}" for index in range(32 if count is None else count))
    elif config.type == "hl7":
        options = options if isinstance(options, Hl7Reading) else Hl7Reading()
        splits = {
            split.field.removeprefix("f").lstrip("0"): split for split in reversed(options.split_fields)
        }
        for index in range(64 if options.max_fields is None else options.max_fields):
            split = splits.get(str(index + 1))
            yield from (f"f{index + 1:02}{part}" for part in (_parts(split) if split else [""]))


def _parts(split: FieldSplit) -> Iterator[str]:
    for repetition in range(1, max(split.repetitions, 1) + 1):
        for component in range(1, max(split.components, 1) + 1):
            for sub in range(1, max(split.subcomponents, 1) + 1):
                repeated = f"_r{repetition}" if split.repetitions > 1 else ""
                yield f"{repeated}_c{component}" + (f"_s{sub}" if split.subcomponents > 1 else "")
