"""The errors that evaluating CXL can raise."""

from typing import TYPE_CHECKING, NamedTuple

from clinker_engine.lazy import LazyModule, cached_property
from clinker_engine.text.source import Span

if TYPE_CHECKING:
    import traceback
else:
    traceback = LazyModule("traceback")

# The global of a compiled function that lists an `ErrorSite` for each of its line numbers.
SITES = "__sites__"
# The default of `max_expansion`: the most rows that `emit each` may make from one.
MAX_EXPANSION = 10_000


class ErrorSite(NamedTuple):
    """The expression that failed."""

    # The whole CXL text, and the failing part of it.
    text: str
    span: Span
    # The name that the enclosing `emit` writes.
    emit: str | None = None
    # Whatever the caller passed to the compiler as `owner`, such as the YAML scalar that holds the text.
    owner: object = None


class EvalError(Exception):
    """A row on which Clinker's evaluation fails. `value` is the text that a conversion could not read."""

    def __init__(self, message: str, value: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.value = value

    @cached_property
    def site(self) -> ErrorSite | None:
        """The expression that failed, found from the traceback so that rows which succeed cost nothing."""
        found: ErrorSite | None = None
        for frame, line in traceback.walk_tb(self.__traceback__):
            if SITES in frame.f_globals:
                found = frame.f_globals[SITES][line] or found
        return found


class ExpansionError(EvalError):
    """`emit each` made more rows from one than `max_expansion` allows."""


class FatalError(EvalError):
    """Clinker crashes or gives up here, whatever the error strategy: no dead letter can take the row."""


class MissingColumnError(FatalError):
    """`emit each` had no element, so the row lacks a column that its body emits (Clinker's E314)."""
