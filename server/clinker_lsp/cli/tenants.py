"""What `check` reports of tenants: each problem once, in the file that most likely needs the change."""

from collections.abc import Sequence

from clinker_engine.analysis.channels.reports import Breakage
from clinker_engine.diagnostics.diagnostic import FileDiagnostic
from clinker_engine.text.source import SourceText
from clinker_engine.workspace.file_kinds import LAYER_KINDS, kind_of


def with_breakages(
    findings: Sequence[FileDiagnostic], broken: Sequence[tuple[SourceText, Breakage]]
) -> list[FileDiagnostic]:
    """Adds the tenants that each pipeline breaks. What several layers have alike is told of the pipeline."""
    kept: dict[object, FileDiagnostic] = {}
    for finding in findings:
        # Several layers may relay one problem. The layer that has it says the most: it names the tenants.
        key = _place(finding) if kind_of(finding.source) in LAYER_KINDS else finding
        if key not in kept or len(finding.diagnostic.message) > len(kept[key].diagnostic.message):
            kept[key] = finding
    for pipeline, breakage in broken:
        causes = [_place(cause) for cause in breakage.causes]
        if breakage.is_of_one_layer and all(cause in kept for cause in causes):
            continue
        told = FileDiagnostic(pipeline, breakage.diagnostic)
        for cause in causes:
            kept.pop(cause, None)
        if not causes:
            # Each layer has relayed this from the pipeline's own text.
            kept = {key: one for key, one in kept.items() if _place(one) != _place(told)}
        kept[told] = told
    return list(kept.values())


def _place(finding: FileDiagnostic) -> object:
    return finding.source.path, finding.diagnostic.at, finding.diagnostic.code
