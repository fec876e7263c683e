"""Helpers for tests of whole pipelines and of the command."""

import contextlib
import difflib
import io
import re
import tempfile
from pathlib import Path
from textwrap import dedent, indent
from typing import NamedTuple

import yaml

from clinker_engine.analysis.analyse import analyse
from clinker_engine.diagnostics.code import SAMPLE_DATA, SAMPLE_PIPELINE
from clinker_engine.diagnostics.diagnostic import apply_edits
from clinker_engine.text.source import SourceText
from clinker_engine.workspace.files import Unreadable, Workspace
from clinker_lsp.cli.main import main

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"

_MARKER = re.compile(r"\s*(?:#\s*)?(\^+) ([a-z0-9-]+)(?:: (.*))?$")


class Mark(NamedTuple):
    """A line `^^^ code`: where a diagnostic starts, and how far it reaches on that line."""

    line: int
    start: int
    end: int
    code: str
    # A part of the diagnostic's message.
    words: str = ""


def check(text, files=None):
    """Assert that the errors and warnings of a pipeline are just those marked in it. Returns the analysis.

    It is for tests that go on to look at the analysis; other cases belong in `tests/mdtest`, whose README
    describes the marks. A text that starts with `- ` is a list of nodes, and follows the sample source
    `orders`.
    """
    with _pipeline(text, files) as (path, marks):
        analysis = analyse_file(path)
        assert_marks(analysis.source, _reported(analysis, marks), marks)
        return analysis


def check_fix(text, *, becomes, files=None, fix=0):
    """As `check`; then the first diagnostic's fix must give a text that holds `becomes`, and mend it."""
    with _pipeline(text, files) as (path, marks):
        analysis = analyse_file(path)
        blamed = assert_marks(analysis.source, _reported(analysis, marks), marks)
        fixed = apply_edits(analysis.source, blamed[0].fixes[fix].edits).text
        assert becomes in fixed
        assert len(_reported(analyse_file(path, fixed))) < max(len(_reported(analysis)), 1)


def split_marks(text):
    """The text without its lines of marks, and the marks."""
    lines, marks = [], []
    for line in text.split("\n"):
        if marker := _MARKER.match(line):
            marks.append(Mark(len(lines) - 1, *marker.span(1), marker[2], marker[3] or ""))
        else:
            lines.append(line)
    return "\n".join(lines), sorted(marks)


def mark_of(diagnostic, source):
    line, column = source.position(diagnostic.at.start)
    end = min(diagnostic.at.end, source.line_span(line).end)
    return Mark(line, column, column + max(end - diagnostic.at.start, 1), diagnostic.code.name)


def assert_marks(source, diagnostics, marks):
    """Assert that there is one diagnostic for each mark, and no other. Returns them in the marks' order."""
    found = sorted(diagnostics, key=lambda one: mark_of(one, source))
    actual = []
    for diagnostic in found:
        mark = mark_of(diagnostic, source)
        said = f"({diagnostic.code.severity.value}) {diagnostic.message}"
        met = (one for one in marks if one[:4] == mark[:4] and one.words in said)
        actual.append(next(met, mark._replace(words=said)))
    assert_same(_with_marks(source.text, marks), _with_marks(source.text, actual), "diagnostics")
    return found


def assert_same(expected, actual, what):
    """Compare two lists of lines. A failure shows all the lines, with the differences among them."""
    if expected != actual:
        _, _, _, *lines = difflib.unified_diff(expected, actual, n=len(expected), lineterm="")
        raise AssertionError("\n".join([f"wrong {what} (- expected, + found):", *lines]))


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def edit(path, old, new):
    """Replace the first `old` in a file."""
    text = path.read_bytes().decode()
    assert old in text
    path.write_bytes(text.replace(old, new, 1).encode())


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def analyse_file(path, text=None, root=None):
    """With `text`, as if the file held that. None for a file that is not text."""
    workspace = Workspace(root or path.parent, environment={})
    try:
        return analyse(workspace.read(path) if text is None else SourceText(text, path), workspace)
    except Unreadable:
        return None


def plain_yaml(path):
    """A pipeline as a validator of JSON Schema sees it: by YAML 1.2, with every key a string, and
    each variable at its default."""

    def plain(node):
        if isinstance(node, yaml.SequenceNode):
            return [plain(item) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            own = {key.value: plain(value) for key, value in node.value}
            merged = own.pop("<<", [])
            for other in merged if isinstance(merged, list) else [merged]:
                own = other | own
            return own
        if not node.style and re.fullmatch(r"(?i)|~|null|true|false|[-+]?(\d+\.?\d*|0x[\da-f]+)", node.value):
            return yaml.safe_load(node.value)
        return node.value

    defaulted = re.sub(rb"\$\{\w+:-(.*?)\}", rb"\1", path.read_bytes())
    return plain(yaml.compose(defaulted, yaml.CSafeLoader))


class Result(NamedTuple):
    status: int
    out: str
    err: str


def command(*words):
    """Run `clinker-lsp` in this process."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", newline="", write_through=True) for _ in range(2))
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
    return Result(status, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


@contextlib.contextmanager
def _pipeline(text, files):
    text = dedent(text).lstrip("\n")
    if text.startswith("- "):
        text = SAMPLE_PIPELINE + indent(text, "  ")
    text, marks = split_marks(text)
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), {"orders.csv": SAMPLE_DATA, **(files or {}), "pipeline.yaml": text})
        yield Path(folder, "pipeline.yaml"), marks


def _reported(analysis, marks=()):
    """Errors and warnings, and advice of the codes that are marked."""
    marked = {mark.code for mark in marks}
    return [one for one in analysis.diagnostics if one.code.severity.serious or one.code.name in marked]


def _with_marks(text, marks):
    lines = text.split("\n")
    for mark in sorted(marks, reverse=True):
        carets = ("#" if mark.start else "").ljust(mark.start) + "^" * (mark.end - mark.start)
        lines.insert(mark.line + 1, f"{carets} {mark.code}{mark.words and ': '}{mark.words}")
    return lines


def runaway_on(column):
    """A condition that takes hours where the column has 80 a's, and no time where it has none."""
    return f"{column}.split('a').filter(it => " * 6 + "false" + ").length() < 0" * 6
