"""Arguments that several commands share."""

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from clinker_engine.record import Record
from clinker_engine.workspace.files import Workspace, root_of
from clinker_engine.workspace.invocation import Invocation
from clinker_engine.workspace.paths import absolute


class UsageError(Exception):
    """The command line is wrong: exit status 2."""


def existing_path(text: str) -> Path:
    path = absolute(text)
    if not path.exists():
        raise argparse.ArgumentTypeError(f"{text!r} does not exist")
    return path


class ExistingPaths(argparse.Action):
    """Takes any number of paths, and expands the patterns that the shell did not: those of Windows never do.

    The path `const` need not exist.
    """

    def __call__(self, _: Any, arguments: argparse.Namespace, texts: Any, option: Any = None) -> None:
        paths: list[Path] = []
        for text in texts:
            try:
                paths.append(self.const if self.const and text == str(self.const) else existing_path(text))
            except argparse.ArgumentTypeError as error:
                from glob import glob

                if not (matches := sorted(glob(text, recursive=True))):
                    raise argparse.ArgumentError(self, str(error)) from None
                paths += map(absolute, matches)
        setattr(arguments, self.dest, paths)


def existing_file(text: str) -> Path:
    path = existing_path(text)
    if path.is_dir():
        raise argparse.ArgumentTypeError(f"{text!r} is a folder, not a file")
    return path


def existing_folder(text: str) -> Path:
    path = existing_path(text)
    if not path.is_dir():
        raise argparse.ArgumentTypeError(f"{text!r} is a file, not a folder")
    return path


def positive(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def add_allow_read(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--allow-read",
        action="append",
        default=[],
        type=existing_path,
        metavar="DIR",
        help="also read files in DIR, outside the workspace",
    )


def add_invocation(parser: argparse.ArgumentParser) -> None:
    """Adds the flags that `flags_of` reads."""
    add = parser.add_argument_group("how Clinker is started").add_argument
    add(
        "--run-from",
        type=existing_folder,
        metavar="DIR",
        help="resolve paths as Clinker does when started in DIR",
    )
    add("--base-dir", metavar="DIR", help="Clinker's workspace: the folder of clinker.toml")
    add("--rules-path", metavar="DIR", help="the folder of CXL modules, relative to that workspace")
    add("--channel", metavar="ID", help="apply this channel of the catalog")
    add("--group", action="append", default=[], metavar="NAME", help="apply this group too")
    add("--no-auto-groups", action="store_true", help="apply no group by its selector")


class Flags(Record):
    """What a command line says of the folders that may be read, and of how Clinker is started."""

    allowed: tuple[Path, ...]
    invocation: Invocation

    def workspace(self, path: Path, environment: Mapping[str, str] | None = None) -> Workspace:
        """What may be read on behalf of the file at `path`."""
        return Workspace(root_of(path), self.allowed, environment=environment, invocation=self.invocation)


def flags_of(arguments: argparse.Namespace) -> Flags:
    run_from = arguments.run_from
    # As for Clinker, a relative `--base-dir` starts at the starting folder.
    base_dir = None if arguments.base_dir is None else absolute(arguments.base_dir, run_from or "")
    if base_dir and not base_dir.is_dir():
        raise UsageError(f"--base-dir: {str(base_dir)!r} is not a folder")
    groups, auto_groups = tuple(arguments.group), not arguments.no_auto_groups
    return Flags(
        (*arguments.allow_read, *filter(None, (run_from, base_dir))),
        Invocation(run_from, base_dir, arguments.rules_path, arguments.channel, groups, auto_groups),
    )
