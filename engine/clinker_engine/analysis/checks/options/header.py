"""The `pipeline` block, and the defaults of variables."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from clinker_engine.analysis.checks.options.common import inert_key, pipeline_of, sound, zeros
from clinker_engine.analysis.graph import PipelineGraph
from clinker_engine.analysis.node import Problem
from clinker_engine.config.edits import retyped
from clinker_engine.config.model.pipeline import MemoryConfig, VariableConfig
from clinker_engine.config.model.transform import Declaration
from clinker_engine.config.tree import Scalar
from clinker_engine.config.yaml.styles import quoted
from clinker_engine.config.yaml.values import untyped
from clinker_engine.diagnostics.codes import options as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic, replacement

if TYPE_CHECKING:
    from clinker_engine.config.model.layers import VariableValue

_UNITS = {"": 1, "K": 2**10, "M": 2**20, "G": 2**30}
# Clinker's own process takes more than this before it has read a row.
_LEAST_MEMORY = 8 * 2**20
_VALUE_TYPES: dict[str, tuple[type, ...]] = {"int": (int,), "float": (int, float), "bool": (bool,)}


def check_header(graph: PipelineGraph) -> Iterator[Problem]:
    header = pipeline_of(graph).pipeline
    yield from zeros(header, "batch_size")
    yield from _memory_limit(header.memory)
    threshold = header.memory.resume_threshold
    if threshold is not None and not 0 < threshold < 0.8:
        message = "`resume_threshold` must be above 0 and below 0.8, the share at which sources pause"
        yield Diagnostic(codes.OUT_OF_RANGE, header.memory.at("resume_threshold"), message, "E324")
    if header.date_formats:
        message = (
            "Clinker never uses `date_formats`, and reads `03/04/2025` month first; "
            "give each date column a `format`, and `to_date` its pattern"
        )
        yield inert_key(header, "date_formats", message)
    for variable in header.vars.values():
        yield from misfit_default(variable)


def misfit_default(variable: "VariableConfig | Declaration | VariableValue") -> Iterator[Problem]:
    default, wanted = variable.default, _VALUE_TYPES.get(variable.type, (str,))
    if default is None or not sound(variable, "type", "default"):
        return
    value = default.value if isinstance(default, Scalar) else default
    if type(value) in wanted and not (variable.type == "int" and isinstance(value, int) and value >= 2**63):
        return
    message, corrected = f"the default must be of the variable's type, `{variable.type}`", None
    if isinstance(default, Scalar) and wanted == (str,):
        kind = "a boolean" if isinstance(value, bool) else "a number"
        message, corrected = (
            f"{message}, but a bare `{default.text}` is {kind}; quote it",
            quoted(default.place.text),
        )
    elif (
        isinstance(default, Scalar) and default.style in ("'", '"') and type(untyped(default.text)) in wanted
    ):
        message, corrected = f"{message}, but quotes make it a string; remove them", default.place.text[1:-1]
    fixes = (replacement(default.place, corrected, safe=True),) if corrected else ()
    yield Diagnostic(codes.DEFAULT_TYPE, variable.at("default"), message, fixes=fixes)


def _memory_limit(memory: MemoryConfig) -> Iterator[Problem]:
    limit = memory.limit
    if limit is None or memory.broken:
        return
    found = re.fullmatch(r"\+?([0-9]{1,20})([KMG]?)", limit.strip().upper())
    if not found:
        meant = re.fullmatch(r"([0-9]+) *([KMG])I?B?", limit.strip().upper())
        message = f"Clinker cannot read `{limit}`, and uses 512M instead; write digits, then `K`, `M` or `G`"
        fixes = retyped(limit.scalar, meant[1] + meant[2]) if meant else ()
        code = codes.MEMORY_LIMIT.hint_if(bool(meant and meant[1] + meant[2] == "512M"))
        yield Diagnostic(code, limit.place, message, fixes=fixes)
    elif int(found[1]) * _UNITS[found[2]] < _LEAST_MEMORY and memory.backpressure != "spill":
        message = "is less than Clinker needs to start, so the dry run passes and the run fails"
        if found[2]:
            message = f"`{limit}` {message}; raise it, or set `backpressure: spill`"
        else:
            message = f"without a unit this is {int(found[1]):,} bytes, which {message}; add `M` or `G`"
        fixes = retyped(limit.scalar, f"{found[1]}M") if not found[2] and int(found[1]) >= 64 else ()
        yield Diagnostic(codes.MEMORY_LIMIT, limit.place, message, fixes=fixes)
