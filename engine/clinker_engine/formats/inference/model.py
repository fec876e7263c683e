"""What a format's inference is given, and what it gives back."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from types import MappingProxyType
from typing import BinaryIO, NamedTuple

from clinker_engine.config.edits import Data
from clinker_engine.formats.sampling import EndOfHead, Head
from clinker_engine.formats.text import BLOCK

_OVERLAP = 256


class Subject(NamedTuple):
    """The file to infer from."""

    head: Head
    # Gives the file from its start. If it gives only the head, reading past that raises `EndOfHead`.
    open: Callable[[], BinaryIO]
    # The source's `options` that the user has written. They are no guesses.
    settled: frozenset[str]
    # Takes the number of rows read so far.
    progress: Callable[[int], object]

    def blocks(self) -> Iterator[bytes]:
        """The file's bytes, to search for something short. Each block repeats the end of the last."""
        block = b""
        with self.open() as file, suppress(EndOfHead):
            while more := file.read(BLOCK):
                yield (block := block[-_OVERLAP:] + more)


class Note(NamedTuple):
    """Something that the user must be told. It is written into the pipeline as a comment."""

    text: str
    # Whether the file allows another reading. Such a note is a warning until the user removes it.
    is_guess: bool = False


class InferredColumn(NamedTuple):
    # A name that is valid in CXL.
    name: str
    type: str
    nullable: bool = False
    format: str | None = None
    # Its name in the file, where that differs.
    source_name: str | None = None
    multiple: bool = False
    note: Note | None = None

    @property
    def key(self) -> str:
        """Its name in the file."""
        return self.name if self.source_name is None else self.source_name


class Inferred(NamedTuple):
    columns: tuple[InferredColumn, ...]
    # The source's `options` that must change for the file to be read so.
    options: Mapping[str, Data] = MappingProxyType({})
    # The keys, besides `name` and `path`, of a sink that writes the rows, by default in the same format.
    sink: Mapping[str, Data] = MappingProxyType({})
    notes: tuple[Note, ...] = ()
    # Why Clinker cannot read the file as it is, and what to do, where its columns are known all the same.
    obstacle: str | None = None


class CannotInfer(Exception):
    """Its text says why a file gives no schema, and what to do."""
