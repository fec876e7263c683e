"""What a rename ends in: the changes to make, or a refusal."""

from pathlib import Path

from clinker_engine.diagnostics.diagnostic import Edit
from clinker_engine.text.source import SourceText, Span
from clinker_engine.workspace.paths import real_path


class Refusal(Exception):
    """A rename that cannot be done safely. The message tells the user why."""


class Renaming:
    def __init__(self) -> None:
        # In the order of each text. A file is here once, however many paths lead to it.
        self.edits: dict[SourceText, list[Edit[Span]]] = {}
        # The new path of each file that is named after what is renamed.
        self.moves: dict[Path, Path] = {}
        # What should have changed too, but cannot be written so that Clinker takes it.
        self.left_alone: list[str] = []
        self._sources: dict[Path | None, SourceText] = {}

    def add(self, source: SourceText, *edits: Edit[Span]) -> None:
        if edits:
            source = self._sources.setdefault(source.path and real_path(source.path), source)
            by_span = {edit.at: edit for edit in (*self.edits.get(source, ()), *edits)}
            self.edits[source] = [by_span[span] for span in sorted(by_span)]
