"""A fixture test on disk: `PIPELINE.tests/NAME/test.toml`, and `expected/` with a file for each sink."""

import json
import os
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Annotated, Literal
from urllib.parse import quote

from clinker_engine.record import Record
from clinker_engine.run.trace.model import Dropped, SourceLine, Trace, TracedPort
from clinker_engine.workspace.discovery import candidates
from clinker_engine.workspace.files import Unreadable, Workspace, absolute
from clinker_engine.workspace.saving import save_all
from clinker_engine.workspace.settings import decode_table
from clinker_lsp.preview.display import as_json

MANIFEST = "test.toml"
VERSION = 1
SUFFIX = ".jsonl"
# No sink can have this name, as a node's has no dot.
_DEAD_LETTERS = "run.dead-letters"


class BrokenTest(Exception):
    pass


class Manifest(Record):
    version: Annotated[Literal[1], "The version of this format."] = 1
    pipeline: Annotated[str, "The pipeline, relative to this file."] = ""
    fixtures: Annotated[Mapping[str, str], "The file that a source reads, by its name."] = MappingProxyType(
        {}
    )
    environment: Annotated[Mapping[str, str], "The values of `${NAME}`."] = MappingProxyType({})


class FixtureTest(Record):
    folder: Path
    manifest: Manifest

    @property
    def pipeline(self) -> Path:
        return absolute(self.manifest.pipeline, self.folder)

    @property
    def fixtures(self) -> dict[str, Path]:
        return {source: absolute(file, self.folder) for source, file in self.manifest.fixtures.items()}

    @property
    def expected_folder(self) -> Path:
        return self.folder / "expected"

    def expected(self, workspace: Workspace) -> dict[str, list[str]]:
        """The lines of each file, by its name."""
        found = {}
        for path in workspace.children(self.expected_folder):
            if path.suffix == SUFFIX:
                with workspace.open(path) as file:
                    lines = file.read().removeprefix(b"\xef\xbb\xbf").splitlines()
                found[path.name] = [line.decode(errors="replace") for line in lines if line.strip()]
        return found

    def store(self, files: Mapping[str, list[str]]) -> None:
        """Makes these the expected files, all at once."""
        contents: dict[Path, bytes | None] = dict.fromkeys(self.expected_folder.glob(f"*{SUFFIX}"))
        if not (self.folder / MANIFEST).exists():
            contents[self.folder / MANIFEST] = _toml(self.manifest).encode()
        for name, lines in files.items():
            contents[self.expected_folder / name] = "".join(f"{line}\n" for line in lines).encode()
        save_all(contents)


def folder_for(pipeline: Path) -> Path:
    return pipeline.with_suffix(".tests")


def folders_below(folder: Path) -> list[Path]:
    manifests = (path for path in candidates(folder, (MANIFEST,)) if path.name == MANIFEST)
    return [path.parent for path in manifests if path.parent.parent.suffix == ".tests"]


def new(folder: Path, pipeline: Path, fixtures: Mapping[str, Path]) -> FixtureTest:
    def relative(path: Path) -> str:
        return Path(os.path.relpath(path, folder)).as_posix()

    return FixtureTest(
        folder, Manifest(1, relative(pipeline), {name: relative(path) for name, path in fixtures.items()})
    )


def load(folder: Path, workspace: Workspace) -> FixtureTest:
    try:
        values = tomllib.loads(workspace.read(folder / MANIFEST).text)
    except (Unreadable, tomllib.TOMLDecodeError) as reason:
        raise BrokenTest(f"`{MANIFEST}` cannot be used: {reason}") from None
    if isinstance(version := values.get("version"), int) and version > VERSION:
        raise BrokenTest(f"this test is of version {version}, which needs a newer clinker-lsp")
    problems = {f"`{key}` is missing": key for key in ("version", "pipeline") if key not in values}
    manifest = decode_table(Manifest, values, problems)
    if problems:
        raise BrokenTest(f"in `{MANIFEST}`, {'; '.join(problems)}")
    return FixtureTest(folder, manifest)


def results(trace: Trace) -> dict[str, list[str]]:
    """What `expected/` would hold for this run: one JSON object a row."""
    rows = {node.name: list(_objects(node.ports[0])) for node in trace.nodes.values() if node.kind == "sink"}
    letters = [
        _letter(node.name, dropped, trace)
        for node in trace.nodes.values()
        for dropped in node.dropped
        if dropped.reason in ("dead-lettered", "group conflict")
    ]
    if letters:
        rows[_DEAD_LETTERS] = letters
    return {
        quote(name, safe=" ") + SUFFIX: [json.dumps(row, ensure_ascii=False) for row in rows[name]]
        for name in rows
    }


def _objects(port: TracedPort) -> Iterator[dict[str, object]]:
    names = [column.name for column in port.columns]
    return (dict(zip(names, map(as_json, row.cells), strict=True)) for row in port.rows)


def _letter(node: str, dropped: Dropped, trace: Trace) -> dict[str, object]:
    """Without our message, whose wording may change."""
    if isinstance(dropped.row, SourceLine):
        return {"node": node, "line": dropped.row.line}
    return {"node": node, "row": list(map(as_json, trace.row(dropped.row).cells))}


def _toml(manifest: Manifest) -> str:
    def quoted(text: str) -> str:
        return json.dumps(text, ensure_ascii=False)

    lines = [f"version = {manifest.version}", f"pipeline = {quoted(manifest.pipeline)}"]
    if manifest.fixtures:
        lines += [
            "",
            "[fixtures]",
            *(f"{quoted(name)} = {quoted(file)}" for name, file in manifest.fixtures.items()),
        ]
    return "\n".join(lines) + "\n"
