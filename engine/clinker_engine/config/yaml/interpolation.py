"""`${NAME}` and `${NAME:-default}`, which Clinker replaces in the raw text before it parses any YAML."""

import re
from collections.abc import Iterator, Mapping

from clinker_engine.diagnostics.codes.yaml import BAD_VARIABLE_NAME, UNSET_ENVIRONMENT
from clinker_engine.diagnostics.diagnostic import Diagnostic, replacement
from clinker_engine.record import Record
from clinker_engine.text.source import Span

_REFERENCE = r"\$\$|\$\{([A-Za-z_][A-Za-z0-9_]*)(?::-([^}\n]{0,10000}))?\}"
# Stands for a value that is not known. It is a word in every style of scalar.
_UNKNOWN = "unset"

Values = tuple[tuple[str, str], ...]


class Substitution(Record):
    at: Span
    text: str
    problem: Diagnostic[Span] | None = None


def values_used(text: str, environment: Mapping[str, str]) -> Values:
    """The part of the environment that `text` depends on."""
    if "${" not in text:
        return ()
    names = dict.fromkeys(re.findall(_REFERENCE, text))
    return tuple((name, environment[name]) for name, _ in names if name in environment)


def substitutions(text: str, values: Values) -> Iterator[Substitution]:
    known = dict(values)
    for found in re.finditer(_REFERENCE, text) if "$" in text else ():
        at, name, default = Span(*found.span()), found[1], found[2]
        if name is None:
            yield Substitution(at, "$")
        elif name != name.upper():
            fix = replacement(Span(*found.span(1)), name.upper())
            message = (
                f"a variable's name must be in capitals: write `{name.upper()}`, or `$${{` for plain text"
            )
            yield Substitution(at, _UNKNOWN, Diagnostic(BAD_VARIABLE_NAME, at, message, fixes=(fix,)))
        elif name in known or default is not None:
            yield Substitution(at, known[name] if name in known else default.replace("$$", "$"))
        else:
            yield Substitution(at, _UNKNOWN, Diagnostic(UNSET_ENVIRONMENT, at, _unset(name, text, at)))


def _unset(name: str, text: str, at: Span) -> str:
    line = text[max(at.start - 200, 0) : at.start].rpartition("\n")[2]
    if re.search(r"(?:^|\s)#", line):
        return f"`{name}` is not set here, and Clinker substitutes in comments too; write `$${{{name}}}`"
    return f"`{name}` is not set here; Clinker needs it set, or a default as in `${{{name}:-value}}`"
