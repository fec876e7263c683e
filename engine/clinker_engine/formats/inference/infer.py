"""The way in: each format's own inference is named in the registry of formats."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from clinker_engine.formats import sniffing
from clinker_engine.formats.errors import DataError
from clinker_engine.formats.inference.model import CannotInfer, Inferred, Note, Subject
from clinker_engine.formats.inference.scan import explained
from clinker_engine.formats.options import ReadOptions
from clinker_engine.formats.registry import FORMAT_OF_SUFFIX, FORMATS, load
from clinker_engine.formats.sampling import Head
from clinker_engine.formats.text import how_to_convert
from clinker_engine.workspace.files import Unreadable, Workspace


def format_of(path: Path, head: Head) -> str:
    """The `type` of a source for a file: by its ending, or else by how it begins."""
    start = head.source.text.lstrip()
    by_start = (name for name, one in FORMATS.items() if one.begins and re.match(one.begins, start))
    return FORMAT_OF_SUFFIX.get(path.suffix.lower()) or next(by_start, "csv")


def infer(
    head: Head,
    read_options: ReadOptions,
    workspace: Workspace | None,
    settled: frozenset[str] = frozenset(),
    progress: Callable[[int], object] = lambda rows: None,
) -> Inferred:
    """How to read a file: all of it or, without a `workspace`, its head. Raises `CannotInfer`."""
    format = read_options.format
    if form := sniffing.foreign_form(head):
        advice = how_to_convert(form) if form.startswith("UTF") else f"save it as {format.upper()} in UTF-8"
        raise CannotInfer(f"it is {form}, which Clinker cannot read; {advice}")
    if head.whole and not head.source.text.strip():
        raise CannotInfer("it is empty; add a few rows, so that there is something to work from")
    if read_options.traits.inference is None:
        raise CannotInfer(f"a file of the type `{format}` does not name its columns; declare them by hand")
    subject = Subject(
        head, partial(workspace.open, head.path) if workspace else head.stream, settled, progress
    )
    try:
        found: Inferred = load(read_options.traits.inference)(
            subject, read_options._replace(on_unmapped="drop")
        )
    except DataError as error:
        raise CannotInfer(explained(error)) from None
    except Unreadable as reason:
        raise CannotInfer(f"it {reason}") from None
    if workspace or head.whole:
        return found
    partly = Note(
        "only the first rows were read, not the whole file; later ones may not fit these types", True
    )
    return found._replace(notes=(partly, *found.notes))
