import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Quick and repeatable by default. `make fuzz` searches for longer, from a new seed each time.
relaxed = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=60, derandomize=True, **relaxed)
settings.register_profile("long", max_examples=5000, derandomize=False, **relaxed)
settings.load_profile(os.environ.get("FUZZ", "quick"))


@pytest.fixture
def fuzzing():
    """Whether this is `make fuzz`, which takes the tests marked `hypothesis` and gives them time."""
    return settings.get_current_profile_name() == "long"


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A copy of the examples, as the current folder and a workspace of its own."""
    folder = tmp_path / "project"
    shutil.copytree(
        Path(__file__).parents[1] / "examples",
        folder,
        ignore=shutil.ignore_patterns("output", "tenants", "edi"),
    )
    (folder / ".git").mkdir()
    monkeypatch.chdir(folder)
    for name in ("NO_COLOR", "FORCE_COLOR", "COLUMNS"):
        monkeypatch.delenv(name, raising=False)
    return folder
