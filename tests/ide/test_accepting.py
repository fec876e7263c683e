"""Every suggestion, accepted anywhere in the examples, leaves YAML that parses and repeats no text.

It tries some positions, and a new line below some lines; `make fuzz` tries them all.
"""

import re
from itertools import chain

import pytest
import yaml

from clinker_lsp.ide.completion.complete import complete
from tests.ide.support import accepted
from tests.support import EXAMPLES, analyse_file

pytestmark = pytest.mark.hypothesis

_TOKEN = r"\w+|[^\w\s]"


@pytest.mark.parametrize(
    "path", sorted(EXAMPLES.rglob("*.yaml")), ids=lambda path: str(path.relative_to(EXAMPLES))
)
def test_an_example(path, fuzzing):
    text = path.read_text("utf-8")
    whole = analyse_file(path, root=EXAMPLES)
    inside = ((whole, offset) for offset in range(0, len(text) + 1, 1 if fuzzing else 41))
    lines = list(re.finditer(r"(?m)^( *(?:- )?)\S.*$", text))[:: 1 if fuzzing else 3]
    faults = [
        fault
        for analysis, offset in chain(inside, (_on_a_new_line(path, line) for line in lines))
        for fault in _faults(analysis, offset)
    ]
    assert not faults, "\n".join([f"{len(faults)} faults:", *faults[:: len(faults) // 7 + 1]])


def _on_a_new_line(path, line):
    before = f"{line.string[: line.end()]}\n{' ' * len(line[1])}"
    return analyse_file(path, before + line.string[line.end() :], EXAMPLES), len(before)


def _faults(analysis, offset):
    source, found = analysis.source, complete(analysis, offset)
    for one in found.suggestions:
        span, result = found.span_of(one), accepted(source, found, one)
        added = one.inserted(source, span.start)
        before, after = (
            source.text[: span.start].rpartition("\n")[2],
            source.text[span.end :].partition("\n")[0],
        )
        try:
            yaml.compose(result, yaml.CSafeLoader)
            fault = "repeats text" if _repeats(before, added, after) else None
        except yaml.YAMLError:
            fault = "does not parse"
        if fault:
            yield f"line {source.position(offset).line + 1} {fault}: {before}«{added}»{after}"


def _repeats(before, added, after):
    """Whether what is added runs into a word beside it, or doubles what stands there."""
    if re.search(r"\w\0[\w$]", f"{before}\0{added}\0{after}"):
        return True
    left, own, right = (re.findall(_TOKEN, text) for text in (before, added, after))
    ends = (own[-count:] for count in range(1, len(own) + 1))
    doubles_right = any(end == right[: len(end)] and set(end) - set(")]}\"'") for end in ends)
    doubles_left = before[-1:].strip() and any(
        own[:count] == left[-count:] for count in range(2, len(own) + 1)
    )
    return doubles_right or doubles_left or (added.endswith(")") and after.startswith("("))
