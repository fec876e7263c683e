"""Every request, on recorded cases that have been damaged as by an editing hand."""

import random
import re

import pytest

from tests.conformance import cases
from tests.lsp.client import Client, Refused, lsp_range

OF_THE_FILE = ("documentSymbol", "foldingRange", "documentLink", "semanticTokens/full")
AT_A_PLACE = ("hover", "completion", "signatureHelp", "definition", "documentHighlight")
WORDS = ["", "null", "[]", "{}", "0", '""', "${X}", "a.b", *".:,\"'[{(-#*"]


def damaged(text, dice):
    lines, words = text.split("\n"), list(re.finditer(r"[\w$]+", text))
    if dice.random() < 0.3:
        at = dice.randrange(len(lines))
        lines[at : at + 1] = dice.choice(
            [[], [lines[at], dice.choice(lines)], [lines[at][: dice.randrange(40)]]]
        )
        return "\n".join(lines)
    word = dice.choice(words)
    return (
        text[: word.start()] + dice.choice([dice.choice(words)[0], dice.choice(WORDS)]) + text[word.end() :]
    )


@pytest.mark.hypothesis
def test_no_request_fails(tmp_path, fuzzing):
    dice = random.Random(None if fuzzing else 0)
    usable = [case for case in cases.load() if case["kind"] != "invalid" and not case["id"].startswith("cxl")]
    with Client(tmp_path) as client:
        for number, case in enumerate(dice.choices(usable, k=10_000 if fuzzing else 40)):
            cases.materialise(case, tmp_path / str(number))
            text = damaged(case["files"][case["entry"]], dice)
            uri = client.open(f"{number}/{case['entry']}", text)
            ask_everything(client, uri, text, dice)
            client.close(uri)


def ask_everything(client, uri, text, dice):
    lines = text.split("\n")
    assert "has a bug" not in str(client.ask("clinker/preview", uri)), text
    whole = lsp_range((0, 0), (len(lines), 0))
    client.ask("textDocument/codeAction", uri, range=whole, context={"diagnostics": []})
    for method in OF_THE_FILE:
        client.ask(f"textDocument/{method}", uri)
    for line in dice.choices(range(len(lines)), k=8):
        at = line, dice.randint(0, len(lines[line]))
        for method in AT_A_PLACE:
            client.ask(f"textDocument/{method}", uri, at)
        try:
            client.ask("textDocument/rename", uri, at, newName="fresh")
        except Refused as refusal:
            assert not re.match(r"\w+Error", str(refusal)), text
