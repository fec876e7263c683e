"""The signature of the call that the cursor is in."""

from clinker_engine.analysis.graph import Analysis
from clinker_engine.cxl.builtins.base import Builtin
from clinker_engine.cxl.builtins.table import AGGREGATES, METHODS, WINDOW_FUNCTIONS
from clinker_engine.cxl.parser.lexer import tokens
from clinker_engine.cxl.semantic_model import Checked, Member
from clinker_engine.cxl.syntax import Function
from clinker_engine.record import Record
from clinker_lsp.ide import descriptions
from clinker_lsp.ide.cursor import Cursor, open_brackets
from clinker_lsp.ide.names.cxl_occurrences import imported


class Signature(Record):
    label: str
    # Each is a substring of the label.
    parameters: tuple[str, ...]
    active: int
    # Markdown.
    doc: str


def signature_at(analysis: Analysis, offset: int) -> Signature | None:
    fragment = Cursor(analysis, offset).fragment
    if not (fragment and fragment.checked):
        return None
    before = tokens(fragment.text[: fragment.offset(offset)])
    for bracket in reversed(open_brackets(before)):
        words = [token.text for token in before[max(bracket.position - 4, 0) : bracket.position]]
        callee = _callee(words, fragment.checked) if bracket.closer == ")" else None
        if isinstance(callee, Builtin):
            parameters = tuple(map(str, callee.parameters))
            active = bracket.commas if callee.most is not None else min(bracket.commas, len(parameters) - 1)
            return Signature(callee.signature, parameters, active, descriptions.builtin_doc(callee))
        if callee and isinstance(callee.definition, Function):
            parameters = tuple(word.text for word in callee.definition.parameters)
            label = descriptions.member_signature(callee)
            return Signature(label, parameters, bracket.commas, descriptions.member_doc(callee))
    return None


def _callee(words: list[str], checked: Checked) -> Builtin | Member | None:
    """The function or method that the tokens before an opening parenthesis name."""
    match words:
        case ["$", "window", ".", name]:
            return WINDOW_FUNCTIONS.get(name)
        case [*_, receiver, ".", name]:
            module = imported(checked).get(receiver)
            return module.members.get(name) if module else METHODS.get(name)
        case [*_, name]:
            return AGGREGATES.get(name)
    return None
