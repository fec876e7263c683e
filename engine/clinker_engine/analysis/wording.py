"""Diagnostics about a misspelt name, with a suggestion and its fix."""

from collections.abc import Collection
from pathlib import Path

from clinker_engine.analysis.node import Problem
from clinker_engine.config.edits import retyped
from clinker_engine.config.model.base import Text
from clinker_engine.diagnostics.code import Code
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.text.wording import listed, nearest
from clinker_engine.workspace.files import Missing, Unreadable, Workspace


def did_you_mean(
    code: Code, text: Text, message: str, known: Collection[str], clinker_code: str | None = None
) -> Problem:
    """`message`, and then the name that was probably meant, or else those to choose from."""
    if near := nearest(text, known):
        return Diagnostic(
            code, text.place, f"{message}; did you mean `{near}`?", clinker_code, retyped(text.scalar, near)
        )
    choice = f"; write {listed(known, 'or')}" if known else ""
    return Diagnostic(code, text.place, message + choice, clinker_code)


def did_you_mean_file(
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
            message=f"{problem.message}; did you mean `{right}`?", fixes=retyped(text.scalar, right)
        )
    return problem
