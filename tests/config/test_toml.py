"""The TOML reader, against `tomllib`."""

import random
import sys
import tomllib

import pytest

from clinker_engine.config.document import read_document
from clinker_engine.config.toml.reader import read_toml
from clinker_engine.config.tree import plain
from clinker_engine.diagnostics.diagnostic import apply_edits
from clinker_engine.text.source import SourceText

SAMPLE = """\
# A comment.
title = \"\"\"
two "lines" \\u00e9\"\"\"
[catalog]
rules_root = 'lib'  # another
pipelines."a.b" = "p.yaml"
[catalog.resources.rates]
kind = "file"
path = '''r.csv'''
[storage.staging]
enabled = true
patterns = [
  "*.csv", # why
  "*.json",
]
[storage]
spill = {disk_cap_bytes = 1_000, compress = "off"}
[[observability.field_policy]]
event = "a"
field = "b"
action = "hash"
[[observability.field_policy]]
event = "c"
field = "d"
action = "allow"
"""


def mutants(count):
    chance = random.Random(7)
    for _ in range(count):
        lines, start = SAMPLE.splitlines(keepends=True), chance.randrange(len(SAMPLE))
        lines.insert(chance.randrange(len(lines)), chance.choice(lines))
        added = chance.choice(["", "", *"[]{}=.,'\"#\n\r\\ x1", "\0", "[[", '"""'])
        yield "".join(lines)
        yield SAMPLE[:start] + added + SAMPLE[start + chance.randrange(3) :]


def is_toml(text):
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return False
    return True


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_tree_holds_what_tomllib_reads(newline):
    root, mistakes = read_toml(SAMPLE.replace("\n", newline))
    assert (plain(root), mistakes) == (tomllib.loads(SAMPLE), [])


def test_it_refuses_what_tomllib_refuses():
    verdicts = {text: (is_toml(text), not read_toml(text).diagnostics) for text in mutants(1000)}
    # From Python 3.15 on, `tomllib` takes TOML 1.1 too.
    wrong = {(False, True)} if sys.version_info >= (3, 15) else {(False, True), (True, False)}
    assert [text for text, verdict in verdicts.items() if verdict in wrong] == []


@pytest.mark.parametrize("text", ["a = " + "[" * 5000, "a = " + "{b = " * 5000, "a" + ".a" * 5000 + " = 1"])
def test_deep_nesting_is_a_mistake_and_no_crash(text):
    assert read_toml(text).diagnostics


def test_no_fix_breaks_the_syntax():
    fixed = []
    for text in filter(is_toml, mutants(600)):
        document = read_document(source := SourceText(text), {}, "workspace")
        for found in document.diagnostics:
            fixed += (apply_edits(source, fix.edits).text for fix in found.moved(document.span).fixes)
    assert len(fixed) > 20
    assert [text for text in fixed if not is_toml(text)] == []
