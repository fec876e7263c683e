"""Words for what a run has counted of a join's lookups, and of a column's values."""

from collections.abc import Iterator, Sequence

from clinker_engine.run.trace.glances import MOST_VALUES
from clinker_engine.run.trace.model import Glance, TracedLookup
from clinker_engine.text.wording import counted
from clinker_engine.values.values import Value
from clinker_lsp.preview.display import brief

_KEYS_IN_A_HINT = 2


def lookup_phrases(lookup: TracedLookup, *, named: bool) -> Iterator[str]:
    """For a hint, and only what is amiss: `1 unmatched: "007"; the lookup has "7"`."""
    where = f" in {lookup.input}" * named
    if lookup.several:
        yield f"{lookup.several:,} with several matches{where}"
    if near := lookup.near:
        yield f"{lookup.misses:,} unmatched{where}: {_key(near.key)}; the lookup has {_key(near.other)}"
    elif lookup.misses:
        yield f"{lookup.misses:,} unmatched{where}: {_keys(lookup, _KEYS_IN_A_HINT)}"


def lookup_summary(lookup: TracedLookup) -> str:
    parts = [f"no match for {counted(lookup.misses, 'row')}: {_keys(lookup, len(lookup.keys))}"]
    parts = parts if lookup.misses else ["every row found a match"]
    if near := lookup.near:
        parts.append(
            f"the lookup has {_key(near.other)}, which differs from {_key(near.key)} only by {near.by}"
        )
    if lookup.several:
        parts.append(f"{counted(lookup.several, 'row')} found several")
    return "; ".join(parts)


def glance_summary(glance: Glance) -> str:
    parts = [counted(glance.nulls, "null") if glance.nulls else "no nulls"]
    if glance.range:
        parts.append(f"from {brief(glance.range[0])} to {brief(glance.range[1])}")
    if glance.varied:
        parts.append(f"over {MOST_VALUES:,} different values")
    if glance.commonest:
        values = [f"{brief(value)} ({count:,})" for value, count in glance.commonest]
        others = glance.different - len(values)
        parts.append(", ".join(values) + f" and {counted(others, 'other value')}" * bool(others))
    return "; ".join(parts)


def _keys(lookup: TracedLookup, most: int) -> str:
    more = len(lookup.keys) > most or lookup.more_keys
    return ", ".join([*map(_key, lookup.keys[:most]), *["…"] * more])


def _key(values: Sequence[Value]) -> str:
    return brief(values[0]) if len(values) == 1 else f"({', '.join(map(brief, values))})"
