"""Rewrite one of the user's files."""

import os
from pathlib import Path


def write_whole(path: Path, content: bytes) -> None:
    """Replaces a file's content and keeps its mode. If the write fails, the file stays as it was."""
    temporary = path.with_name(f".{path.name}.{os.getpid()}")
    file = temporary.open("xb")
    try:
        with file:
            file.write(content)
        if path.exists():
            temporary.chmod(path.stat().st_mode)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
