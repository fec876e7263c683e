"""The writer that a sink's `config` asks for."""

from collections.abc import Sequence

from clinker_engine.config.model.sink import SinkConfig
from clinker_engine.formats.options import Field
from clinker_engine.formats.writers.base import Writer

WRITABLE = ("csv", "json", "xml", "fixed_width")


def writer_for(config: SinkConfig, fields: Sequence[Field], names: Sequence[str]) -> Writer:
    """`fields` is the sink's schema. Raises `Unwritable`. Only the writer of this format is imported."""

    def option(key: str, default: str) -> str:
        value = getattr(config.options, key, None)
        return default if value is None else str(value)

    if config.type == "csv":
        from clinker_engine.formats.writers.csv import CsvWriter

        return CsvWriter(names, option("delimiter", ","), config.join_values)
    if config.type == "json":
        from clinker_engine.formats.writers.json import JsonWriter

        array, pretty = option("format", "array") == "array", getattr(config.options, "pretty", False)
        return JsonWriter(names, array=array, pretty=pretty, nulls=config.preserve_nulls)
    if config.type == "xml":
        from clinker_engine.formats.writers.xml import XmlWriter

        root, record = option("root_element", "Root"), option("record_element", "Record")
        prefix = option("attribute_prefix", "@")
        return XmlWriter(names, root, record, prefix, config.join_values, nulls=config.preserve_nulls)
    from clinker_engine.formats.writers.fixed_width import FixedWidthWriter

    return FixedWidthWriter(names, fields, option("line_separator", "lf"))
