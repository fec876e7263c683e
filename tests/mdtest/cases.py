"""Reads the cases of the Markdown files in this folder. README.md describes their format."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import indent

from clinker_engine.diagnostics.code import SAMPLE_DATA, SAMPLE_PIPELINE
from clinker_engine.diagnostics.examples import sink
from tests.support import split_marks

_BLOCK = re.compile(r"^## (?P<heading>[^\n]*)|^```(?P<info>[^\n]*)\n(?P<text>.*?)^```$", re.M | re.S)
_HEADER, _ORDERS = SAMPLE_PIPELINE.split("nodes:\n")
# What the one node of a `yaml KIND` case is called, and what it reads.
_NODES = {
    "source": ("orders", None),
    "sink": ("out", "input: orders"),
    "transform": ("calc", "input: orders"),
    "aggregate": ("totals", "input: orders"),
    "reshape": ("adjust", "input: orders"),
    "cull": ("flag", "input: orders"),
    "combine": ("joined", "input: {a: orders, b: orders}"),
    "envelope": ("wrapped", "body: orders"),
}
_OPTIONS = {"check", "preview", "latin-1", "settings", *_NODES}


@dataclass
class Case:
    markdown: Path
    line: int
    # The heading above the case.
    code: str
    # The file that is checked: its name, and its whole text with the marks.
    name: str
    text: str
    # How much deeper the fence's lines stand in `text`.
    depth: int
    options: set[str]
    files: dict[str, bytes]
    # The lines of the `diff` fence.
    fix: list[str] = field(default_factory=list)

    @property
    def place(self):
        return f"{self.markdown.name}:{self.line}"

    @property
    def marked_codes(self):
        return {mark.code for mark in split_marks(self.text)[1]}

    def folder(self):
        """The content of every file, by name."""
        return {**self.files, self.name: _encoded(split_marks(self.text)[0], self.options)}


def all_cases():
    paths = sorted(path for path in Path(__file__).parent.glob("*.md") if path.name != "README.md")
    return [case for path in paths for case in read_cases(path)]


def read_cases(path):
    markdown = path.read_text(encoding="utf-8")
    cases, code = [], ""
    files = shared = {"orders.csv": SAMPLE_DATA.encode()}
    for block in _BLOCK.finditer(markdown):
        if block["heading"]:
            code, files = block["heading"], dict(shared)
            continue
        line, text = markdown.count("\n", 0, block.start()) + 1, block["text"]
        language, *words = block["info"].split() or [""]
        name = next((word for word in words if "." in word), None)
        options = set(words) - {name}
        if options - _OPTIONS or not (name or language in ("yaml", "cxl", "diff")):
            raise ValueError(f"{path}:{line}: unknown kind of fence `{block['info']}`")
        if language == "diff":
            cases[-1].fix = text.splitlines()
        elif name and "check" not in options:
            if split_marks(text)[1]:
                raise ValueError(f"{path}:{line}: a file with marks needs `check` after its name")
            files[name] = _encoded(text, options)
        else:
            text, depth = (text, 0) if name else _pipeline(text, language, options)
            cases.append(Case(path, line, code, name or "pipeline.yaml", text, depth, options, dict(files)))
    return cases


def _encoded(text, options):
    return text.encode("latin-1" if "latin-1" in options else "utf-8")


def _pipeline(text, language, options):
    """The whole pipeline that a fence stands for, and how far the fence's lines are indented in it."""
    kind = next(iter(options & _NODES.keys()), None)
    if language == "cxl":
        keys = "group_by: [customer]\n" if kind == "aggregate" else ""
        return _around_nodes(_node(kind or "transform", f"{keys}cxl: |\n{indent(text, '  ')}")), 8
    if kind:
        return _around_nodes(_node(kind, text)), 6
    if "settings" in options:
        header = "" if re.search("^pipeline:", text, re.M) else _HEADER
        return f"{header}{text}nodes:\n{_ORDERS}  {sink('orders')}\n", 0
    if re.match(r"(#.*\n)*- ", text):
        return _around_nodes(text), 2
    return text, 0


def _node(kind, config):
    name, reads = _NODES[kind]
    keys = [f"- type: {kind}", f"name: {name}", *filter(None, [reads]), "config:"]
    own_name = f"name: {name}\n" if kind in ("source", "sink") else ""
    text = "\n  ".join(keys) + "\n" + indent(own_name + config, "    ")
    return f"{text}{sink(name)}\n{sink(f'{name}.review', 'review')}\n" if kind == "cull" else text


def _around_nodes(nodes):
    if not re.search(r"type: (sink|output)\b", nodes):
        last = re.findall(r"^(?:- \{type: \w+, |  )name: ([\w.]+)", nodes, re.M)[-1]
        nodes += sink(last) + "\n"
    reads_orders = re.search(r"\borders\b(?!\.csv)", nodes) and not re.search(r"name: orders\b", nodes)
    source = _ORDERS if reads_orders or "type: source" not in nodes else ""
    return f"{_HEADER}nodes:\n{source}{indent(nodes, '  ')}"
