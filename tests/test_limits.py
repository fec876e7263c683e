"""Past a limit comes one diagnostic, and below it things work. All in a process that may use 1 GB."""

import json
import resource
import subprocess
import sys

import pytest

from tests.config.support import BASE, FILES, changed
from tests.support import write_files

BOMB = "_notes:\n  a0: &a0 [x]\n" + "".join(
    f"  a{level + 1}: &a{level + 1} [{', '.join([f'*a{level}'] * 9)}]\n" for level in range(9)
)


def emitting(expression):
    return changed("qty + 1", expression)


def capped(folder, text, *words):
    write_files(folder, {**FILES, "p.yaml": text})
    return subprocess.run(
        [sys.executable, "-m", "clinker_lsp", *words, "p.yaml"],
        cwd=folder,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)),
    )


TOO_MUCH = {
    "file": (lambda: BASE + "# padding\n" * (4 << 20), "32 MiB"),
    "values": (lambda: BASE + f"_notes: [{'1, ' * 100_001}]\n", "100,000"),
    "depth": (lambda: BASE + f"_notes: {'[' * 5000}{']' * 5000}\n", "256"),
    "alias bomb": (lambda: BASE + BOMB, "100,000"),
    "aliases": (lambda: BASE + f"_notes: [&a x, {'*a, ' * 1100}]\n", "aliases"),
    "cxl size": (lambda: emitting("qty" + " + 1" * 20_000), "65,536"),
    "parentheses": (lambda: emitting("(" * 5000 + "qty" + ")" * 5000), "256"),
    "arrays": (lambda: emitting("[" * 5000 + "]" * 5000), "256"),
    "else if": (lambda: emitting("if qty > 1 then 1 else " * 1000 + "0"), "256"),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_past_a_limit_comes_one_clear_diagnostic(tmp_path, name):
    text, words = TOO_MUCH[name]
    result = capped(tmp_path, text(), "check", "--format", "json")
    [found] = json.loads(result.stdout)
    assert (result.returncode, words in found["message"]) == (1, True), found["message"]


LARGE = {
    "parentheses": ("(" * 200 + "qty + 1" + ")" * 200, "2"),
    "nested sums": ("(1 + " * 127 + "qty" + ")" * 127, "128"),
    "terms": (" + ".join(["qty"] * 900), "900"),
    "calls": ("id" + ".upper().lower()" * 500, "a"),
    "else if": ("".join(f"if qty == {-n} then 0 else " for n in range(200)) + "7", "7"),
    "conditions": (" and ".join(f"qty != {-n}" for n in range(900)), "true"),
    "fallbacks": ("null ?? " * 200 + "qty", "1"),
}


@pytest.mark.parametrize("name", LARGE)
def test_below_the_limits_it_checks_and_runs(tmp_path, name):
    expression, value = LARGE[name]
    result = capped(tmp_path, emitting(expression), "run")
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "out.csv").read_text() == f"id,qty,n\na,1,{value}\n"
