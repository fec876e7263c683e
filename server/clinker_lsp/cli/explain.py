"""`clinker-lsp explain`: prints the documentation of a diagnostic code."""

import argparse

from clinker_engine.diagnostics import codes
from clinker_engine.diagnostics.code import Code
from clinker_engine.text.wording import nearest
from clinker_lsp.cli.usage import UsageError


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


def explanation(code: Code) -> str:
    """A code's documentation in Markdown, for the terminal and for the reference page."""
    facts = f"{code.severity.value.capitalize()}."
    if code.rejected:
        facts += " Clinker rejects this."
    if code.clinker_codes:
        facts += f" Clinker's codes: {', '.join(code.clinker_codes)}."
    parts = [code.explanation.strip(), facts]
    if example := code.example:
        bad, good = example.folder(good=False), example.folder(good=True)
        same = example.shown(good=False) == example.shown(good=True)
        differing = [name for name in example.files if bad[name] != good[name]]
        parts += [f"With `{name}`:\n\n```\n{bad[name]}```" for name in example.files if name not in differing]
        for label, is_good, files in (("Wrong:", False, bad), ("Right:", True, good)):
            parts.append(label)
            if not same:
                parts.append(f"```{example.language}\n{example.shown(good=is_good)}```")
            parts += [f"`{name}`:\n\n```\n{files[name]}```" for name in differing]
    return "\n\n".join(parts)
