"""The server beside yaml-language-server, over standard input and output."""

import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks import inputs
from benchmarks.table import Row, compared
from tests.lsp import client as test_client

Client: Any = test_client.Client

THEIRS = [
    str(Path(__file__).parents[1] / ".tools/benchmark/node_modules/.bin/yaml-language-server"),
    "--stdio",
]
NAME = "yaml-language-server"
_WITHOUT_LIBYAML = "import sys; sys.modules['yaml._yaml'] = None; import clinker_lsp.__main__"
OURS = {"": test_client.SERVER, ", without libyaml": [sys.executable, "-c", _WITHOUT_LIBYAML, "serve"]}
_WARM_UP, _ROUNDS = 5, 31
# The gap between two keystrokes of a quick typist.
_PAUSE_SECONDS = 0.08


class Editor:
    """Retypes a number inside one expression, and times what follows. `form` is what is typed with it."""

    def __init__(
        self, client: Any, text: str, before_number: str, name: str = "p.yaml", form: str = "{} * 0 + "
    ) -> None:
        self.client, self.uri, self._form = client, client.open(name, text), form
        head = text[: text.index(before_number) + len(before_number)]
        self.line, self.column = head.count("\n"), len(head.rsplit("\n", 1)[-1])
        self._typed = ""
        client.diagnostics(self.uri)

    def timed(
        self,
        wait: Callable[[], object],
        prepare: Callable[[], object] | None = None,
        pause: Callable[[], object] = lambda: time.sleep(_PAUSE_SECONDS),
    ) -> float:
        """The median time from an edit to the end of `wait`; with `prepare`, from the end of that."""
        times = []
        for number in range(_WARM_UP + _ROUNDS):
            pause()
            self.client.forget()
            start = time.perf_counter()
            end = (self.line, self.column + len(self._typed))
            self._typed = self._form.format(time.monotonic_ns() % 10**9 + number)
            self.client.change(self.uri, self._typed, (self.line, self.column), end)
            if prepare:
                prepare()
                start = time.perf_counter()
            wait()
            times.append(time.perf_counter() - start)
        return median(times[_WARM_UP:])

    def diagnostics(self) -> None:
        self.client.diagnostics(self.uri)

    def hints(self) -> None:
        if not any("kept" in label for label in self.client.hints(self.uri).values()):
            sys.exit("the preview gave no row counts")

    def request(self, method: str) -> float:
        """On the `input:` key of the edited node, right after an edit, and so while our preview runs."""

        def ask() -> None:
            if not self.client.ask(f"textDocument/{method}", self.uri, (self.line - 3, 6)):
                sys.exit(f"{method} gave nothing")

        return self.timed(ask, prepare=self.diagnostics)


def editing(folder: Path) -> Iterator[Row]:
    for count in (50, 500):
        yield from _to_diagnostics(folder, "an edit", count, f"let scaled = rent * {count // 2} + ")
    # The columns of every node below the first transform change.
    yield from _to_diagnostics(folder, "a column's new name", 500, "emit score1", form="_{}")


def _to_diagnostics(
    folder: Path, edit: str, transforms: int, before_number: str, **typed: str
) -> Iterator[Row]:
    text = inputs.with_transforms(transforms)
    with _theirs(folder, {}) as client:
        editor = Editor(client, text, before_number, **typed)
        theirs = editor.timed(editor.diagnostics)
    for variant, command in OURS.items():
        with Client(folder, command=command) as client:
            editor = Editor(client, text, before_number, **typed)
            what = f"{edit} to its diagnostics, {len(text.splitlines()):,} lines{variant}"
            yield compared(what, editor.timed(editor.diagnostics), NAME, theirs)


def previewing(folder: Path) -> Iterator[Row]:
    with _theirs(folder, {}) as client:
        editor = Editor(client, inputs.EXAMPLE, "idle_days > ")
        theirs = editor.timed(editor.diagnostics)
    for variant, command in OURS.items():
        with Client(folder, command=command) as client:
            editor = Editor(client, inputs.EXAMPLE, "idle_days > ")
            ours = editor.timed(editor.hints)
            yield compared(f"an edit to new row counts{variant}", ours, f"{NAME}'s diagnostics", theirs)


def asking(folder: Path) -> Iterator[Row]:
    text, edited = inputs.with_transforms(500), "let scaled = rent * 250 + "
    with _theirs(folder, {inputs.SCHEMA.as_uri(): "p.yaml"}) as client:
        editor = Editor(client, text, edited)
        theirs = {method: editor.request(method) for method in ("completion", "hover")}
    for variant, command in OURS.items():
        with Client(folder, command=command) as client:
            editor = Editor(client, text, edited)
            for method, seconds in theirs.items():
                what = f"{method} during a preview, {len(text.splitlines()):,} lines{variant}"
                yield compared(what, editor.request(method), f"{NAME}, our schema", seconds)


def _theirs(folder: Path, schemas: dict[str, str]) -> Any:
    """Every store of schemas is off, so it asks no one."""
    settings = {"schemaStore": {"enable": False}, "kubernetesCRDStore": {"enable": False}, "schemas": schemas}
    features = {"validate": True, "hover": True, "completion": True}
    return Client(folder, command=THEIRS, configuration={"yaml": settings | features})
