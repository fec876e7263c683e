from typing import get_args

import pytest

from clinker_engine.config.document import read_document
from clinker_engine.config.model.formats import FormatName, Reading, Writing
from clinker_engine.formats.options import read_options_of
from clinker_engine.formats.registry import FORMATS, load
from clinker_engine.text.source import SourceText


def test_the_registry_and_the_config_model_list_the_same_formats():
    assert tuple(FORMATS) == get_args(FormatName)
    assert tuple(format.source_options for format in FORMATS.values()) == get_args(Reading)
    assert tuple(format.sink_options for format in FORMATS.values()) == get_args(Writing)


@pytest.mark.parametrize("name", FORMATS)
def test_a_format_names_only_code_that_exists(name):
    format = FORMATS[name]
    paths = filter(None, (format.reader, format.writer, format.inference, format.record_finder))
    assert [path for path in paths if not callable(load(path))] == []
    assert bool(format.record_finder) == hasattr(format.source_options, "record_path")


def test_a_reader_gets_the_options_of_its_format():
    text = """nodes:
      - {type: source, name: a, config: {type: x12, options: {max_elements: 7, encoding: latin-1}}}
    """
    config = read_document(SourceText(text, None), {}, "pipeline").nodes[0].config
    options = read_options_of(config, ())
    assert (options.encoding, options.max_elements) == ("latin-1", 7)
