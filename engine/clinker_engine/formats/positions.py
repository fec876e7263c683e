"""Where the fields of a fixed-width line lie. Offsets count bytes."""

from clinker_engine.formats.errors import DataError
from clinker_engine.formats.options import Field

LINE_ENDS = {"lf": "\n", "cr_lf": "\r\n", "none": ""}


def extent(field: Field, default_start: int | None = None) -> range:
    """The bytes that a field takes. Raises `DataError` if it has no place, or cannot be padded."""
    start = default_start if field.start is None else field.start
    if start is None:
        problem = "needs a `start`"
    elif (field.width is None) == (field.end is None):
        problem = "needs either a `width` or an `end`"
    elif not (taken := range(start, field.end or start + (field.width or 0))):
        problem = "must be at least one byte wide"
    elif len((field.pad or "").encode()) > 1:
        problem = "needs a `pad` of one ASCII character"
    else:
        return taken
    raise DataError(f"the fixed-width column `{field.name}` {problem}", column=field.name)
