"""The workspace as it will be once some files and folders have moved."""

from collections.abc import Mapping
from pathlib import Path

from clinker_engine.text.source import SourceText
from clinker_engine.workspace.files import Workspace
from clinker_engine.workspace.paths import real_path


class MovedWorkspace(Workspace):
    """It tells only what finding a file's settings and catalog needs: which files exist, and their texts."""

    def __init__(self, today: Workspace, moves: Mapping[Path, Path]) -> None:
        super().__init__(today.root, today.allowed, {}, today.environment, today.invocation, today.editor)
        self.today, self.moves = today, dict(moves)
        # By new path, the texts that will be different.
        self.edited: dict[Path, SourceText] = {}
        self._back = {new: old for old, new in moves.items()}
        # What is moved may be a link itself, which takes nothing with it.
        self._real_moves = {real_path(old.parent) / old.name: new for old, new in moves.items()}

    def destination(self, path: Path) -> Path:
        """Where that will be which is at `path` today, also where a link leads to it."""
        return _moved(path, self.moves) or _moved(real_path(path), self._real_moves) or path

    def is_file(self, path: Path) -> bool:
        return (origin := self._origin(path)) is not None and self.today.is_file(origin)

    def is_folder(self, path: Path) -> bool:
        return (origin := self._origin(path)) is not None and self.today.is_folder(origin)

    def read(self, path: Path) -> SourceText:
        if path not in self.edited:
            self.edited[path] = SourceText(self.today.read(self._origin(path) or path).text, path)
        return self.edited[path]

    def _origin(self, path: Path) -> Path | None:
        return _moved(path, self._back) or (None if _moved(path, self.moves) else path)


def _moved(path: Path, moves: Mapping[Path, Path]) -> Path | None:
    old = next((up for up in (path, *path.parents) if up in moves), None)
    return old and moves[old] / path.relative_to(old)
