"""The tables by which the editors' clients recognise Clinker's files, from the registry of file kinds."""

import json
import re

from clinker_engine.workspace.file_kinds import FILE_KINDS
from clinker_engine.workspace.files import ROOT_MARKERS

NOTICE = "Generated from `workspace/file_kinds.py` by `make generate`. Do not edit."
RECOGNISED = [
    (kind.name, kind.language, kind.file_name, kind.client_patterns)
    for kind in FILE_KINDS
    if kind.client_patterns is not None
]
LANGUAGES = sorted({kind.language for kind in FILE_KINDS})


def render() -> dict[str, str]:
    return {
        "editors/vscode/src/fileKinds.ts": _typescript(),
        "editors/nvim/lua/clinker/file_kinds.lua": _lua(),
    }


def _typescript() -> str:
    rows = "".join(
        f'  {{ name: "{name}", language: "{language}", fileName: "{file_name}", '
        f"patterns: [{', '.join(f'/{pattern}/m' for pattern in patterns)}] }},\n"
        for name, language, file_name, patterns in RECOGNISED
    )
    return (
        f"// {NOTICE}\n\nexport const LANGUAGES = {json.dumps(LANGUAGES)};\n\n"
        f"// biome-ignore format: one kind a line\nexport const FILE_KINDS = [\n{rows}];\n"
    )


def _lua() -> str:
    rows = "".join(
        f'    {{ name = "{name}", language = "{language}", file_name = "{file_name}", '
        f"patterns = {{ {', '.join(f'[==[{_vim(pattern)}]==]' for pattern in patterns)} }} }},\n"
        for name, language, file_name, patterns in RECOGNISED
    )
    return (
        f"-- {NOTICE}\n\n-- stylua: ignore\nreturn {{\n"
        f"  languages = {{ {json.dumps(LANGUAGES)[1:-1]} }},\n"
        f"  root_markers = {{ {json.dumps(ROOT_MARKERS)[1:-1]} }},\n"
        f"  kinds = {{\n{rows}  }},\n}}\n"
    )


def _vim(pattern: str) -> str:
    """A pattern in Vim's "very magic" syntax, which spells groups and word boundaries differently."""
    escaped = re.sub(r"[<>=@%&~]", r"\\\g<0>", pattern)
    return r"\v" + escaped.replace("(?:", "%(").replace(r"\b", "%(<|>)")
