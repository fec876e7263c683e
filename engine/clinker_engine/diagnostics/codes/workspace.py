"""The workspace and `clinker.toml`."""

from clinker_engine.diagnostics.code import SAMPLE_PIPELINE, Code, CodeExample, Severity, rejection, trap


def _toml(text: str) -> CodeExample:
    return CodeExample(SAMPLE_PIPELINE, {"clinker.toml": text})


TOML_SYNTAX = rejection(
    "toml-syntax",
    "A line of `clinker.toml` is not valid TOML 1.0. The other lines are still checked.",
    _toml('[channel]\nshard = «hash¦"hash"»'),
)
INVALID_CATALOG = rejection(
    "invalid-catalog",
    "Clinker refuses an entry of the catalog, and then runs no pipeline of the workspace. An id is names "
    "joined by dots, in quotes. A path must exist, stay in the workspace, hold no `..`, and have one id.",
    _toml('[catalog.pipelines]\n"sales.orders" = "«pipelines¦pipeline».yaml"'),
    "E103",
)
UNUSABLE_STORAGE = trap(
    "unusable-storage",
    "A setting of `[storage.staging]` or `[storage.publication]` cannot work. The dry run passes, and the "
    "run fails.",
    _toml("[storage.publication]\nretained_attempt_limit = «500¦100»"),
)
NEEDS_BASE_DIR = Code(
    "needs-base-dir",
    Severity.INFO,
    "The pipeline uses a composition, module or resource that Clinker finds only with `--base-dir`. Without "
    "that flag its workspace is the pipeline's own folder, and it looks for nothing above. Set `base_dir` "
    "under `[clinker]` in `clinker-lsp.toml` to say that you pass it.",
    None,
)
OVERWRITTEN_FROM_ROOT = trap(
    "overwritten-from-root",
    "Started in the workspace's root, Clinker would write an output over an input. A source's path starts at "
    "the pipeline's folder, but a sink's at the folder in which Clinker is started. Set `run_from` under "
    "`[clinker]` in `clinker-lsp.toml` to say which that is.",
    None,
)
