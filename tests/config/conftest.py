import pytest
import yaml

from clinker_engine.config import document
from clinker_engine.config.yaml import composer


@pytest.fixture(params=[yaml.CBaseLoader, yaml.BaseLoader], ids=["libyaml", "pure"])
def each_parser(request, monkeypatch):
    """The VS Code extension's server has no libyaml."""
    monkeypatch.setattr(composer, "PARSER", request.param)
    document._file_cache.cache_clear()
