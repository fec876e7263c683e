"""CXL that looks in an EDI source's rows for what they never have."""

import re
from collections.abc import Iterator
from typing import Any

from clinker_engine.analysis.checks.data.known_values import file_column
from clinker_engine.analysis.graph import PipelineGraph
from clinker_engine.analysis.lineage import column_read_by
from clinker_engine.analysis.node import Expression, Input, Node, Problem
from clinker_engine.analysis.provenance import ancestry
from clinker_engine.analysis.schemas import entries, schema_of
from clinker_engine.config.model.nodes import EnvelopeNode, SourceNode
from clinker_engine.config.model.source import SourceConfig
from clinker_engine.cxl import syntax
from clinker_engine.diagnostics.codes import edi as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.formats.coercion import shown
from clinker_engine.formats.edi.columns import element_position
from clinker_engine.formats.edi.headers import ISA_WIDTHS, SWIFT_TEXT, swift_block
from clinker_engine.formats.registry import FORMATS, Edi
from clinker_engine.text.wording import listed

_HL7_TYPE = r"[A-Z]{3}\^[A-Z][0-9]{2}(\^\w+)?"
_HL7_TYPE_FIELD = "MSH-1 is the separator itself and has no column, so MSH-9, the message's type, is `f08`"


def check_comparisons(graph: PipelineGraph) -> Iterator[Problem]:
    if not any(FORMATS[source.model.config.type].edi for source in graph.of(SourceNode)):
        return
    for node in graph.where(_may_be_at_fault):
        for expression in filter(lambda one: one.sound, node.expressions):
            reader = _Reader(expression, node, graph)
            for part in expression.checked.nodes:
                for blamed, message in reader.faults(part):
                    yield Diagnostic(codes.NEVER_IN_SEGMENT, expression.at(blamed.span), message)


def _may_be_at_fault(node: Node[Any]) -> bool:
    """Whether it compares something with a string, or reads a variable."""
    parts = (part for expression in node.expressions for part in expression.checked.nodes)
    return any(isinstance(part, syntax.Variable) or any(_compared(part, "==", "!=")) for part in parts)


def _compared(part: syntax.SyntaxNode, *operators: str) -> Iterator[tuple[syntax.Expr, str, syntax.Expr]]:
    """What `part` compares with a string, that string, and what to blame."""
    if isinstance(part, syntax.Binary) and part.operator.text in operators:
        pairs = [(part.left, part.right, part), (part.right, part.left, part)]
        yield from (
            (read, text, at) for read, other, at in pairs if type(text := syntax.constant(other)) is str
        )
    elif isinstance(part, syntax.Match) and part.subject:
        patterns = ((syntax.constant(arm.pattern), arm.pattern) for arm in part.arms)
        yield from ((part.subject, text, at) for text, at in patterns if type(text) is str)


class _Reader:
    """Follows what one expression reads back to its sources."""

    def __init__(self, expression: Expression, node: Node[Any], graph: PipelineGraph) -> None:
        self._checked, self._node, self._graph = expression.checked, node, graph

    def faults(self, part: syntax.SyntaxNode) -> Iterator[tuple[syntax.SyntaxNode, str]]:
        for read, text, blamed in _compared(part, "==", "!="):
            if why := self._why_unequal(read, text):
                # Leaving out what never comes does no harm.
                is_harmless = isinstance(part, syntax.Binary) and part.operator.text == "!="
                if not is_harmless or isinstance(read, syntax.Variable):
                    yield blamed, why
        if isinstance(part, syntax.Variable) and (why := self._why_null(part)):
            yield part, why
        for read, _, blamed in _compared(part, "=="):
            found = self._column(read)
            if found and found[1] == "msg_type" and (tag := self._other_tag(blamed)):
                yield blamed, f"only the row of `UNH` has a `msg_type`, so this is false for every `{tag}`"

    def _input(self, read: syntax.Expr) -> tuple[Input, str] | None:
        """The input, and the column of it, that `read` merely names."""
        column = column_read_by(self._checked, read)
        edge = next((one for one in self._node.inputs if column and one.alias == column.qualifier), None)
        return (edge, column.name) if edge and column else None

    def _column(self, read: syntax.Expr) -> tuple[Edi, str] | None:
        """The format and the file's name of a column that comes unchanged from an EDI source."""
        found = self._input(read)
        path = ancestry(*found, self._graph) if found else []
        if not path or path[-1].node.kind != "source":
            return None
        source, name = path[-1]
        renamed = (one.source_name for one in entries(schema_of(source)) if one.name == name)
        edi = FORMATS[source.model.config.type].edi
        return (edi, next(renamed, None) or name) if edi else None

    def _why_unequal(self, read: syntax.Expr, text: str) -> str | None:
        if isinstance(read, syntax.Variable):
            if read.key == "doc.transaction_set.f09" and re.fullmatch(_HL7_TYPE, text):
                return _HL7_TYPE_FIELD
            width = self._isa_width(read)
            if width and len(text.encode()) < width and text.isascii():
                advice = "compare its `.trim()`" if width in (10, 15) else "write all of them"
                return f"this element of `ISA` always has {width} characters, padding included; {advice}"
            return None
        if not (found := self._column(read)):
            return None
        edi, key = found
        if key == "seg_id" and text in edi.service_tags:
            return f"{listed(edi.service_tags)} are checked as the file is read, but are never rows"
        if key == "tag" and ":" in text:
            return f'a `tag` comes without its colons; write `"{text.replace(":", "")}"`'
        if key == "block" and text != str(SWIFT_TEXT):
            return "only the fields of block 4 are rows; declare another block as a section, and read `$doc`"
        if key == "seg_id" and text != text.upper():
            return f'tags are in capitals; write `"{text.upper()}"`'
        if key == "f09" and re.fullmatch(_HL7_TYPE, text):
            return _HL7_TYPE_FIELD
        if not text and key != "seg_id":
            return "an empty element is null, never an empty string; use `.is_null()`"
        return self._only_a_component(read, text, is_type=key in edi.leading_columns)

    def _only_a_component(self, read: syntax.Expr, text: str, *, is_type: bool) -> str | None:
        """Where the file has `text` only as the start of an element. A message's type never varies so."""
        found = self._input(read)
        column = file_column(*found, self._graph) if found else None
        if not (column and (is_type or column.complete)) or text in (values := column.values):
            return None
        starts = tuple(text + separator for separator in ":^")
        whole = next((value for value in values if type(value) is str and value.startswith(starts)), None)
        if whole is None:
            return None
        return f"an element keeps its components: the file has {shown(whole)}; use `.starts_with(…)`"

    def _other_tag(self, comparison: syntax.SyntaxNode) -> str | None:
        """The tag, other than `UNH`, that a row must also have where a comparison stands."""
        whole, parents = comparison, self._checked.parents
        while isinstance(above := parents.get(whole), syntax.Binary) and above.operator.text == "and":
            whole = above
        statements = self._checked.program.statements
        filters = [one.condition for one in statements if isinstance(one, syntax.Filter)]
        if whole not in filters:
            filters = [one for one in filters if one.span < whole.span]
        for condition in [whole, *filters]:
            for term in syntax.operands(condition, "and") if isinstance(condition, syntax.Expr) else ():
                for read, tag, _ in _compared(term, "==") if isinstance(term, syntax.Binary) else ():
                    if tag != "UNH" and (found := self._column(read)) and found[1] == "seg_id":
                        return tag
        return None

    def _document_source(self, variable: syntax.Variable) -> SourceConfig | None:
        """The one source that gives a `$doc` variable, unless an envelope may have made its section."""
        sources = self._graph.stream_from(self._node).driving_sources
        if variable.namespace != "doc" or len(variable.path) != 2 or len(sources) != 1:
            return None
        config = sources[0].model.config
        is_known = config.yaml.complete and not config.broken and not self._graph.of(EnvelopeNode)
        return config if is_known else None

    def _isa_width(self, variable: syntax.Variable) -> int | None:
        config = self._document_source(variable)
        if not (config and config.envelope):
            return None
        name, field = (word.text for word in variable.path)
        section, position = config.envelope.sections.get(name), element_position(field, "e")  # type: ignore[call-overload]
        inner = [getattr(config.options, key, None) for key in ("group_section", "set_section")]
        if name in ("functional_group", "transaction_set", *(one.name for one in inner if one)):
            return None
        is_text = section and section.extract.segment == "ISA" and section.fields.get(field) == "string"
        return ISA_WIDTHS[position - 1] if is_text and position and position <= len(ISA_WIDTHS) else None

    def _why_null(self, variable: syntax.Variable) -> str | None:
        """Clinker checks no `$doc` path of a SWIFT source."""
        config = self._document_source(variable)
        if not (config and (edi := FORMATS[config.type].edi) and edi.file_header is None):
            return None
        name, field = (word.text for word in variable.path)
        sections = config.envelope.sections if config.envelope else {}
        if name not in sections:
            example = f'`{name}: {{extract: {{segment: "{swift_block(name) or 1}"}}}}`'
            return f"this is always null: the source's `envelope.sections` lack it; declare {example}"
        return None if field == "body" else "this is always null: a block has the one field `body`"
