import pytest

from clinker_engine.workspace.discovery import candidates
from clinker_engine.workspace.files import Workspace
from clinker_engine.workspace.walk import is_hidden, walk


@pytest.fixture
def root(tmp_path):
    for name in (
        "z.yaml",
        "a/p.yaml",
        "a/deep/m.cxl",
        "a/notes.txt",
        "b/q.yml",
        ".git/c.yaml",
        "../out/x.yaml",
    ):
        (path := tmp_path / "root" / name).parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    for link, target in {"b/deep": "../a/deep", "b/up": "..", "b/out": "../../out", "b/self": "self"}.items():
        (tmp_path / "root" / link).symlink_to(target)
    return tmp_path / "root"


def visited(root, **options):
    return [one.path.relative_to(root).as_posix() for one in walk(root, Workspace(root), **options)]


def test_the_nearest_folders_come_first(root):
    assert visited(root) == [".", ".git", "a", "b", "a/deep"]


def test_a_skipped_folder_takes_all_below_it_along(root):
    assert visited(root, skip=lambda folder: folder.name == "a") == [".", ".git", "b"]


def test_links_are_followed_neither_in_circles_nor_out_of_the_workspace(root):
    assert visited(root, skip=is_hidden, follow_links=True) == [".", "a", "b", "a/deep", "b/deep"]


def test_a_search_lists_a_folders_own_files_and_then_each_folder_in_it(root):
    found = [path.relative_to(root).as_posix() for path in candidates(root)]
    assert found == ["z.yaml", "a/p.yaml", "a/deep/m.cxl", "b/q.yml"]
