"""Type each example from an empty file, asking at every seventh character; in `make fuzz`, at each."""

import pytest

from clinker_engine.text.source import Span
from clinker_lsp.ide.actions import Purpose, actions
from clinker_lsp.ide.completion.complete import complete
from clinker_lsp.ide.document_symbols import flattened, outline
from clinker_lsp.ide.folding import folds
from clinker_lsp.ide.hover import hover_at
from clinker_lsp.ide.navigation import highlights, links
from clinker_lsp.ide.semantic_tokens import semantic_tokens
from clinker_lsp.ide.signature import signature_at
from clinker_lsp.preview.hover import subject_at
from tests.ide.support import COMPOSITION, MODULE
from tests.support import EXAMPLES, analyse_file

pytestmark = pytest.mark.hypothesis


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.yaml")), ids=lambda path: path.name)
def test_an_example(path, fuzzing):
    _type(path, path.read_text("utf-8"), fuzzing)


@pytest.mark.parametrize(("name", "text"), [("fees.comp.yaml", COMPOSITION), ("rules/money.cxl", MODULE)])
def test_other_kinds_of_file(project, name, text, fuzzing):
    _type(project.folder / name, text, fuzzing)


def _type(path, text, fuzzing):
    for count, end in enumerate(range(0, len(text) + 1, 1 if fuzzing else 7)):
        analysis = analyse_file(path, text[:end])
        completions, hover = complete(analysis, end), hover_at(analysis, end)
        assert completions.span.touches(end)
        spans = [
            completions.span,
            *(found.at for found in analysis.diagnostics),
            *([hover.span] if hover else []),
        ]
        signature_at(analysis, end)
        subject_at(analysis, end)
        if count % 11 == 0:
            spans += _other_spans(analysis, end)
        assert all(0 <= span.start <= span.end <= end for span in spans), text[:end]


def _other_spans(analysis, end):
    assert all(fold.last < len(analysis.source.line_starts) for fold in folds(analysis))
    for item, _ in flattened(outline(analysis)):
        assert item.span.touches(item.name_span.start) and item.span.touches(item.name_span.end)
        yield item.span
    yield from (
        one.span for one in (*semantic_tokens(analysis), *links(analysis), *highlights(analysis, end))
    )
    for action in actions(analysis, Span(end, end), frozenset({Purpose.QUICK_FIX, Purpose.REWRITE})):
        yield from (edit.at for edit in action.fix.edits)
