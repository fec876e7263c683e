import os

import pytest

from clinker_engine.workspace.files import Missing, Outside, Unreadable, Workspace, root_of
from tests.support import write_files


@pytest.fixture
def inside(tmp_path):
    write_files(tmp_path, {"in/a.txt": "\ufeffa\r\n", "out/secret.txt": "secret"})
    return tmp_path / "in"


def test_text_keeps_its_line_ends_and_loses_its_mark(inside):
    assert Workspace(inside).read(inside / "a.txt").text == "a\r\n"


def test_an_unsaved_buffer_wins(inside):
    workspace = Workspace(inside, buffers={inside / "a.txt": "b"})
    assert (workspace.read(inside / "a.txt").text, workspace.open(inside / "a.txt").read()) == ("b", b"b")


@pytest.mark.parametrize("path", ["../out/secret.txt", "link.txt", "folder/secret.txt"])
def test_nothing_outside_is_read_unless_allowed(inside, path):
    (inside / "link.txt").symlink_to("../out/secret.txt")
    (inside / "folder").symlink_to("../out")
    with pytest.raises(Outside):
        Workspace(inside).read(inside / path)
    assert Workspace(inside, [inside.parent / "out"]).read(inside / path).text == "secret"


def test_a_pipe_is_refused_without_waiting(inside):
    os.mkfifo(inside / "pipe")
    with pytest.raises(Unreadable, match="not a file"):
        Workspace(inside).read(inside / "pipe")


def test_a_file_that_was_missed_is_watched_too(inside):
    workspace = Workspace(inside)
    with pytest.raises(Missing):
        workspace.read(inside / "b.txt")
    assert not workspace.changed({})
    (inside / "b.txt").write_text("b")
    assert workspace.changed({})


def test_the_root_is_the_nearest_marked_folder(tmp_path):
    write_files(tmp_path, {"clinker.toml": "", "a/clinker-lsp.toml": ""})
    assert root_of(tmp_path / "a/b/p.yaml") == tmp_path / "a"
    assert root_of(tmp_path / "c/p.yaml") == tmp_path
