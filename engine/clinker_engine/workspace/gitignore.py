"""What git ignores: generated files and old copies, which a search must neither report nor rewrite."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from clinker_engine.workspace.files import Unreadable, Workspace, root_of

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class _Rules(NamedTuple):
    folder: Path
    patterns: "GitIgnoreSpec"


class GitIgnore:
    """The `.gitignore` files of one search: those in its folders, and those above it in the repository."""

    def __init__(self, top: Path) -> None:
        above = (top, *top.parents)
        self._root = next((up for up in above if os.path.exists(up / ".git")), None) or root_of(top / "file")
        self._rules: dict[Path, list[_Rules]] = {}
        self._top, self._witness = top, Workspace(self._root, environment={})
        # Whoever names an ignored folder wants it searched.
        if any(self.ignores(up, is_folder=True) for up in above[: above.index(self._root)]):
            self._root, self._rules = top, {}

    def ignores(self, path: Path, *, is_folder: bool = False) -> bool:
        """Whether the nearest pattern that matches a file or folder ignores it."""
        for folder, patterns in self._rules_in(path.parent):
            verdict = patterns.check_file(path.relative_to(folder).as_posix() + "/" * is_folder).include
            if verdict is not None:
                return verdict
        return False

    def changed(self) -> bool:
        """Whether the rules that were read are different now. A new file below the top is not noticed."""
        return self._witness.changed({})

    def _rules_in(self, folder: Path) -> list[_Rules]:
        if folder not in self._rules:
            is_top = folder == self._root or os.path.exists(folder / ".git")
            inherited = self._read(folder, ".git/info/exclude") if is_top else self._rules_in(folder.parent)
            self._rules[folder] = self._read(folder, ".gitignore") + inherited
        return self._rules[folder]

    def _read(self, folder: Path, name: str) -> list[_Rules]:
        exists = os.path.exists(folder / name)
        if exists or self._top.is_relative_to(folder):
            self._witness.stamp(folder / name)
        return _parse(folder, name) if exists else []


def _parse(folder: Path, name: str) -> list[_Rules]:
    try:
        with Workspace(folder, environment={}).open(folder / name) as file:
            lines = file.read().decode("utf-8-sig", "surrogateescape").splitlines()
    except Unreadable:
        return []
    if not (lines := [line for line in lines if line.strip() and not line.startswith("#")]):
        return []
    from pathspec import GitIgnoreSpec

    patterns = GitIgnoreSpec.from_lines([])
    for line in lines:
        # As in git, a malformed pattern matches nothing.
        with suppress(ValueError, re.error):
            patterns += GitIgnoreSpec.from_lines([line])
    return [_Rules(folder, patterns)]
