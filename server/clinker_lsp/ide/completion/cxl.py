"""Completion inside CXL. The tokens before the cursor say what can come, and the checker gives the types."""

import re
from collections.abc import Iterable, Iterator

from clinker_engine.analysis.columns import Columns
from clinker_engine.analysis.doc_reads import sections_of
from clinker_engine.config.model.nodes import SourceNode
from clinker_engine.cxl import syntax
from clinker_engine.cxl.builtins.base import Builtin
from clinker_engine.cxl.builtins.table import AGGREGATES, METHODS, WINDOW_FUNCTIONS
from clinker_engine.cxl.builtins.windows import POSITIONAL
from clinker_engine.cxl.checker.check import check
from clinker_engine.cxl.parser.lexer import Token, tokens
from clinker_engine.cxl.scope import BUILTIN_VARIABLES, NAMESPACES, WRITABLE_NAMESPACES, CxlContext
from clinker_engine.cxl.semantic_model import Checked, Module
from clinker_engine.lazy import cached_property
from clinker_engine.record import Record
from clinker_engine.values.types import ANY, UNKNOWN, Type
from clinker_lsp.ide import descriptions
from clinker_lsp.ide.completion.paths import module_names
from clinker_lsp.ide.completion.suggestion import Category, Suggestion, column_suggestion, literal
from clinker_lsp.ide.cursor import open_brackets
from clinker_lsp.ide.names.cxl_occurrences import columns_read_by, imported
from clinker_lsp.ide.names.fragments import Fragment

_STATEMENTS = {
    CxlContext.TRANSFORM: ("emit", "let", "filter", "distinct", "emit each", "trace", "use"),
    CxlContext.AGGREGATE: ("emit", "let", "filter", "use"),
    CxlContext.COMBINE_BODY: ("emit", "let", "filter", "use"),
    CxlContext.MODULE: ("fn", "let", "use"),
}
_OPERAND_WORDS = ("if", "match", "not", "true", "false", "null", "now")
_LITERALS = ("INT", "FLOAT", "STRING", "DATE")
_ENDS_OPERAND = {*_LITERALS, "NAME", ")", "]", "}", "true", "false", "null", "now", "it"}
_BEFORE_NEW_NAME = ("let", "fn", "as", "for")
_TEMPLATES = {
    "emit": "emit ${1:name} = $0",
    "let": "let ${1:name} = $0",
    "fn": "fn ${1:name}(${2:value}) = $0",
    "emit each": "emit each ${1:item} in $2 {$0}",
    "if": "if $1 then $2 else $0",
    "match": "match $1 { $2 => $3, _ => $0 }",
}


def complete_cxl(fragment: Fragment, checked: Checked, offset: int) -> tuple[str, Iterable[Suggestion]]:
    """The part of the word that is typed, and the suggestions for it."""
    text = fragment.text[:offset]
    before = tokens(text)
    last = before[-1] if before and before[-1].span.end == offset else None
    if last and last.type in ("COMMENT", "OPEN_STRING", *_LITERALS):
        return "", ()
    typed = last.text if last and last.text.isidentifier() else ""
    if text.removesuffix(typed).endswith("$"):
        typed = "$" + typed
    start = offset - len(typed)
    context = _Context(fragment, checked, start, [token for token in before if token.span.start < start])
    return typed, context.variables() if typed.startswith("$") else context.suggestions()


class _Context(Record):
    fragment: Fragment
    checked: Checked
    # Where the word starts, and the tokens before it.
    start: int
    before: list[Token]

    def suggestions(self) -> Iterator[Suggestion]:
        previous = self.before[-1].type if self.before else "NEWLINE"
        if path := re.fullmatch(r"\s*use\s+((?:\w+\.)*)", self.line):
            yield from module_names(self.fragment.analysis, path[1])
        elif previous == ".":
            yield from self._members()
        elif previous == "emit":
            yield from _columns(self._readable)
            yield from self.variables()
        elif previous == "distinct":
            yield _keyword("by")
        elif previous == "by":
            yield from (*self._locals(), *_columns(self._readable))
        elif previous in _ENDS_OPERAND:
            yield from self._operators()
        elif self._starts_statement:
            yield from map(_keyword, _STATEMENTS[self.checked.scope.role])
        elif previous not in _BEFORE_NEW_NAME:
            yield from self._operands()

    def variables(self) -> Iterator[Suggestion]:
        """Declared variables in full, then the namespaces that hold anything here."""
        scope = self.checked.scope
        written = bool(self.before) and self.before[-1].type == "emit"
        for key, kind in scope.variables.items():
            if not written or key.startswith(WRITABLE_NAMESPACES):
                yield Suggestion(f"${key}", Category.VARIABLE, str(kind))
        for namespace, doc in {} if written or scope.role is CxlContext.MODULE else NAMESPACES.items():
            if next(self._variables_below([namespace]), None):
                yield Suggestion(f"${namespace}", Category.MODULE, doc=doc)

    @cached_property
    def line(self) -> str:
        return self.fragment.text[: self.start].rpartition("\n")[2]

    @property
    def _readable(self) -> Columns:
        return columns_read_by(self.fragment.node)

    @property
    def _starts_statement(self) -> bool:
        if not self.checked.scope.role.takes_statements:
            return False
        brackets = open_brackets(self.before)
        if not brackets:
            return not self.line.strip()
        opening = self.before[brackets[-1].position]
        opens_block = re.search(r"\bemit\s+each\b.*\Z", self.fragment.text[: opening.span.start])
        return bool(opens_block) and opening.type == "{" and self.before[-1].type in ("NEWLINE", "{")

    def _operators(self) -> Iterator[Suggestion]:
        if re.fullmatch(r"\s*(emit|let)\s+\w+\s+", self.line):
            return
        token_types = [token.type for token in tokens(self.line)]
        if token_types.count("if") > token_types.count("then"):
            yield _keyword("then")
        elif token_types.count("then") > token_types.count("else"):
            yield _keyword("else")
        if token_types[:1] == ["use"]:
            yield _keyword("as")
        elif re.search(r"\b(for|each)\s+\w+\s+\Z", self.line):
            yield _keyword("in")
        else:
            yield from map(_keyword, ("and", "or"))

    def _operands(self) -> Iterator[Suggestion]:
        scope = self.checked.scope
        callees = [self.before[bracket.position - 1].text for bracket in open_brackets(self.before)]
        per_group = (
            scope.role.aggregates
            and not any(name in AGGREGATES for name in callees)
            and not re.match(r"\s*(let|filter)\b", self.line)
        )
        yield from self._locals()
        if per_group:
            yield from (_builtin(function, Category.FUNCTION) for function in AGGREGATES.values())
            yield from (one for one in _columns(self._readable) if one.label in scope.group_keys)
        elif scope.inputs:
            yield from (Suggestion(str(name), Category.NODE, "input") for name in scope.inputs)
            for name in scope.inputs:
                columns = _columns(columns_read_by(self.fragment.node, name))
                yield from (one.replace(label=f"{name}.{one.label}") for one in columns)
        elif scope.role is not CxlContext.ENVELOPE_HEADER:
            yield from _columns(self._readable)
        yield from (Suggestion(name, Category.MODULE, "module") for name in imported(self.checked))
        yield from self.variables()
        yield from map(_keyword, _OPERAND_WORDS)

    def _locals(self) -> Iterator[Suggestion]:
        probe = self._probe("x")
        in_module = probe.scope.role is CxlContext.MODULE
        found: dict[str, Type] = {}
        for node in syntax.path_to(probe.program, self.start):
            match node:
                case syntax.EmitEach() | syntax.Comprehension():
                    found[node.binding.text] = ANY
                case syntax.Function():
                    found |= {word.text: ANY for word in node.parameters}
                case syntax.Closure():
                    found["it"] = ANY
            for child in node.children:
                if isinstance(child, syntax.Let) and child.span.end < self.start:
                    found[child.name.text] = probe.types.get(child.value, UNKNOWN)
        for later in self.checked.program.statements if in_module else ():
            if isinstance(later, syntax.Let) and later.span.start > self.start:
                found[later.name.text] = self.checked.types.get(later.value, UNKNOWN)
        return (Suggestion(name, Category.LOCAL, str(kind)) for name, kind in reversed(found.items()))

    def _members(self) -> Iterator[Suggestion]:
        """What can follow a dot."""
        if variable := re.search(r"\$((?:\w+\.)+)\Z", self.line):
            path = variable[1].split(".")[:-1]
            # Clinker reads a further name after most variables as part of the variable, never as a method.
            if path[0] in ("source", "doc") or len(path) == 1:
                yield from self._variables_below(path)
                return
        bare = re.search(r"(?<![\w.$])(\w+)\.\Z", self.line)
        name = bare[1] if bare else ""
        if name in self.checked.scope.inputs:
            yield from _columns(columns_read_by(self.fragment.node, name))
        elif module := imported(self.checked).get(name):
            yield from _module_members(module)
        elif not name.isdigit():
            yield from self._methods()

    def _methods(self) -> Iterator[Suggestion]:
        probe = self._probe("x()")
        calls = (node for node in probe.nodes if isinstance(node, syntax.MethodCall))
        receiver = next((call.receiver for call in calls if call.method.span.start == self.start), None)
        if isinstance(receiver, syntax.WindowCall) and receiver.function.text in POSITIONAL:
            yield from _columns(self._readable)
            return
        kind = (probe.types.get(receiver, UNKNOWN) if receiver else UNKNOWN).not_null()
        applicable = [one for one in METHODS.values() if one.receiver and one.receiver.accepts(kind)]
        # Methods specific to the type come before those that every value has.
        applicable.sort(key=lambda one: not (one.receiver and one.receiver.kinds))
        yield from (_builtin(method, Category.METHOD) for method in applicable)

    def _variables_below(self, path: list[str]) -> Iterator[Suggestion]:
        scope, prefix = self.checked.scope, ".".join([*path, ""])
        if path == ["window"] and scope.window:
            yield from (_builtin(function, Category.FUNCTION) for function in WINDOW_FUNCTIONS.values())
        for key, kind in scope.variables.items():
            if key.startswith(prefix):
                yield Suggestion(key.removeprefix(prefix), Category.VARIABLE, str(kind))
        for key, (kind, doc) in BUILTIN_VARIABLES.items():
            if key.startswith(prefix):
                yield Suggestion(key.removeprefix(prefix), Category.VARIABLE, str(kind), doc)
        if path[0] == "doc":
            yield from self._doc_parts(path[1:])

    def _doc_parts(self, path: list[str]) -> Iterator[Suggestion]:
        """The sections and fields that the check accepts, which are those of the sources upstream."""
        graph, node = self.fragment.analysis, self.fragment.node
        sources = graph.stream_into(node).driving_sources if node else ()
        offered: dict[str, Suggestion] = {}
        for source in sources or graph.of(SourceNode):
            for name, fields in sections_of(source.model.config).items():
                if not path:
                    offered[name] = Suggestion(name, Category.MODULE, f"section of {source.name}")
                elif path == [name]:
                    offered |= {one: Suggestion(one, Category.VARIABLE, kind) for one, kind in fields.items()}
        return iter(offered.values())

    def _probe(self, filler: str) -> Checked:
        """Checks the text before the cursor, completed with `filler` and whatever must close it."""
        token_types = [token.type for token in tokens(self.line)]
        closers = "".join(bracket.closer for bracket in reversed(open_brackets(self.before)))
        rest_of_line = re.match(r"\w*(.*)", self.fragment.text[self.start :])
        text = self.fragment.text[: self.start] + filler
        whole = check(text + (rest_of_line[1] if rest_of_line else ""), self.checked.scope)
        if not any(error.at.end >= self.start - len(self.line) for error in whole.program.errors):
            return whole
        return check(
            text + closers + " then 0" * (token_types.count("if") - token_types.count("then")),
            self.checked.scope,
        )


def _columns(columns: Columns) -> Iterator[Suggestion]:
    return (column_suggestion(column) for column in columns.values() if syntax.is_name(column.name))


def _keyword(word: str) -> Suggestion:
    return Suggestion(
        word, Category.KEYWORD, doc=descriptions.KEYWORDS.get(word, ""), snippet=_TEMPLATES.get(word)
    )


def _builtin(builtin: Builtin, category: Category) -> Suggestion:
    first = str(builtin.parameters[0]) if builtin.parameters else None
    arguments = "" if first is None else "it => $0" if first.startswith("it =>") else "$0"
    if builtin is AGGREGATES["count"]:
        arguments = "${1:*}"
    doc = descriptions.builtin_doc(builtin)
    return Suggestion(builtin.name, category, builtin.signature, doc, f"{builtin.name}({arguments})")


def _module_members(module: Module) -> Iterator[Suggestion]:
    for name, member in module.members.items():
        detail, doc = descriptions.member_signature(member), descriptions.member_doc(member)
        if isinstance(member.definition, syntax.Function):
            yield Suggestion(name, Category.FUNCTION, detail, doc, f"{literal(name)}($0)")
        else:
            yield Suggestion(name, Category.LOCAL, detail, doc)
