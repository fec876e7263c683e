"""Sends each row to the branch, or the branches, whose condition it meets."""

from collections.abc import Iterator

from clinker_engine.config.model.nodes import RouteNode
from clinker_engine.cxl.compiler.ast_builder import AstBuilder, Block
from clinker_engine.run import quirks
from clinker_engine.run.operators.base import Flow, Operator, Spans
from clinker_engine.run.rows import Batch, Port, Row, RowSchema
from clinker_engine.run.trace.model import TracedRule
from clinker_engine.values.errors import EvalError

_EXCLUSIVE = """
def split(rows, branches, fail):
    for row in rows:
        try:
            TESTS
        except EvalError as error:
            fail(row, error)
        else:
            branches[DEFAULT].append(row)
"""
_TAKE_FIRST = """
if CONDITION:
    branches[BRANCH].append(row)
    continue
"""
# A row that fails on a later condition must reach no branch at all.
_INCLUSIVE = """
def split(rows, branches, fail):
    for row in rows:
        met = []
        try:
            TESTS
        except EvalError as error:
            fail(row, error)
        else:
            for branch in met or (DEFAULT,):
                branches[branch].append(row)
"""
_TAKE_ALL = """
if CONDITION:
    met.append(BRANCH)
"""


class Route(Operator[RouteNode]):
    def prepare(self) -> dict[Port, RowSchema]:
        config, code = self.node.model.config, AstBuilder()
        self._branches = list(dict.fromkeys([*config.conditions, config.default]))
        loop, test = (_EXCLUSIVE, _TAKE_FIRST) if config.mode == "exclusive" else (_INCLUSIVE, _TAKE_ALL)
        tests: Block = []
        for branch, condition in enumerate(config.conditions.values()):
            tests += code.block(test, CONDITION=self.compile(code, condition).truth, BRANCH=branch)
        self._split = code.function(loop, TESTS=tests, DEFAULT=self._branches.index(config.default))
        self._given = 0
        self._witnesses = [self.branches.at("route", name.place) for name in self._branches if self.branches]
        return dict.fromkeys(map(str, self._branches), self.inputs[0])

    def push(self, rows: Batch, input: int) -> Flow:
        branches: list[Batch] = [[] for _ in self._branches]
        self._split(rows, branches, self._fail)
        for witnesses, taken in zip(self._witnesses, branches, strict=False):
            witnesses.add(taken)
            if witnesses.altered:
                taken.clear()
        flow = list(zip(self.schemas, branches, strict=True))
        if notes := self.notes:
            self._given += len(rows)
            for port, taken in flow:
                for at in range(min(len(taken), notes.room(port))):
                    notes.note(port, at, rules=(port,))
        return flow

    def rules(self, span: Spans) -> Iterator[TracedRule]:
        assert self.notes
        tested = self._given
        for branch in self._branches:
            taken = self.notes.sent[branch]
            yield TracedRule("route", str(branch), span(branch.place), taken, tested)
            tested -= taken if self.node.model.config.mode == "exclusive" else 0

    def _fail(self, row: Row, error: EvalError) -> None:
        self.reject_failed(row, error, quirks.EVALUATION_CATEGORY, "route_eval")
