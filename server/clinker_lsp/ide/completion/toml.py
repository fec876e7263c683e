"""Completion in `clinker.toml`: tables, keys, choices and paths."""

import re
from collections.abc import Iterator

from clinker_engine.analysis.folders import folder_of_key
from clinker_engine.analysis.graph import Analysis
from clinker_engine.config.decode.shapes import Boolean, Choice, Keyed, ListOf, MapOf, Shape, String
from clinker_engine.config.document import read_document
from clinker_engine.config.model.base import NameKind
from clinker_engine.config.tree import YamlMap
from clinker_engine.text.source import SourceText, Span
from clinker_lsp.ide import descriptions
from clinker_lsp.ide.completion.expected import ExpectedValue, expected_at, keys_in
from clinker_lsp.ide.completion.paths import file_names
from clinker_lsp.ide.completion.suggestion import Category, Completions, Suggestion, literal

# No key has this name, so the draft's key is never a duplicate.
_FILLER = "_x_"


def complete_toml(analysis: Analysis, offset: int) -> Completions:
    source = analysis.source
    line, column = source.position(offset)
    before, after = source.line(line)[:column], source.line(line)[column:]
    draft = SourceText(source.text[:offset] + _FILLER + source.text[offset:], source.path)
    expected = expected_at(read_document(draft, {}, "workspace"), offset)
    if expected is None:
        return Completions(Span(offset, offset))
    is_quoted = bool(expected.scalar.style)
    separator = r"""[/"']""" if is_quoted else r"[^\w-]"
    typed, rest = re.split(separator, before)[-1], re.split(separator, after)[0]
    if expected.is_key:
        found = _keys(expected, before.removesuffix(typed).strip(), after.removeprefix(rest).strip())
    else:
        found = _values(analysis, expected, expected.scalar.text.partition(_FILLER)[0].removesuffix(typed))
    return Completions(Span(offset - len(typed), offset + len(rest)), tuple(found))


def _keys(expected: ExpectedValue, before: str, after: str) -> Iterator[Suggestion]:
    assert isinstance(expected.parent, YamlMap)
    in_header, keys = before.startswith("["), keys_in(expected.shapes, expected.parent)
    is_top = "catalog" in keys
    for name, key in keys.items():
        is_table = _is_table(key.shape)
        if (in_header and not is_table) or (name in expected.neighbours and not (in_header or is_table)):
            continue
        if in_header or after.startswith(("=", ".")):
            snippet = None
        elif is_table:
            snippet = f"[{name}$0]" if is_top and not before else f"{name}."
        else:
            snippet = f'{name} = "$0"' if isinstance(key.shape, String | Choice) else f"{name} = "
        yield Suggestion(name, Category.KEY, "required" * key.required, key.doc, snippet)


def _is_table(shape: Shape) -> bool:
    return isinstance(shape.item if isinstance(shape, ListOf) else shape, Keyed | MapOf)


def _values(analysis: Analysis, expected: ExpectedValue, folder: str) -> Iterator[Suggestion]:
    is_quoted = bool(expected.scalar.style)
    for shape in expected.shapes:
        if isinstance(shape, Boolean) and not is_quoted:
            yield from (Suggestion(value, Category.VALUE) for value in ("true", "false"))
        elif isinstance(shape, Choice):
            for value in shape.values:
                detail = "default" * bool(expected.key and expected.key.default == value)
                doc = descriptions.choice_doc(expected.key, value)
                yield Suggestion(value, Category.VALUE, detail, doc, None if is_quoted else f'"{value}"')
        elif isinstance(shape, String) and shape.role in (NameKind.FILE, NameKind.FOLDER):
            start = folder_of_key(analysis, expected.key.name if expected.key else "", shape.role)
            for one in file_names(analysis, start, folder, () if shape.role is NameKind.FOLDER else ("",)):
                yield one if is_quoted else one.replace(snippet=f'"{literal(one.label)}$0"')
