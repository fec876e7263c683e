"""List what is public in a tree of clinker-lsp, by using it from outside, so that any release can be asked.

Each part maps a name to the values that it has. `python -m tests.release.surface TREE` stores them all.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import yaml

from tests.lsp.client import Client

PROJECT = Path(__file__).with_name("project")
STORED = Path(__file__).with_name("surface.json")

# The exit statuses of docs/commands.md. That of a failed fixture test is in test_release.py.
COMMAND_LINES = (
    "check mistakes/warning.yaml",
    "check mistakes/warning.yaml --strict",
    "check mistakes/errors.yaml",
    "check --no-such-flag",
    "preview depots.yaml",
    "preview depots.yaml --fixture depots=fixtures/no-docks.json",
    "run depots.yaml",
    "run mistakes/errors.yaml",
    "run parcels.yaml",
    "run depots.yaml --fixture depots=fixtures/no-docks.json",
    "run depots.yaml --out-dir parcels.yaml",
    "test depots.yaml",
    "graph depots.yaml",
    "graph mistakes/errors.yaml",
    "eval 1+1",
    "eval 1+",
    "explain E203",
    "explain no-such-code",
)
JSON_COMMAND_LINES = (
    "check mistakes/errors.yaml --format json",
    "check mistakes/errors.yaml --format sarif",
    "preview parcels.yaml --format json --whole",
    "preview parcels.yaml --format json --whole --trace screen.busy:2",
    "preview parcels.yaml --format json --whole --trace-line parcels:3",
    "graph parcels.yaml --format json",
    "eval 'emit double = 3 * 2'",
)


def command_of(tree):
    """The command line that starts the code in `tree`, whatever is installed."""
    folders = os.pathsep.join(str(tree / name) for name in ("engine", "server"))
    return ["env", f"PYTHONPATH={folders}", "NO_COLOR=1", sys.executable, "-m", "clinker_lsp"]


def run(tree, project, line):
    words = [*command_of(tree), *shlex.split(line)]
    return subprocess.run(words, cwd=project, capture_output=True, encoding="utf-8", timeout=300)


def copy_project(folder):
    return Path(shutil.copytree(PROJECT, Path(folder, "project")))


def flags(tree, project):
    """Each command and flag, with the flag's choices."""
    found, overview = {}, run(tree, project, "--help").stdout
    for name in ["", *re.findall(r"(?m)^    (\w[\w-]*)", overview)]:
        usage = (run(tree, project, f"{name} --help").stdout if name else overview).split("\n\n")[0]
        command = f"clinker-lsp {name}".strip()
        found[command] = []
        for flag, choices in re.findall(r"(?<![\w-])(--?\w[\w-]*)(?:\s+\{(.*?)\})?", usage):
            found[f"{command} {flag}"] = choices.split(",") if choices else []
    return found


def exit_statuses(tree, project):
    return {line: [run(tree, project, line).returncode] for line in COMMAND_LINES}


def codes(tree, project):
    return {name: [] for name in re.findall(r"(?m)^### `?([a-z0-9-]+)", read(tree / "docs/diagnostics.md"))}


def json_keys(tree, project):
    return keys_of({line: json.loads(run(tree, project, line).stdout) for line in JSON_COMMAND_LINES})


def requests(tree, project):
    """The LSP features that the server offers, and the keys of its own messages."""
    with Client(project, command=[*command_of(tree), "serve"], options={"previewPanel": True}) as client:
        uri = client.open("parcels.yaml")
        line = {"node": "parcels", "line": 3, "path": "fixtures/parcels.csv"}
        answers = {
            "clinker/preview": client.ask("clinker/preview", uri, rows=5, whole=True),
            "clinker/previewChanged": client.notification("clinker/previewChanged"),
            "clinker/trace of a row": client.ask("clinker/trace", uri, node="screen", port="busy", row=1),
            "clinker/trace of a line": client.ask("clinker/trace", uri, **line),
        }
        lenses = client.ask("textDocument/codeLens", uri)
    return keys_of(answers) | {
        "capabilities": [
            name for name, offer in client.initialized["capabilities"].items() if offer is not False
        ],
        "commands of lenses": [lens["command"]["command"] for lens in lenses],
    }


def clients(tree, project):
    vscode = json.loads(read(tree / "editors/vscode/package.json"))["contributes"]
    return {
        "hooks": [hook["id"] for hook in yaml.safe_load(read(tree / ".pre-commit-hooks.yaml"))],
        "VS Code commands": [command["command"] for command in vscode["commands"]],
        "VS Code settings": list(vscode["configuration"]["properties"]),
        "Neovim": re.findall(r"\*(g?:\w+)\*", read(tree / "editors/nvim/doc/clinker.txt")),
    }


PARTS = {part.__name__: part for part in (flags, exit_statuses, codes, json_keys, requests, clients)}


def keys_of(documents):
    """The path of each key in some named JSON documents, with the types of its values other than null."""
    found = defaultdict(list)

    def visit(path, value):
        found[path] += [] if value is None else [type(value).__name__]
        if isinstance(value, dict):
            for key, inner in value.items():
                visit(f"{path}.{key}", inner)
        elif isinstance(value, list):
            for inner in value:
                visit(f"{path}[]", inner)

    for name, document in documents.items():
        visit(f"{name}: $", document)
    return found


def read(path):
    return path.read_text(encoding="utf-8")


def store(tree):
    """One name a line, so that a diff shows what a release added."""
    parts = []
    for title, part in PARTS.items():
        with tempfile.TemporaryDirectory() as folder:
            found = part(tree, copy_project(folder))
        lines = (f"    {json.dumps(name)}: {json.dumps(sorted(set(found[name])))}" for name in found)
        parts.append(f'  "{title}": {{\n' + ",\n".join(lines) + "\n  }")
    STORED.write_text("{\n" + ",\n".join(parts) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    store(Path(sys.argv[1]).absolute())
