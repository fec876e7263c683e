"""`clinker-lsp explain`: prints the documentation of a diagnostic code."""

import argparse

from clinker_engine.diagnostics import codes
from clinker_engine.text.wording import nearest
from clinker_lsp.cli.usage import UsageError
from clinker_lsp.explanations import explanation


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("code", metavar="CODE", help="as in unknown-port, or E203")


def main(arguments: argparse.Namespace) -> int:
    wanted, known = arguments.code.lower(), codes.by_name()
    found = [code for code in known.values() if wanted in map(str.lower, (code.name, *code.clinker_codes))]
    if not found:
        near = nearest(wanted, known)
        raise UsageError(
            f"there is no code `{arguments.code}`" + (f"; did you mean `{near}`?" if near else "")
        )
    print("\n\n".join(f"# {code.name}\n\n{explanation(code)}" for code in found))
    return 0
