"""The `config` of a route, a merge, a combine and an envelope."""

from typing import Literal

from clinker_engine.config.model.annotated import Annotated
from clinker_engine.config.model.base import (
    NO_KEYS,
    NOT_NULL,
    ColumnName,
    Cxl,
    PortName,
    Qualifier,
    Section,
    Text,
)
from clinker_engine.config.model.common import Fanout


class RouteConfig(Section):
    """Which branch each row takes."""

    conditions: Annotated[
        dict[PortName, Cxl],
        "A CXL test for each branch, tried in order. A node reads a branch as `input: NODE.BRANCH`.",
        'conditions:\n  large: "total > 1000"',
    ]
    default: Annotated[PortName, "The branch of the rows that pass no test.", "default: rest"]
    mode: Annotated[
        Literal["exclusive", "inclusive"],
        "Whether a row takes the first branch whose test it passes, or all.",
        NOT_NULL,
    ] = "exclusive"


class MergeConfig(Section):
    """The order in which a merge takes its inputs' rows."""

    mode: Annotated[
        Literal["concat", "interleave"], "One input after another, or rows as they come.", NOT_NULL
    ] = "concat"
    interleave_seed: Annotated[int | None, "Makes the order of `interleave` the same in every run."] = None


class NamedKeys(Section):
    """A choice of correlation keys."""

    named: Annotated[tuple[ColumnName, ...], "The correlation keys that the joined rows keep."]


class CombineConfig(Section):
    """How a combine matches rows, and what it makes of a match."""

    where: Annotated[
        Cxl,
        "The test that matches rows, with each column qualified by its input. "
        "It needs an equality or a range between the inputs.",
        'where: "orders.sku == products.sku"',
    ]
    cxl: Annotated[
        Cxl,
        "The columns of a joined row: only what is emitted goes on. Leave it empty with `match: collect`.",
        "cxl: |\n  emit id = orders.id\n  emit title = products.title",
    ]
    propagate_ck: Annotated[
        Literal["driver", "all"] | NamedKeys,
        "Whose correlation keys the joined rows keep. Without such keys, write `driver`.",
    ]
    match: Annotated[
        Literal["first", "all", "collect"],
        "For each driving row: one match, a row for each match, or one row with an array of them.",
        NOT_NULL,
    ] = "first"
    on_miss: Annotated[
        Literal["null_fields", "skip", "error"],
        "A driving row without a match goes on with nulls, is dropped, or fails the run.",
        NOT_NULL,
    ] = "null_fields"
    drive: Annotated[Qualifier | None, "The qualifier of the input that drives the join."] = None
    strategy: Annotated[Literal["auto", "grace_hash"], "`grace_hash` joins through the disk.", NOT_NULL] = (
        "auto"
    )
    max_output_rows: Annotated[int | None, "Fail the run if the join makes more rows than this."] = None
    correlation_fanout_policy: Fanout = None


class EnvelopeConfig(Section):
    """How an envelope frames its rows as documents."""

    strategy: Annotated[
        Literal["preserve", "concat"],
        "Keep one document for each that comes in, or join them into one.",
        NOT_NULL,
    ] = "preserve"
    header: Annotated[
        dict[Text, dict[Text, Cxl]],
        "Sections to make before the rows: CXL for each field, which cannot read a column.",
        "header:\n  head: {run: $pipeline.name}",
    ] = NO_KEYS
    footer: Annotated[
        dict[Text, dict[Text, Cxl]],
        "Sections to make after the rows: an aggregate over the document for each field.",
        "footer:\n  tail: {rows: count(*)}",
    ] = NO_KEYS
