"""What can go wrong in reading and writing data."""

from pathlib import Path


class DataError(Exception):
    """Reading cannot go on, whatever the error strategy. Lines count from 1."""

    # The section and its field, where a value of `$doc` is not of its type.
    # The field is empty where the file lacks the whole section.
    doc_field: tuple[str, str] | None = None

    def __init__(
        self, message: str, line: int | None = None, *, column: str | None = None, path: Path | None = None
    ) -> None:
        super().__init__(message)
        self.message = message
        self.line = line
        self.column = column
        self.path = path


class NotUtf8(DataError):
    def __init__(self, line: int) -> None:
        super().__init__("this line is not UTF-8", line)


class NotInEncoding(DataError):
    """A segment of an EDI file with a byte that its character set lacks."""


class TooWide(DataError):
    """A segment with more elements than its source allows, or a SWIFT message with more fields."""

    def __init__(self, message: str, line: int, count: int) -> None:
        super().__init__(message, line)
        self.count = count


class Ragged(DataError):
    """A CSV row with another number of cells than the first."""

    def __init__(self, cells: int, width: int, line: int) -> None:
        noun = "cell" if cells == 1 else "cells"
        super().__init__(f"this row has {cells} {noun}, but the first row has {width}", line)
        self.too_long = cells > width


class Repeated(DataError):
    def __init__(self, name: str, line: int) -> None:
        message = (
            f"this record has `{name}` more than once; declare it `multiple: true`, or use `split_to_rows`"
        )
        super().__init__(message, line, column=name)


class BadField(DataError):
    """A cell of a positional format that is not of its type. Unlike other bad cells, it ends the run."""

    def __init__(self, problem: str, line: int, column: str, text: str) -> None:
        super().__init__(f"in `{column}`, {problem}", line, column=column)
        self.problem = problem
        self.text = text


class BrokenDocument(DataError):
    """A trailer's wrong count, or a multi-record file's unknown tag. Clinker can dead-letter the file."""


class BadSection(DataError):
    """A `$doc` section of a file that cannot be loaded. Clinker then takes the pipeline for invalid."""


class Unwritable(Exception):
    """A row that a format cannot hold. Its text is a sentence."""

    # Which of the rows given, from a writer that cannot be given them again one by one.
    index: int | None = None


class JoinCollision(Unwritable):
    """One of several values holds their separator. Such a row can be dead-lettered."""

    def __init__(self, column: str, value: str, separator: str) -> None:
        super().__init__(
            f"a value of `{column}` holds `{separator}`, which separates its values; "
            "choose another `delimiter` or an `on_conflict` in `join_values`"
        )
        self.column = column
        self.value = value
