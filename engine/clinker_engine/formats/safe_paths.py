"""The paths that Clinker refuses to touch."""

import os
from pathlib import Path

from clinker_engine.workspace.files import Workspace

_ALLOWED = "CLINKER_ALLOW_ABSOLUTE_PATHS"


def refusal(path: str, folder: Path | None, workspace: Workspace) -> str | None:
    """Why Clinker will not use `path`, from a pipeline in `folder`."""
    if "\0" in path:
        return "Clinker refuses a path with a null character"
    if ".." in path.split("/") or "%2e%2e" in path or "%2E%2E" in path:
        return "Clinker refuses a path with `..`; keep the file in or below the pipeline's folder"
    if _ALLOWED in workspace.environment:
        return None
    remedy = f"or run it with `--allow-absolute-paths` and set `{_ALLOWED}=1` here"
    if path.startswith("/") or os.path.isabs(path):
        return f"Clinker refuses an absolute path; write it relative to the pipeline, {remedy}"
    if (
        folder
        and os.path.exists(folder / path)
        and not (folder / path).resolve().is_relative_to(folder.resolve())
    ):
        return f"Clinker refuses a link that leaves the pipeline's folder; move the file, {remedy}"
    return None
