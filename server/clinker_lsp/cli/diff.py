"""`diff`: the output rows that differ between a git commit and the files as they are."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from clinker_engine.run.diff.compare import compare_versions
from clinker_engine.text.wording import visible
from clinker_engine.workspace.git import GitError, Revision, repository_of
from clinker_lsp.cli import pipeline
from clinker_lsp.cli.changed_pipelines import Versions, changed_pipelines
from clinker_lsp.cli.progress import progress_line
from clinker_lsp.cli.reporters.diffs import FORMATS, DiffEntry
from clinker_lsp.cli.terminal import shown_path
from clinker_lsp.cli.usage import (
    ExistingPaths,
    UsageError,
    add_allow_read,
    add_invocation,
    flags_of,
)

SAME, DIFFERENT, CANNOT_RUN = 0, 1, 2


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        action=ExistingPaths,
        metavar="PATH",
        help="pipelines, files that they use, or folders (default: the whole repository)",
    )
    parser.add_argument("--against", default="HEAD", metavar="REV", help="the old commit (default: HEAD)")
    parser.add_argument("--format", choices=FORMATS, default="text")
    parser.add_argument(
        "--rows",
        type=_count,
        default=3,
        metavar="N",
        help="show N added, N removed and N changed rows of each sink (default: 3)",
    )
    pipeline.add_fixture(parser)
    add_allow_read(parser)
    add_invocation(parser)


def main(arguments: argparse.Namespace) -> int:
    try:
        entries = list(_entries(arguments))
    except GitError as error:
        raise UsageError(str(error)) from None
    print(FORMATS[arguments.format](entries, arguments.against))
    failed = [entry for entry in entries if entry.comparison.failure]
    if arguments.format == "json":
        for entry in failed:
            print(visible(f"{entry.title}: {entry.problem(arguments.against)}"), file=sys.stderr)
    return CANNOT_RUN if failed else DIFFERENT if any(one.comparison.differs for one in entries) else SAME


def _entries(arguments: argparse.Namespace) -> Iterator[DiffEntry]:
    flags, by_repository = flags_of(arguments), dict[Path, list[Path]]()
    for path in arguments.paths:
        by_repository.setdefault(repository_of(path), []).append(path)
    if not by_repository:
        top = repository_of(Path.cwd())
        by_repository[top] = [top]
    changed = [
        versions
        for top, paths in by_repository.items()
        for versions in changed_pipelines(paths, Revision(top, arguments.against), flags)
    ]
    sources = [name for versions in changed for name in versions.sources]
    given = {pipeline.one_of(name, sources, "source"): path for name, path in arguments.fixture if changed}
    return (_compared(versions, given, arguments.rows) for versions in changed)


def _compared(versions: Versions, given: dict[str, Path], rows: int) -> DiffEntry:
    fixtures = versions.latest.settings.fixtures(versions.path) | given
    with progress_line() as progress:
        comparison = compare_versions(
            versions.old, versions.new, fixtures=fixtures, kept=rows, progress=progress
        )
    used = {name: shown_path(path) for name, path in fixtures.items() if name in versions.sources}
    return DiffEntry(
        shown_path(versions.path), versions.channel, comparison, not versions.old, not versions.new, used
    )


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)
