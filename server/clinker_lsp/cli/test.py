"""`clinker-lsp test`: runs fixture tests, and creates or updates them."""

import argparse
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import quote

from clinker_engine.analysis.analyse import analyse
from clinker_engine.analysis.concealment import concealed, secrets_of
from clinker_engine.analysis.graph import Analysis
from clinker_engine.config.yaml.interpolation import Values, values_used
from clinker_engine.text.wording import counted, listed, visible
from clinker_engine.workspace import fixture_tests
from clinker_engine.workspace.files import Unreadable, Workspace
from clinker_engine.workspace.fixture_tests import INPUTS, MANIFEST, BrokenTest, FixtureTest
from clinker_engine.workspace.saving import saved_on_trial
from clinker_lsp.cli import pipeline, test_report
from clinker_lsp.cli.terminal import shown_path
from clinker_lsp.cli.test_report import Result, branch_lines
from clinker_lsp.cli.usage import (
    ExistingPaths,
    Flags,
    UsageError,
    add_allow_read,
    add_invocation,
    flags_of,
)
from clinker_lsp.crashes import CRASHED, crash_report
from clinker_lsp.preview.testing.comparing import differences
from clinker_lsp.preview.testing.coverage import coverage_of, not_taken
from clinker_lsp.preview.testing.expected_rows import Output
from clinker_lsp.preview.testing.extracting import Extracted, extract
from clinker_lsp.preview.testing.running import Ran, run_test

_DEFAULT_NAME, _EXTRACTED_NAME = "default", "extracted"


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "paths",
        nargs="*",
        action=ExistingPaths,
        metavar="PATH",
        help="pipelines, tests or folders (default: .)",
    )
    add(
        "--update",
        action="store_true",
        help="store today's rows as the expected ones; creates a pipeline's first test",
    )
    add("--name", help="only the test of this name; with --update, create it if need be")
    add(
        "--extract",
        action="store_true",
        help="with --update, make a test whose small inputs are cut from the real files",
    )
    add("--coverage", action="store_true", help="also name the rules and branches that no test takes")
    add("--fail-under", type=_percent, metavar="PERCENT", help="fail if the tests take fewer branches")
    add("--format", choices=("text", "json"), default="text", help="how to print the results")
    pipeline.add_fixture(parser)
    add_allow_read(parser)
    add_invocation(parser)


def _percent(text: str) -> float:
    if not (text.replace(".", "", 1).isdecimal() and float(text) <= 100):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 100")
    return float(text)


def main(arguments: argparse.Namespace) -> int:
    if arguments.name is not None and (
        Path(arguments.name).name != arguments.name or arguments.name[:1] in "."
    ):
        raise UsageError("--name takes a plain name, which becomes a folder")
    if arguments.extract and not (
        arguments.update and arguments.paths and all(map(_is_pipeline, arguments.paths))
    ):
        raise UsageError("--extract makes a test of a pipeline: `test --update --extract PIPELINE`")
    tests = dict(pair for path in arguments.paths or [Path.cwd()] for pair in _tests_at(path, arguments))
    if arguments.fixture and not (arguments.extract or any(tests.values())):
        raise UsageError(
            f"--fixture is for a new test (--update --name NAME); an old one has it in `{MANIFEST}`"
        )
    results, crashed = list[Result](), False
    for folder, created in tests.items():
        try:
            results.append(_run(folder, created, arguments))
        except (BrokenTest, Unreadable, OSError) as reason:
            results.append(Result(folder, "FAILED", [str(reason)]))
        except Exception as error:
            results.append(Result(folder, "FAILED", [crash_report(error)]))
            crashed = True
        if arguments.format == "text":
            test_report.print_result(results[-1])
    traces = [result.trace for result in results if result.trace]
    coverage, least = coverage_of(traces), arguments.fail_under
    report = test_report.print_json if arguments.format == "json" else test_report.print_totals
    report(results, coverage if arguments.coverage or least is not None else None)
    if too_few := least and (test_report.percent_of(coverage) if traces else 0) < least:
        print(f"error: the tests take fewer than {least:g}% of the branches", file=sys.stderr)
    return CRASHED if crashed else int(too_few or any(result.verdict == "FAILED" for result in results))


def _is_pipeline(path: Path) -> bool:
    return path.is_file() and path.name != MANIFEST


def _tests_at(path: Path, arguments: argparse.Namespace) -> list[tuple[Path, FixtureTest | None]]:
    """The folder of each test at `path`, with the test itself if it is new and not yet stored."""
    is_pipeline = _is_pipeline(path)
    below = fixture_tests.folder_for(path) if is_pipeline else path if path.is_dir() else path.parent
    flags = flags_of(arguments)
    asked, name = flags.invocation, arguments.name
    tenant = quote("+".join(filter(None, (asked.channel, *asked.groups))), safe="+")
    if arguments.extract and not name:
        name = "-".join(filter(None, (tenant, _EXTRACTED_NAME)))
    folders = [folder for folder in fixture_tests.folders_below(below) if name in (None, folder.name)]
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
    folder = below / (name or tenant or _DEFAULT_NAME)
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


def _run(folder: Path, created: FixtureTest | None, arguments: argparse.Namespace) -> Result:
    flags = flags_of(arguments)
    test = created or fixture_tests.load(folder, flags.workspace(folder.parent))
    tenant = flags.invocation._replace(channel=test.manifest.channel or None, groups=test.manifest.groups)
    workspace = flags.replace(invocation=tenant).workspace(
        folder.parent, {**os.environ, **test.manifest.environment}
    )
    analysis = _analysis(test, workspace)
    secrets = _secrets(test, workspace)
    try:
        if arguments.extract:
            return _extract(
                test, analysis, pipeline.chosen_fixtures(arguments, analysis), is_new=bool(created)
            )
        ran = run_test(test, analysis)
    except BrokenTest as reason:
        raise BrokenTest(concealed(str(reason), secrets)) from None
    result = _compared(test, test.expected(workspace), ran, secrets)
    if created or (arguments.update and result.verdict == "FAILED"):
        return Result(folder, "created" if created else "updated", _store(test, ran, workspace), ran.trace)
    return result


def _analysis(test: FixtureTest, workspace: Workspace) -> Analysis:
    try:
        analysis = analyse(workspace.read(test.pipeline), workspace)
    except Unreadable as reason:
        raise BrokenTest(f"{shown_path(test.pipeline)} {reason}") from None
    if analysis.blocking_errors:
        pipeline.show(analysis.source, analysis.blocking_errors)
        raise BrokenTest("the pipeline has errors")
    if not analysis.pipeline:
        raise BrokenTest(f"{shown_path(test.pipeline)} is not a pipeline")
    return analysis


def _compared(test: FixtureTest, expected: Mapping[str, list[str]], ran: Ran, secrets: Values) -> Result:
    def safe(lines: list[str]) -> list[str]:
        return [concealed(line, secrets) for line in lines]

    details, files = [], {}
    for name in {**expected, **ran.outputs}:
        old, new = expected.get(name, []), ran.outputs.get(name, Output([]))
        lines = differences(old, new)
        if lines and secrets:
            # A long cell is shortened for display, and a secret in it could then not be recognised.
            lines = differences(safe(old), new._replace(lines=safe(new.lines))) or lines[:1]
        if name not in expected or name not in ran.outputs:
            lines[:1] = [
                "this run has no such output" if name in expected else "not among the expected files"
            ]
        if lines:
            details += safe([f"{name}: {lines[0]}", *lines[1:]])
            files[name] = safe(old), safe(new.lines)
    return Result(test.folder, "FAILED" if details else "ok", details, ran.trace, files)


def _store(test: FixtureTest, ran: Ran, workspace: Workspace, *, new_manifest: bool = False) -> list[str]:
    """Gives a line for each file."""
    if not workspace.holds(test.expected_folder):
        raise BrokenTest("`expected` leads outside the workspace")
    files = {name: output.lines for name, output in ran.outputs.items()}
    _warn_of_secrets(test, files, workspace)
    test.store(files, ran.clock, new_manifest=new_manifest)
    return [f"{name}: {counted(len(lines), 'row')}" for name, lines in files.items()]


def _extract(old: FixtureTest, analysis: Analysis, chosen: Mapping[str, Path], *, is_new: bool) -> Result:
    folder, workspace = old.folder / INPUTS, analysis.workspace
    if not (is_new or old.has_own_inputs):
        raise BrokenTest("this test was not extracted, and would lose its inputs; choose another --name")
    if not workspace.holds(folder):
        raise BrokenTest(f"`{INPUTS}` leads outside the workspace")
    extracted = extract(analysis, {**analysis.settings.fixtures(old.pipeline), **chosen})
    test = old.with_inputs({source: input.file_name for source, input in extracted.inputs.items()})
    files: dict[Path, bytes | None] = {} if is_new else dict.fromkeys(old.fixtures.values())
    files |= {folder / name: content for name, content in extracted.inputs.values()}
    with saved_on_trial(files):
        ran = run_test(test, _analysis(test, workspace.copy()))
        stored = _store(test, ran, workspace, new_manifest=test.fixtures != old.fixtures)
    details = [*_input_lines(extracted, ran), *stored, *_left_out(extracted, ran)]
    details.append("These files hold real data. Look at them before you commit them.")
    return Result(test.folder, "created" if is_new else "updated", details, ran.trace)


def _input_lines(extracted: Extracted, ran: Ran) -> Iterator[str]:
    for source, input in extracted.inputs.items():
        node = ran.trace.nodes.get(source)
        yield f"{INPUTS}/{input.file_name}" + (f": {counted(node.rows_in, 'row')}" if node else "")


def _left_out(extracted: Extracted, ran: Ran) -> Iterator[str]:
    own, real = coverage_of([ran.trace]), extracted.real
    yield from branch_lines(not_taken(real), "no real row takes {}")
    lost = [branch for branch in not_taken(own) if real.get(branch)]
    yield from branch_lines(lost, "no small set of rows was found that takes {}")
    hidden = [branch for branch in own if own[branch] and branch in extracted.hidden]
    yield from branch_lines(hidden, "{} is taken, but no sink was seen to show its effect")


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
