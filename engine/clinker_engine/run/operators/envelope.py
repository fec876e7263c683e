"""Regroups rows into documents, and gives those new sections. The cells stay as they are."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from itertools import groupby
from typing import Any

from clinker_engine.config.model.base import Text
from clinker_engine.config.model.nodes import EnvelopeNode
from clinker_engine.cxl.compiler.aggregation import State, compile_aggregation
from clinker_engine.cxl.compiler.ast_builder import AstBuilder
from clinker_engine.formats.documents import DataDocument, Sections
from clinker_engine.run.documents import FUSED, document_of, frame_of
from clinker_engine.run.errors import AbortRun, RowError, Status
from clinker_engine.run.operators.base import Flow, Operator, evaluation_error
from clinker_engine.run.origins import file_number
from clinker_engine.run.rows import Batch, Port, Row, RowSchema, joined, origin_of, retagged
from clinker_engine.run.slices.links import FRAME, Link
from clinker_engine.run.spill.buffer import RowBuffer
from clinker_engine.values.errors import EvalError
from clinker_engine.values.values import Value

# A section's name, and that of one of its fields.
FieldName = tuple[str, str]


class Envelope(Operator[EnvelopeNode]):
    """In turn, the `header` input replaces sections, `concat` joins documents, and CXL makes sections."""

    def prepare(self) -> dict[Port, RowSchema]:
        config, body = self.node.model.config, self.inputs[0]
        self.driver = 0
        self._joins = config.strategy == "concat"
        self._makes_sections = bool(config.header or config.footer)
        self._has_header_input = len(self.inputs) > 1
        self._headers = {name: self._compiled(text) for name, text in _fields(config.header)}
        bindings = self.context.variables.bindings(self.step, body)
        self._footers = {
            name: compile_aggregation(self.node.expression(text).checked, bindings, (), text)
            for name, text in _fields(config.footer)
        }
        # Rows wait wherever a later one may change their sections.
        waits = self._makes_sections or self._has_header_input or (self._joins and body.tagged_documents)
        self._held = RowBuffer(self.context.memory) if waits else None
        # By frame: the first row of the body, and the row of the `header` input.
        self._firsts: dict[Hashable, Row] = {}
        self._header_rows: dict[Hashable, Row] = {}
        # The running totals of the footers, for each document that leaves.
        self._totals: defaultdict[Hashable, dict[FieldName, State]] = defaultdict(dict)
        if self._joins:
            body = body.replace(documents=(self.step.name,), outside_documents=False)
        return {None: body.replace(tagged_documents=body.tagged_documents or waits or self._joins)}

    def push(self, rows: Batch, input: int) -> Flow:
        if input:
            self._add_headers(rows)
        elif self._held is not None:
            self._held.add(rows)
            self._add_body(rows)
        elif self._joins:
            self._firsts = self._firsts or {self._frame(rows[0]): rows[0]}
            document = self._joined({})
            return ((None, [retagged(row, document=document) for row in rows]),)
        else:
            return ((None, rows),)
        return ()

    def finish(self) -> Flow:
        if self._held is None:
            return
        documents = self._replaced()
        if self._joins and self._firsts:
            whole, first = self._joined(self._common_sections(documents)), next(iter(self._firsts.values()))
            documents = dict.fromkeys(self._firsts, self._with_made(whole, first, None))
        elif self._makes_sections:
            for frame, first in self._firsts.items():
                document = documents.get(frame) or document_of(first)
                # The transaction sets of an interchange become one.
                document = document._replace(number=document.number if document.frame else FUSED)
                documents[frame] = self._with_made(document, first, frame)
        for rows in self._held.drain():
            yield None, [self._placed(row, documents) for row in rows]

    def links(self) -> list[Link]:
        is_whole = self._joins or any(schema.outside_documents for schema in self.inputs)
        key = () if is_whole else (FRAME,)
        links = [Link(0, key, 0, key)] if self._held is not None else []
        if self._has_header_input:
            # A header row fails without its body. Two inputs cannot link to each other, so it waits for all.
            links += Link(0, key, 1, key), Link(1, key, None, key)
        return links

    def copied_from(self, column: str) -> Mapping[int, str]:
        return {} if column == FRAME and self._joins else super().copied_from(column)

    def _compiled(self, text: Text) -> Callable[[Row], Value]:
        code = AstBuilder()
        value = self.compile(code, text)
        return code.function("def field(row): SETUP; return VALUE", SETUP=list(value.setup), VALUE=value)

    def _frame(self, row: Row) -> Hashable:
        return frame_of(row, self.inputs[0])

    def _add_headers(self, rows: Batch) -> None:
        for row in rows:
            if self._header_rows.setdefault(frame_of(row, self.inputs[1]), row) is not row:
                raise self._header_error("this is a second `header` row for one document (E352)", row)

    def _add_body(self, rows: Batch) -> None:
        for frame, run in groupby(rows, self._frame):
            batch, totals = list(run), self._totals[None if self._joins else frame]
            self._firsts.setdefault(frame, batch[0])
            for name, footer in self._footers.items():
                totals[name] = _or_abort(footer.fold, totals.get(name, footer.start), batch)

    def _replaced(self) -> dict[Hashable, DataDocument]:
        """The documents that take the sections of their `header` row. Its columns play no part."""
        documents = {}
        for frame, row in self._header_rows.items():
            if frame not in self._firsts:
                raise self._header_error(
                    "no row of the `body` is in this `header` row's document (E351)", row
                )
            documents[frame] = document_of(self._firsts[frame])._replace(sections=document_of(row).sections)
        return documents

    def _header_error(self, message: str, row: Row) -> AbortRun:
        return AbortRun(RowError(message, Status.INVALID, self.node.model.at("header"), row))

    def _common_sections(self, replaced: Mapping[Hashable, DataDocument]) -> Sections:
        """The sections of the first document that has any. The others must agree."""
        common: Sections = {}
        for frame, first in self._firsts.items():
            sections = (replaced.get(frame) or document_of(first)).sections
            if common and sections and _compared(sections) != _compared(common):
                message = (
                    "`concat` keeps one header, but this row's document has other sections than the first "
                    "(E350); declare only the fields that all the documents share"
                )
                raise AbortRun(
                    RowError(message, Status.INVALID, self.node.model.config.at("strategy"), first)
                )
            common = common or sections
        return common

    def _joined(self, sections: Sections) -> DataDocument:
        """Clinker names it after the file of its first row, and no sink frames it if there is none."""
        frame, first = next(iter(self._firsts.items()))
        if frame is None:
            return DataDocument(sections, frame=None, joined_by=self.step.name)
        return DataDocument(sections, joined_by=self.step.name, first_file=file_number(origin_of(first)))

    def _with_made(self, document: DataDocument, first: Row, frame: Hashable) -> DataDocument:
        """A made section replaces one of its name, and a header replaces a footer."""
        config, row = self.node.model.config, retagged(first, document=document)
        footers: dict[str, dict[str, Value]] = {str(name): {} for name in config.footer}
        headers: dict[str, dict[str, Value]] = {str(name): {} for name in config.header}
        for (section, field), footer in self._footers.items():
            footers[section][field] = _or_abort(footer.finish, self._totals[frame][section, field], ())[0]
        for (section, field), compute in self._headers.items():
            headers[section][field] = _or_abort(compute, row)
        return document._replace(sections={**document.sections, **footers, **headers})

    def _placed(self, row: Row, documents: Mapping[Hashable, DataDocument]) -> Row:
        frame = self._frame(row)
        if frame in self._header_rows:
            row = (*row[:-1], joined(row[-1], [self._header_rows[frame]]))
        return retagged(row, document=documents[frame]) if frame in documents else row


def _fields(sections: Mapping[Text, Mapping[Text, Text]]) -> Iterator[tuple[FieldName, Text]]:
    for section, fields in sections.items():
        yield from (((str(section), str(field)), text) for field, text in fields.items())


def _compared(sections: Sections) -> object:
    """All that counts for `concat`: the order of the sections does, but not the fields that Clinker adds."""
    return [
        (name, {field: (type(value), value) for field, value in fields.items() if not field.startswith("$")})
        for name, fields in sections.items()
    ]


def _or_abort(function: Callable[..., Any], *arguments: object) -> Any:
    """No error strategy survives a section that cannot be made."""
    try:
        return function(*arguments)
    except EvalError as error:
        raise AbortRun(evaluation_error(error, None, Status.INVALID)) from None
