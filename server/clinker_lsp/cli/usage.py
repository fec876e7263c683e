"""Arguments that several commands share."""

import argparse
from pathlib import Path

from clinker_engine.workspace.files import absolute


class UsageError(Exception):
    """The command line is wrong: exit status 2."""


def existing_path(text: str) -> Path:
    path = absolute(text)
    if not path.exists():
        raise argparse.ArgumentTypeError(f"{text!r} does not exist")
    return path


def existing_file(text: str) -> Path:
    path = existing_path(text)
    if path.is_dir():
        raise argparse.ArgumentTypeError(f"{text!r} is a folder, not a file")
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
