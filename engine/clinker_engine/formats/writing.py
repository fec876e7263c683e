"""The writer that a sink's `config` asks for."""

from collections.abc import Sequence

from clinker_engine.config.model.sink import SinkConfig
from clinker_engine.formats.options import Field
from clinker_engine.formats.registry import FORMATS, load
from clinker_engine.formats.writers.base import Writer


def writer_for(config: SinkConfig, fields: Sequence[Field], names: Sequence[str]) -> Writer:
    """A writer of rows with the columns `names`. `fields` is the sink's schema. Raises `Unwritable`."""
    format = FORMATS[config.type]
    writer: Writer = load(format.writer)(names, config.options or format.sink_options(), config, fields)
    return writer
