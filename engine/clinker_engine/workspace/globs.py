"""Glob patterns as Clinker reads them: `*` takes hidden files too, and a malformed pattern is refused."""

import os
import re
from functools import lru_cache
from pathlib import Path

from clinker_engine.workspace.files import Workspace
from clinker_engine.workspace.paths import absolute
from clinker_engine.workspace.walk import walk

_TOKEN = r"(?s)\*+|\?|\[!.[^\]]*\]|\[[^!][^\]]*\]|."


class BadGlob(ValueError):
    """Its text says what is wrong with the pattern."""


def has_wildcard(text: str) -> bool:
    return any(mark in text for mark in "*?[")


@lru_cache(maxsize=256)
def glob_regex(pattern: str) -> re.Pattern[str]:
    """A glob pattern as a regex for `fullmatch`. Its wildcards match `/` too. Raises `BadGlob`."""
    # What lies between two stars is matched at its first place only, so that no pattern backtracks for long.
    pieces = [""]
    tokens = re.findall(_TOKEN, pattern.replace(os.sep, "/"))
    for before, token, after in zip(["/", *tokens], tokens, [*tokens[1:], "/"], strict=False):
        if token == "[":
            raise BadGlob("its `[` is never closed")
        if token.startswith("**") and (token != "**" or before != "/" or after != "/"):
            raise BadGlob("`**` must stand alone between slashes")
        if token.startswith("*"):
            pieces.append("")
        elif before == "**":
            pieces[-1] += "(?<![^/])"
        else:
            pieces[-1] += "." if token == "?" else _class(token) if len(token) > 1 else re.escape(token)
    first, *rest = pieces
    middle = "".join(f"(?>.*?{piece})" for piece in rest[:-1])
    return re.compile(first + middle + (f".*{rest[-1]}" if rest else ""), re.DOTALL)


def _class(token: str) -> str:
    negated = token[1] == "!"
    members = "".join(
        re.escape(low) + (f"-{re.escape(high)}" if high else "")
        for low, high in re.findall(r"(?s)(.)(?:-(.))?", token[1 + negated : -1])
        if not high or low <= high
    )
    return f"[{'^' * negated}{members}]" if members else "." if negated else "(?!)"


def glob_matches(pattern: str, folder: Path, path: Path) -> bool:
    """Whether `expand` would find `path`, if it existed."""
    names = path.parts
    base, parts = anchored(pattern, folder)
    reached = {len(base.parts)} if path.is_relative_to(base) else set()
    for part in parts:
        if part == "**":
            reached = set(range(min(reached, default=len(names)), len(names)))
        else:
            reached = {at + 1 for at in reached if at < len(names) and glob_regex(part).fullmatch(names[at])}
    return len(names) in reached and parts[-1:] != ["**"]


def expand(pattern: str, folder: Path, workspace: Workspace) -> list[Path]:
    """The files and folders that a pattern names. Raises `BadGlob`."""
    base, parts = anchored(pattern, folder)
    found = [base]
    for part in parts:
        if part == "**":
            below = (listing.path for top in found for listing in walk(top, workspace, follow_links=True))
            found = list(dict.fromkeys(below))
        elif has_wildcard(part):
            fits = glob_regex(part).fullmatch
            found = [child for parent in found for child in workspace.children(parent) if fits(child.name)]
        else:
            found = [absolute(part, parent) for parent in found]
    return found


def anchored(pattern: str, folder: Path) -> tuple[Path, list[str]]:
    """The folder in which the first wildcard applies, and the parts of the pattern from there on."""
    glob_regex(pattern)
    parts = list(Path(pattern).parts)
    while parts and not has_wildcard(parts[0]):
        folder = absolute(parts.pop(0), folder)
    return folder, parts
