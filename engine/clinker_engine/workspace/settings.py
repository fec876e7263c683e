"""`clinker-lsp.toml`. The classes declare each setting once, for reading it and for its JSON Schema."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from types import MappingProxyType, UnionType
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar, get_args, get_origin

from clinker_engine.diagnostics import codes
from clinker_engine.diagnostics.codes.files import INVALID_SETTING
from clinker_engine.diagnostics.diagnostic import Diagnostic, Elsewhere, Related
from clinker_engine.record import Record
from clinker_engine.text.source import SourceText, Span
from clinker_engine.text.wording import listed, nearest
from clinker_engine.workspace.files import SETTINGS_FILE, Unreadable, Workspace
from clinker_engine.workspace.invocation import Invocation
from clinker_engine.workspace.paths import absolute, folders_above, is_same_file

if TYPE_CHECKING:
    from pathspec import PathSpec

SettingsTable = TypeVar("SettingsTable", bound=Record)

# The system takes no larger limit of time or memory.
_LIMITS, _MOST = ("seconds", "megabytes"), 100_000_000


class HintSettings(Record):
    rows: Annotated[bool, "Show the rows in and out on each node's `name:` line."] = True
    rules: Annotated[bool, "Show how often each rule, route condition and `filter` fired."] = True
    values: Annotated[bool, "Show the first values after each `emit`."] = True


class PreviewSettings(Record):
    sample: Annotated[int, "The most rows of a source that a sample starts from."] = 1000
    exact: Annotated[bool, "When typing pauses, read the whole files for exact counts and findings."] = True
    seconds: Annotated[
        int, "Stop a preview that takes longer than this; for whole files, ten times this."
    ] = 10
    megabytes: Annotated[int, "Stop a preview that needs more memory than this."] = 1024
    fixtures: Annotated[
        Mapping[str, str | Mapping[str, str]],
        "The file that a source reads in a preview, by the source's name. "
        "A table named after a pipeline's path applies to that pipeline alone.",
    ] = MappingProxyType({})
    hints: Annotated[HintSettings, "Which inlay hints editors show."] = HintSettings()


class ClinkerSettings(Record):
    run_from: Annotated[str, "The folder that Clinker is started in, relative to this file."] = ""
    base_dir: Annotated[str, "Clinker's `--base-dir`, relative to this file."] = ""
    rules_path: Annotated[str, "Clinker's `--rules-path`, relative to its workspace."] = ""


class SettingsFile(Record):
    version: Annotated[Literal[1], "The version of this file's format."] = 1
    dialect: Annotated[
        Literal["any", "sink", "output"], "How the terminal node must be spelt: `any` takes either."
    ] = "any"
    ignore: Annotated[tuple[str, ...], "Codes that are never reported."] = ()
    exclude: Annotated[
        tuple[str, ...], "Files and folders to leave alone, as glob patterns relative to this file."
    ] = ()
    preview: Annotated[PreviewSettings, "The live preview."] = PreviewSettings()
    clinker: Annotated[ClinkerSettings, "How Clinker is started."] = ClinkerSettings()


class Settings(Record):
    """The options that apply to a file. Their paths are relative to `folder`."""

    options: SettingsFile = SettingsFile()
    folder: Path | None = None
    # They point at the start of the file that the settings apply to, and from there into the settings.
    diagnostics: tuple[Diagnostic[Span], ...] = ()

    def excludes(self, path: Path) -> bool:
        """Whether an `exclude` pattern matches the file, or a folder that holds it."""
        if not (self.options.exclude and self.folder and path.is_relative_to(self.folder)):
            return False
        relative = path.relative_to(self.folder)
        names = [one.as_posix() for one in (relative, *relative.parents[:-1])]
        return any(map(_exclusions(self.options.exclude).match_file, names))

    def invocation(self, flags: Invocation) -> Invocation:
        """`flags`, with the settings for those that are not given."""
        written = self.options.clinker
        if not (written.run_from or written.base_dir or written.rules_path):
            return flags
        run_from, base_dir = (
            absolute(text, self.folder or "") if text else None
            for text in (written.run_from, written.base_dir)
        )
        return flags._replace(
            run_from=flags.run_from or run_from,
            base_dir=flags.base_dir or base_dir,
            rules_path=flags.rules_path or written.rules_path or None,
        )

    def fixtures(self, pipeline: Path | None) -> dict[str, Path]:
        shared: dict[str, str] = {}
        own: Mapping[str, str] = {}
        for key, value in self.options.preview.fixtures.items():
            if isinstance(value, str):
                shared[key] = value
            elif pipeline and is_same_file(absolute(key, self.folder or ""), pipeline):
                own = value
        return {name: absolute(file, self.folder or "") for name, file in {**shared, **own}.items()}


DEFAULTS = Settings()


def settings_for(path: Path | None, workspace: Workspace) -> Settings:
    """The nearest settings above `path`: the same object for as long as they are unchanged."""
    for folder in folders_above(path) if path else ():
        if workspace.is_file(file := absolute(SETTINGS_FILE, folder)):
            try:
                return _parse(workspace.read(file))
            except Unreadable as reason:
                problem = Diagnostic(INVALID_SETTING, Span(0, 0), f"`{SETTINGS_FILE}` {reason}")
                return Settings(diagnostics=(problem,))
        if not workspace.holds(folder):
            break
    return DEFAULTS


@lru_cache(maxsize=64)
def _exclusions(patterns: tuple[str, ...]) -> "PathSpec[Any]":
    from pathspec import PathSpec

    spec = PathSpec.from_lines("gitignore", [])
    for pattern in patterns:
        # A malformed pattern, such as `[z-a]`, matches nothing.
        with suppress(ValueError, re.error):
            spec += PathSpec.from_lines("gitignore", _gitignore_lines(pattern))
    return spec


def _gitignore_lines(pattern: str) -> list[str]:
    """An `exclude` pattern in the syntax of `.gitignore`, which gives more characters a meaning."""
    anchor = "/" if "/" in pattern.rstrip("/") else "**/"
    body = re.sub(r"(/\*\*)+$", "", pattern.removeprefix("./").strip("/"))
    # A class stays as it is. A lone `[`, a backslash and a space are plain characters.
    body = re.sub(r"(\[!?+[^/][^\]/]*\])|[\[\\ ]", lambda found: found[1] or "\\" + found[0], body)
    # Only `!` negates a class, so a leading `^` moves to its end.
    body = re.sub(r"(?<!\\)\[\^([^\]]*)\]", lambda found: f"[{found[1]}^]" if found[1] else "^", body)
    return [anchor + body] if body else []


@lru_cache(maxsize=64)
def _parse(source: SourceText) -> Settings:
    import tomllib

    problems: dict[str, str] = {}  # each message, and the word to point at
    try:
        options = decode_table(SettingsFile, tomllib.loads(source.text), problems)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        options, problems = SettingsFile(), {f"this is not valid TOML: {error}": ""}
    for name in options.ignore:
        if name not in codes.by_name():
            problems[f"there is no code `{name}`{_suggestion(name, codes.by_name())}"] = name
    diagnostics = []
    for message, word in problems.items():
        found = re.search(rf"(?m)^[^#\n]*?(?<![\w-])({re.escape(word)})(?![\w-])", source.text)
        here = Related[Span](Elsewhere(source, Span(*found.span(1)) if found else Span(0, 0)), "set here")
        diagnostics.append(
            Diagnostic(INVALID_SETTING, Span(0, 0), f"in `{SETTINGS_FILE}`, {message}", related=(here,))
        )
    return Settings(options, source.path.parent if source.path else None, tuple(diagnostics))


def decode_table(
    table: type[SettingsTable], values: dict[str, Any], problems: dict[str, str]
) -> SettingsTable:
    """A TOML table as a `table`. A bad key is left out, and `problems` gets its message and its name."""
    kinds = {name: get_args(annotated)[0] for name, annotated in table.__annotations__.items()}
    decoded: dict[str, Any] = {}
    for key, value in values.items():
        if key not in kinds:
            problems[f"there is no setting `{key}`{_suggestion(key, kinds)}"] = key
        elif not _fits(value, kinds[key]):
            problems[f"`{key}` must be {_describe(kinds[key])}"] = key
        elif key in _LIMITS and value > _MOST:
            problems[f"`{key}` must be at most {_MOST:,}"] = key
        elif _is_table(kinds[key]):
            decoded[key] = decode_table(kinds[key], value, problems)
        else:
            decoded[key] = tuple(value) if isinstance(value, list) else value
    return table(**decoded)


def _suggestion(name: str, known: Mapping[str, object]) -> str:
    near = nearest(name, known)
    return f"; did you mean `{near}`?" if near else ""


def _is_table(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, Record)


def _fits(value: Any, kind: Any) -> bool:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal:
        return value in arguments
    if origin is UnionType:
        return any(_fits(value, one) for one in arguments)
    if origin is tuple:
        return isinstance(value, list) and all(_fits(item, arguments[0]) for item in value)
    if origin is Mapping:
        return isinstance(value, dict) and all(_fits(item, arguments[1]) for item in value.values())
    if kind is int:
        return type(value) is int and value > 0
    return isinstance(value, dict if _is_table(kind) else kind)


def _describe(kind: Any) -> str:
    if get_origin(kind) is Literal:
        return listed(map(str, get_args(kind)), "or")
    words = {
        str: "a string",
        bool: "true or false",
        int: "a whole number above 0",
        tuple: "a list of strings",
    }
    return words.get(get_origin(kind) or kind, "a table")
