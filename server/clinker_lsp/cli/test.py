"""`clinker-lsp test`: runs fixture tests, and creates or updates them."""

import argparse
import os
import sys
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path
from urllib.parse import quote

from clinker_engine.analysis.analyse import analyse
from clinker_engine.analysis.concealment import concealed, secrets_of
from clinker_engine.config.yaml.interpolation import Values, values_used
from clinker_engine.run.preview import trace_pipeline
from clinker_engine.text.wording import counted, listed, visible
from clinker_engine.workspace import fixture_tests
from clinker_engine.workspace.files import Unreadable, Workspace
from clinker_engine.workspace.fixture_tests import MANIFEST, BrokenTest, FixtureTest
from clinker_lsp.cli import pipeline
from clinker_lsp.cli.terminal import Paint, shown_path
from clinker_lsp.cli.usage import Flags, UsageError, add_allow_read, add_invocation, existing_path, flags_of
from clinker_lsp.crashes import CRASHED, crash_report
from clinker_lsp.preview import expected_rows

_DEFAULT_NAME = "default"
_MOST_DIFF_LINES = 40


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "paths",
        nargs="*",
        type=existing_path,
        metavar="PATH",
        help="pipelines, tests or folders (default: .)",
    )
    add(
        "--update",
        action="store_true",
        help="store today's rows as the expected ones; creates a pipeline's first test",
    )
    add("--name", help="only the test of this name; with --update, create it if need be")
    pipeline.add_fixture(parser)
    add_allow_read(parser)
    add_invocation(parser)


def main(arguments: argparse.Namespace) -> int:
    if arguments.name is not None and (
        Path(arguments.name).name != arguments.name or arguments.name[:1] in "."
    ):
        raise UsageError("--name takes a plain name, which becomes a folder")
    tests = dict(pair for path in arguments.paths or [Path.cwd()] for pair in _tests_at(path, arguments))
    if arguments.fixture and not any(tests.values()):
        raise UsageError(
            f"--fixture is for a new test (--update --name NAME); an old one has it in `{MANIFEST}`"
        )
    paint, failed, crashed = Paint(sys.stdout), 0, False
    for folder, created in tests.items():
        try:
            verdict, details = _run(folder, created, arguments)
        except (BrokenTest, Unreadable, OSError) as reason:
            verdict, details = "FAILED", [str(reason)]
        except Exception as error:
            verdict, details, crashed = "FAILED", [crash_report(error)], True
        failed += verdict == "FAILED"
        print(paint(f"{verdict:<7}", "red" if verdict == "FAILED" else "green"), visible(shown_path(folder)))
        for line in details:
            print("  " + paint(visible(line), {"-": "red", "+": "green"}.get(line[:1])))
    print(
        f"{len(tests) - failed} passed, {failed} failed"
        if tests
        else "No tests. `test --update PIPELINE` makes one."
    )
    return CRASHED if crashed else int(bool(failed))


def _tests_at(path: Path, arguments: argparse.Namespace) -> list[tuple[Path, FixtureTest | None]]:
    """The folder of each test at `path`, with the test itself if it is new and not yet stored."""
    is_pipeline = path.is_file() and path.name != MANIFEST
    below = fixture_tests.folder_for(path) if is_pipeline else path if path.is_dir() else path.parent
    folders = [
        folder for folder in fixture_tests.folders_below(below) if arguments.name in (None, folder.name)
    ]
    flags = flags_of(arguments)
    asked = flags.invocation
    if asked.channel or asked.groups:
        folders = [folder for folder in folders if _is_of_tenant(folder, flags)]
    if folders or not is_pipeline:
        return [(folder, None) for folder in folders]
    if not arguments.update:
        raise UsageError(
            f"{shown_path(path)} has no such test; `clinker-lsp test --update {shown_path(path)}` makes one"
        )
    fixtures = {}
    if analysis := pipeline.load(path, flags):
        if analysis.source.path != path:
            raise UsageError(f"a test belongs to a pipeline; name that, with --channel {analysis.channel}")
        sources = {node.name for node in analysis.nodes if node.kind == "source"}
        fixtures = {name: file for name, file in analysis.settings.fixtures(path).items() if name in sources}
        fixtures |= pipeline.chosen_fixtures(arguments, analysis)
    tenant = "+".join(filter(None, (asked.channel, *asked.groups)))
    folder = below / (arguments.name or quote(tenant, safe="+") or _DEFAULT_NAME)
    if (folder / MANIFEST).exists():
        raise UsageError(f"{shown_path(folder)} is the test of another tenant; choose another --name")
    return [(folder, fixture_tests.new(folder, path, fixtures, asked))]


def _is_of_tenant(folder: Path, flags: Flags) -> bool:
    """A test says which tenant it runs as, so `--channel` and `--group` choose among the tests."""
    try:
        manifest = fixture_tests.load(folder, flags.workspace(folder.parent)).manifest
    except BrokenTest:
        return True
    asked = flags.invocation
    return asked.channel in (None, manifest.channel) and set(asked.groups) <= set(manifest.groups)


def _run(folder: Path, created: FixtureTest | None, arguments: argparse.Namespace) -> tuple[str, list[str]]:
    flags = flags_of(arguments)
    test = created or fixture_tests.load(folder, flags.workspace(folder.parent))
    tenant = flags.invocation._replace(channel=test.manifest.channel or None, groups=test.manifest.groups)
    workspace = flags.replace(invocation=tenant).workspace(
        folder.parent, {**os.environ, **test.manifest.environment}
    )
    got, expected = _results(test, workspace), test.expected(workspace)
    if got == expected and not created:
        return "ok", []
    if not arguments.update:
        lines = (
            line for name in {**expected, **got} for line in _diff(name, expected.get(name), got.get(name))
        )
        return "FAILED", [concealed(line, _secrets(test, workspace)) for line in lines]
    if not workspace.holds(test.expected_folder):
        raise BrokenTest("`expected` leads outside the workspace")
    _warn_of_secrets(test, got, workspace)
    test.store(got)
    return "created" if created else "updated", [f"{name}: {counted(len(got[name]), 'row')}" for name in got]


def _secrets(test: FixtureTest, workspace: Workspace) -> Values:
    """The variables that the pipeline takes from this machine, and not from the test."""
    found = secrets_of(workspace.read(test.pipeline), workspace.environment)
    return tuple((name, value) for name, value in found if name not in test.manifest.environment)


def _warn_of_secrets(test: FixtureTest, files: dict[str, list[str]], workspace: Workspace) -> None:
    for name, value in values_used(workspace.read(test.pipeline).text, workspace.environment):
        stored = ((name, value),)
        holders = [
            file for file, lines in files.items() if any(concealed(one, stored) != one for one in lines)
        ]
        if holders and name not in test.manifest.environment:
            print(
                f"warning: the value of `${{{name}}}` is stored in {visible(listed(holders))}. If it is "
                f"a secret, set a stand-in under `[environment]` in `{MANIFEST}`, and update again",
                file=sys.stderr,
            )


def _results(test: FixtureTest, workspace: Workspace) -> dict[str, list[str]]:
    try:
        analysis = analyse(workspace.read(test.pipeline), workspace)
    except Unreadable as reason:
        raise BrokenTest(f"{shown_path(test.pipeline)} {reason}") from None
    if analysis.blocking_errors:
        pipeline.show(analysis.source, analysis.blocking_errors)
        raise BrokenTest("the pipeline has errors")
    if unknown := test.fixtures.keys() - analysis.by_name.keys():
        raise BrokenTest(
            f"`{MANIFEST}` has a fixture for `{min(unknown)}`, but the pipeline has no such source"
        )
    fixtures = analysis.settings.fixtures(test.pipeline) | test.fixtures
    trace = trace_pipeline(analysis, workspace, fixtures=fixtures)
    problems = [f"`{node.name}`: {node.problem}" for node in trace.nodes.values() if node.problem]
    if reason_to_stop := trace.problem or (trace.stop and trace.stop.message) or next(iter(problems), None):
        reason_to_stop = concealed(reason_to_stop, _secrets(test, workspace))
        raise BrokenTest(f"the pipeline does not run to its end: {reason_to_stop}")
    return expected_rows.results(trace)


def _diff(name: str, expected: list[str] | None, got: list[str] | None) -> Iterator[str]:
    if expected == got:
        return
    if expected is None or got is None:
        yield f"{name}: {'this run has no such output' if got is None else 'not among the expected files'}"
    else:
        yield f"{name}: expected (-) {counted(len(expected), 'row')}, got (+) {len(got):,}"
    old, new, lines = expected or [], got or [], []
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if tag != "equal":
            lines += [f"- row {number + 1}: {old[number]}" for number in range(old_start, old_end)]
            lines += [f"+ row {number + 1}: {new[number]}" for number in range(new_start, new_end)]
    yield from lines[:_MOST_DIFF_LINES]
    if len(lines) > _MOST_DIFF_LINES:
        yield f"… and {counted(len(lines) - _MOST_DIFF_LINES, 'more line')}"
