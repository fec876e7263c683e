"""Paths that Clinker refuses, the tokens in a sink's `path`, and the names of its split files."""

import os
import re
from collections.abc import Callable
from pathlib import Path, PurePath

from clinker_engine.workspace.files import Workspace
from clinker_engine.workspace.paths import absolute, exists, is_inside, real_path

PER_FILE_TOKENS = ("source_file", "source_path")

_TOKEN = r"\{\{|\}\}|\{([^}]*)\}"


def tokens_in(template: str) -> set[str]:
    if "{" not in template:
        return set()
    return {body.partition(":")[0] for body in re.findall(_TOKEN, template) if body}


def is_per_file(template: str) -> bool:
    """Whether a sink's path names one output for each input file."""
    return not tokens_in(template).isdisjoint(PER_FILE_TOKENS)


def rendered(template: str, value_of: Callable[[str, str | None], str]) -> str:
    """A path with each token replaced by `value_of(name, argument)`. An empty one has no affixes."""

    def expand(token: re.Match[str]) -> str:
        if token[1] is None:
            return token[0][0]
        name, *rest = token[1].split(":")
        value = value_of(name, rest.pop(0) if len(rest) % 2 else None)
        return value.join(rest[:2]) if value and rest else value

    return re.sub(_TOKEN, expand, template) if "{" in template or "}" in template else str(template)


def stem_of(path: str) -> str:
    return PurePath(path).stem


def part_name(path: str, naming: str | None, number: int) -> str:
    whole = PurePath(path)
    values = {"stem": whole.stem or "output", "ext": whole.suffix[1:] or "dat"}
    template = "{stem}_{seq:04}.{ext}" if naming is None else naming
    part = rendered(template, lambda name, width: values.get(name) or str(number).zfill(_width(width)))
    return (whole.parent / part).as_posix()


def _width(text: str | None) -> int:
    return int(text) if text and re.fullmatch("0*[0-9]{1,2}", text) else 1


_ALLOWED = "CLINKER_ALLOW_ABSOLUTE_PATHS"


def refusal(path: str, folder: Path | None, workspace: Workspace) -> str | None:
    """Why Clinker will not use `path`, from a pipeline in `folder`. Only Windows has `\\` and `C:`."""
    if "\0" in path:
        return "Clinker refuses a path with a null character"
    if (".." in path and ".." in PurePath(path).parts) or "%2e%2e" in path or "%2E%2E" in path:
        return "Clinker refuses a path with `..`; keep the file in or below the pipeline's folder"
    if _ALLOWED in workspace.environment:
        return None
    remedy = f"or run it with `--allow-absolute-paths` and set `{_ALLOWED}=1` here"
    if path.startswith(("/", os.sep)) or os.path.splitdrive(path)[0]:
        return f"Clinker refuses an absolute path; write it relative to the pipeline, {remedy}"
    if folder and _leaves(absolute(path, folder), folder):
        return f"Clinker refuses a link that leaves the pipeline's folder; move the file, {remedy}"
    return None


def _leaves(file: Path, folder: Path) -> bool:
    return exists(file) and not is_inside(real_path(file), real_path(folder))
