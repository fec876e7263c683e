"""A fixture test on disk: `PIPELINE.tests/NAME/test.toml`, and `expected/` with a file for each sink."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Annotated, Any, Literal
from urllib.parse import quote

from clinker_engine.record import Record
from clinker_engine.workspace.discovery import candidates
from clinker_engine.workspace.files import Unreadable, Workspace
from clinker_engine.workspace.invocation import Invocation
from clinker_engine.workspace.paths import absolute
from clinker_engine.workspace.saving import save_all
from clinker_engine.workspace.settings import decode_table
from clinker_engine.workspace.spelling import relative_name

MANIFEST = "test.toml"
CLOCK = "clock.toml"
# The folder of the files that were extracted.
INPUTS = "inputs"
VERSION = 1
SUFFIX = ".jsonl"
# No sink can have this name, as a node's has no dot.
DEAD_LETTERS = "run.dead-letters"


class BrokenTest(Exception):
    pass


class FixtureManifest(Record):
    version: Annotated[Literal[1], "The version of this format."] = 1
    pipeline: Annotated[str, "The pipeline, relative to this file."] = ""
    fixtures: Annotated[Mapping[str, str], "The file that a source reads, by its name."] = MappingProxyType(
        {}
    )
    environment: Annotated[Mapping[str, str], "The values of `${NAME}`."] = MappingProxyType({})
    channel: Annotated[str, "The id of the channel that it runs as."] = ""
    groups: Annotated[tuple[str, ...], "The groups that are applied besides those that selectors pick."] = ()


class StoredClock(Record):
    now: Annotated[str, "The time."] = ""
    execution_id: Annotated[str, "The id of the run."] = ""
    batch_id: Annotated[str, "The id of its batch."] = ""


class FixtureTest(Record):
    folder: Path
    manifest: FixtureManifest

    @property
    def pipeline(self) -> Path:
        return absolute(self.manifest.pipeline, self.folder)

    @property
    def fixtures(self) -> dict[str, Path]:
        return {source: absolute(file, self.folder) for source, file in self.manifest.fixtures.items()}

    @property
    def has_own_inputs(self) -> bool:
        return {path.parent for path in self.fixtures.values()} == {self.folder / INPUTS}

    def with_inputs(self, names: Mapping[str, str]) -> "FixtureTest":
        """The test with these files of its own as its fixtures."""
        fixtures = {source: f"{INPUTS}/{name}" for source, name in names.items()}
        return self.replace(manifest=self.manifest.replace(fixtures=fixtures))

    def clock(self, workspace: Workspace) -> StoredClock | None:
        if not workspace.is_file(self.folder / CLOCK):
            return None
        problems: dict[str, str] = {}
        clock = decode_table(StoredClock, _read_toml(self.folder / CLOCK, workspace), problems)
        if problems:
            raise BrokenTest(f"in `{CLOCK}`, {'; '.join(problems)}")
        return clock

    @property
    def expected_folder(self) -> Path:
        return self.folder / "expected"

    def expected_files(self, workspace: Workspace) -> list[Path]:
        return [path for path in workspace.children(self.expected_folder) if path.suffix == SUFFIX]

    def expected(self, workspace: Workspace) -> dict[str, list[str]]:
        """The lines of each file, by its name."""
        found = {}
        for path in self.expected_files(workspace):
            with workspace.open(path) as file:
                lines = file.read().removeprefix(b"\xef\xbb\xbf").splitlines()
            found[path.name] = [line.decode(errors="replace") for line in lines if line.strip()]
        return found

    def store(self, files: Mapping[str, list[str]], clock: StoredClock | None, *, new_manifest: bool) -> None:
        """Makes these the expected files, all at once."""
        contents: dict[Path, bytes | None] = dict.fromkeys(self.expected_folder.glob(f"*{SUFFIX}"))
        if clock and not (self.folder / CLOCK).exists():
            values = {"now": clock.now, "execution_id": clock.execution_id, "batch_id": clock.batch_id}
            contents[self.folder / CLOCK] = "".join(
                f"{key} = {_quoted(values[key])}\n" for key in values
            ).encode()
        if new_manifest or not (self.folder / MANIFEST).exists():
            contents[self.folder / MANIFEST] = _toml(self.manifest).encode()
        for name, lines in files.items():
            contents[self.expected_folder / name] = "".join(f"{line}\n" for line in lines).encode()
        save_all(contents)


def folder_for(pipeline: Path) -> Path:
    return pipeline.with_suffix(".tests")


def file_for(sink: str) -> str:
    """The name of a sink's file in `expected/`."""
    return quote(sink, safe=" ") + SUFFIX


def is_manifest(path: Path) -> bool:
    return path.name == MANIFEST and path.parent.parent.suffix == ".tests"


def folders_below(folder: Path) -> list[Path]:
    return [path.parent for path in candidates(folder, (MANIFEST,)) if is_manifest(path)]


def new(folder: Path, pipeline: Path, fixtures: Mapping[str, Path], invocation: Invocation) -> FixtureTest:
    files = {name: relative_name(path, folder) for name, path in fixtures.items()}
    manifest = FixtureManifest(
        1, relative_name(pipeline, folder), files, channel=invocation.channel or "", groups=invocation.groups
    )
    return FixtureTest(folder, manifest)


def load(folder: Path, workspace: Workspace) -> FixtureTest:
    values = _read_toml(folder / MANIFEST, workspace)
    if isinstance(version := values.get("version"), int) and version > VERSION:
        raise BrokenTest(f"this test is of version {version}, which needs a newer clinker-lsp")
    problems = {f"`{key}` is missing": key for key in ("version", "pipeline") if key not in values}
    manifest = decode_table(FixtureManifest, values, problems)
    if problems:
        raise BrokenTest(f"in `{MANIFEST}`, {'; '.join(problems)}")
    return FixtureTest(folder, manifest)


def _read_toml(path: Path, workspace: Workspace) -> dict[str, Any]:
    try:
        return tomllib.loads(workspace.read(path).text)
    except (Unreadable, tomllib.TOMLDecodeError) as reason:
        raise BrokenTest(f"`{path.name}` cannot be used: {reason}") from None


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _toml(manifest: FixtureManifest) -> str:
    lines = [f"version = {manifest.version}", f"pipeline = {_quoted(manifest.pipeline)}"]
    if manifest.channel:
        lines.append(f"channel = {_quoted(manifest.channel)}")
    if manifest.groups:
        lines.append(f"groups = [{', '.join(map(_quoted, manifest.groups))}]")
    for title, table in (("fixtures", manifest.fixtures), ("environment", manifest.environment)):
        if table:
            lines += ["", f"[{title}]", *(f"{_quoted(key)} = {_quoted(text)}" for key, text in table.items())]
    return "\n".join(lines) + "\n"
