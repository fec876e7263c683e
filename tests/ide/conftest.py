import pytest

from tests.ide.support import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
