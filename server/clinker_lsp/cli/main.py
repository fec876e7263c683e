"""`clinker-lsp`. Each command is a module with `configure(parser)` and `main(arguments)`."""

import argparse
import codecs
import errno
import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module

from clinker_engine.text.wording import visible
from clinker_lsp import __version__
from clinker_lsp.cli.usage import UsageError
from clinker_lsp.crashes import CRASHED, crash_report
from clinker_lsp.processes import collect_seldom

COMMANDS = {
    "init": "write a first pipeline for a data file",
    "check": "find the mistakes in pipelines",
    "preview": "show each node's rows, writing nothing",
    "run": "run a pipeline on its whole input and write its sinks",
    "test": "run fixture tests",
    "diff": "show the output rows that your changes alter, against a git commit",
    "graph": "show the nodes in run order, with their ports and columns",
    "eval": "evaluate CXL on one row",
    "explain": "explain one of our codes, or one of Clinker's",
    "serve": "start the language server",
}
# As `EX_IOERR` of sysexits.h.
SYSTEM_FAILED = 74
INTERRUPTED = 130
PIPE_CLOSED = 141
_ASCII_SYMBOLS = str.maketrans({"─": "-", "→": "->", "…": "~", "·": "."})


def start() -> int:
    """The process's entry point: `main`, with the garbage collector tuned for speed."""
    collect_seldom()
    try:
        return main()
    except Exception as error:
        print(crash_report(error), file=sys.stderr)
        return CRASHED
    finally:
        # Skips the collection at exit too.
        gc.freeze()


def _ascii_fallback(error: UnicodeError) -> tuple[str, int]:
    """Encodes what the terminal cannot: our own symbols as ASCII, and anything else as an escape."""
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].translate(_ASCII_SYMBOLS)
    return text.encode("ascii", "backslashreplace").decode(), error.end


def _set_up_streams() -> None:
    codecs.register_error(_ascii_fallback.__name__, _ascii_fallback)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            if sys.platform == "win32":
                # A pipe would get the system's code page, and a CR before each LF, even one that has a CR.
                stream.reconfigure(encoding="utf-8", newline="\n")
            stream.reconfigure(errors=_ascii_fallback.__name__)


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    _set_up_streams()
    arguments = _parser(words[0] if words and words[0] in COMMANDS else None).parse_args(words)
    try:
        status: int = arguments.main(arguments)
        sys.stdout.flush()
    except UsageError as error:
        print(f"clinker-lsp {words[0]}: {visible(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        if _is_closed_pipe(error):
            _drop_output()
            return PIPE_CLOSED
        subject = visible(str(error.filename or "the output cannot be written"))
        with suppress(OSError):
            print(f"clinker-lsp {words[0]}: {subject}: {error.strerror or error}", file=sys.stderr)
        _drop_output()
        return SYSTEM_FAILED
    return status


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    """Has only the chosen command, if there is one: `check` must not pay for the others."""
    # argparse makes a formatter for each argument, and asking for the terminal's width imports `shutil`.
    any_width = partial(argparse.HelpFormatter, width=80)
    parser = argparse.ArgumentParser(
        prog="clinker-lsp", description="Check, preview and run Clinker pipelines.", formatter_class=any_width
    )
    parser.add_argument("--version", action="version", version=f"clinker-lsp {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in [chosen] if chosen else COMMANDS:
        summary = COMMANDS[name]
        description = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(name, help=summary, description=description, formatter_class=any_width)
        if chosen:
            module = import_module(f"clinker_lsp.cli.{name}")
            module.configure(command)
            command.set_defaults(main=module.main)
        command.formatter_class = argparse.HelpFormatter
    parser.formatter_class = argparse.HelpFormatter
    return parser


def _is_closed_pipe(error: OSError) -> bool:
    if sys.platform == "win32" and error.errno == errno.EINVAL:
        return error.filename is None
    return isinstance(error, BrokenPipeError)


def _drop_output() -> None:
    """Gives up what cannot be written. Otherwise Python complains again when it flushes on exit."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
