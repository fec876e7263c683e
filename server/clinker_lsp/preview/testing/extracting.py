"""The inputs of an extracted test, cut from the files that the pipeline really reads."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO, NamedTuple
from urllib.parse import quote

from clinker_engine.analysis.graph import Analysis
from clinker_engine.formats.cutting import can_cut, cut
from clinker_engine.formats.registry import FORMAT_OF_SUFFIX
from clinker_engine.run.clock import stopped_clock
from clinker_engine.run.coverage.branches import Branch
from clinker_engine.run.coverage.extract import extract_rows
from clinker_engine.run.coverage.witnesses import WitnessPass
from clinker_engine.run.operators.source import Source
from clinker_engine.run.trace.recording import RunRequest
from clinker_engine.workspace.fixture_tests import BrokenTest
from clinker_lsp.preview.testing.coverage import Coverage, coverage_of
from clinker_lsp.preview.testing.running import whole_trace


class ExtractedInput(NamedTuple):
    file_name: str
    content: bytes


class Extracted(NamedTuple):
    # By source.
    inputs: Mapping[str, ExtractedInput]
    # Of the whole files.
    real: Coverage
    # Those that no sink showed in any trial.
    hidden: Collection[Branch]


def extract(analysis: Analysis, fixtures: Mapping[str, Path]) -> Extracted:
    """Raises `BrokenTest` unless the pipeline runs to its end."""
    request = RunRequest(analysis, analysis.workspace, fixtures, clock=stopped_clock())
    whole = WitnessPass(request)
    trace = whole_trace(whole.run)
    numbers, hidden = extract_rows(request, whole)
    inputs = {name: _input(source, numbers[name]) for name, source in whole.run.sources.items()}
    return Extracted(inputs, coverage_of([trace]), hidden)


def _input(source: Source, numbers: Collection[int]) -> ExtractedInput:
    options = source.read_options
    if not source.files:
        raise BrokenTest(f"no file matches `{source.step.name}`, so there is none to cut")
    # A fixture's ending says how it is read.
    ending = source.files[0].path.suffix
    if FORMAT_OF_SUFFIX.get(ending.lower(), options.format) != options.format:
        ending = next(iter(options.traits.suffixes), ".txt")
    files = _opened(source)
    content = cut(files, options, numbers) if can_cut(options) else next(files).read()
    return ExtractedInput(quote(source.step.name, safe=" ") + ending, content)


def _opened(source: Source) -> Iterator[BinaryIO]:
    for file in source.files:
        with source.context.workspace.open(file.path) as opened:
            yield opened
