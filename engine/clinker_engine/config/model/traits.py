"""How Clinker treats each kind of node, as far as the checks and the plan must know."""

from typing import NamedTuple


class Traits(NamedTuple):
    """No trait has a default, so a new kind of node that leaves one out is a type error."""

    # Whether Clinker counts on sorted rows still being sorted after it.
    keeps_order: bool
    # Whether an aggregate further down still groups the rows of each input file apart.
    keeps_files: bool
    # Whether its rows still belong to a document, whose header and footer a sink can write.
    keeps_documents: bool
    # Whether Clinker's scheduler expects it to hold its whole input in memory.
    holds_input: bool
    # Whether an `analytic_window` can be filled from its rows. If not, Clinker's run fails.
    fills_windows: bool
    # Whether a sink that is its only reader gets the rows as they come, rather than all at once.
    streams_to_sink: bool


# Of a node that handles one row at a time, and leaves the stream as it is.
ROW_BY_ROW = Traits(
    keeps_order=True,
    keeps_files=True,
    keeps_documents=True,
    holds_input=False,
    fills_windows=True,
    streams_to_sink=False,
)
