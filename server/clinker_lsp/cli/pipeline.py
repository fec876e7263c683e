"""What the commands that take one pipeline share."""

import argparse
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from clinker_engine.analysis.graph import Analysis
from clinker_engine.diagnostics.diagnostic import Diagnostic, findings_of
from clinker_engine.text.source import SourceText, Span
from clinker_engine.text.wording import listed, nearest
from clinker_engine.workspace.file_kinds import LAYER_KINDS
from clinker_lsp.cli import inputs
from clinker_lsp.cli.reporters import text
from clinker_lsp.cli.usage import Flags, UsageError, existing_file


def load(path: Path, flags: Flags) -> Analysis | None:
    """Analyses a pipeline, or that of an overlay. If it is not text, prints why and returns None."""
    found = inputs.as_tenant(inputs.named(path, flags.workspace(path)), flags)
    if found.crash:
        raise found.crash
    if not found.analysis:
        show(found.source, found.diagnostics)
    elif found.analysis.kind in LAYER_KINDS:
        raise UsageError(
            f"{path.name} does not say which pipeline to run; name one, with --channel or --group"
        )
    elif found.analysis.kind != "pipeline":
        raise UsageError(f"{path.name} is a {found.analysis.kind} file; name a pipeline that uses it")
    return found.analysis


def show(source: SourceText, diagnostics: Iterable[Diagnostic[Span]]) -> None:
    text.report(findings_of(source, diagnostics), sys.stderr)


def add_fixture(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--fixture",
        action="append",
        default=[],
        type=_fixture,
        metavar="SOURCE=FILE",
        help="read FILE in place of that source's own",
    )


def chosen_fixtures(arguments: argparse.Namespace, analysis: Analysis) -> dict[str, Path]:
    sources = [node.name for node in analysis.nodes if node.kind == "source"]
    return {one_of(name, sources, "source"): path for name, path in arguments.fixture}


def one_of(name: str, known: Sequence[str], what: str) -> str:
    if name not in known:
        near = nearest(name, known)
        choices = f"choose {listed(known, 'or')}" if known else "there is none"
        advice = f"did you mean `{near}`?" if near else choices
        raise UsageError(f"there is no {what} `{name}`; {advice}")
    return name


def _fixture(argument: str) -> tuple[str, Path]:
    name, _, file = argument.partition("=")
    if not (name and file):
        raise argparse.ArgumentTypeError(f"{argument!r} is not SOURCE=FILE")
    return name, existing_file(file)
