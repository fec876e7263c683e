"""What the messages and fixes of many checks share."""

import json
import re
from collections.abc import Collection
from pathlib import Path

from clinker_engine.analysis.node import Problem
from clinker_engine.config.model.base import Text
from clinker_engine.config.tree import Place
from clinker_engine.config.yaml.values import untyped
from clinker_engine.text.code import Code
from clinker_engine.text.diagnostic import Diagnostic, Edit, Fix
from clinker_engine.text.source import Span
from clinker_engine.text.words import listed, nearest
from clinker_engine.workspace.files import Missing, Unreadable, Workspace


def respelling(text: Text, new: str, *, safe: bool = False) -> tuple[Fix[Place], ...]:
    """The fix that writes `new` for all of `text`, if it can be written there."""
    edits = text.scalar.edits(Edit(Span(0, len(text)), new))
    return (Fix(f"Replace with `{new}`", edits, safe),) if edits else ()


def misnamed(
    code: Code, text: Text, message: str, known: Collection[str], clinker_code: str | None = None
) -> Problem:
    """`message`, and then the name that was probably meant, or else those to choose from."""
    if near := nearest(text, known):
        return Diagnostic(
            code, text.place, f"{message}; did you mean `{near}`?", clinker_code, respelling(text, near)
        )
    choice = f"; write {listed(known, 'or')}" if known else ""
    return Diagnostic(code, text.place, message + choice, clinker_code)


def misnamed_file(
    code: Code,
    text: Text,
    path: Path,
    reason: Unreadable,
    workspace: Workspace,
    clinker_code: str | None = None,
) -> Problem:
    beside = workspace.children(path.parent) if isinstance(reason, Missing) else []
    problem = Diagnostic(code, text.place, f"`{text}` {reason}", clinker_code)
    if near := nearest(path.name, (other.name for other in beside if other.suffix == path.suffix)):
        right = text.removesuffix(path.name) + near
        return problem.replace(
            message=f"{problem.message}; did you mean `{right}`?", fixes=respelling(text, right)
        )
    return problem


def as_yaml(text: str) -> str:
    """A scalar that reads as this string, also in flow style."""
    plain = re.fullmatch(r"[A-Za-z_][\w./-]*", text) and text.lower() != "null" and untyped(text) == text
    return text if plain else json.dumps(text, ensure_ascii=False)
