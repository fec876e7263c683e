"""Follows docs/tutorial.md: saves its files, runs its commands, and finds what it says that they print."""

import re
import shlex
from pathlib import Path

import yaml

from tests.support import ROOT, command


def test_the_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, statuses = (ROOT / "docs/tutorial.md").read_text("utf-8"), []
    for language, text in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page):
        if language == "csv":
            Path("leases.csv").write_text(text, "utf-8")
        elif language == "console":
            statuses += [
                _run(*step) for step in re.findall(r"(?m)^\$ clinker-lsp (.*)\n((?:[^$].*\n)*)", text)
            ]
        elif text.startswith("repos:"):
            statuses += map(_run_hook, yaml.safe_load(text)["repos"][0]["hooks"])
        else:
            source, _, _ = Path("leases.yaml").read_text("utf-8").partition("  - type: sink")
            Path("leases.yaml").write_text(source + text, "utf-8")
    # Only the check of the mistake fails.
    assert statuses == [0, 1, 0, 0, 0, 0, 0, 0, 0]


def _run(words, shown):
    result = command(*shlex.split(words))
    for line in shown.splitlines():
        assert line.removesuffix("...") in result.out + result.err
    return result.status


def _run_hook(hook):
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text("utf-8"))
    found = next(one for one in hooks if one["id"] == hook["id"])
    files = ["leases.yaml"] if found.get("pass_filenames", True) else []
    return command(*shlex.split(found["entry"])[1:], *found.get("args", ()), *files).status
