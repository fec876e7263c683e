"""`clinker-lsp serve`: starts the language server."""

import argparse

from clinker_lsp.lsp.main import serve


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--stdio", action="store_true", help="talk over standard input and output (the default)"
    )
    # Some clients add it unasked. The end of standard input already tells us that they are gone.
    parser.add_argument("--clientProcessId", help=argparse.SUPPRESS)


def main(arguments: argparse.Namespace) -> int:
    return serve()
