"""`check` and `run`, each as a whole process."""

import filecmp
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import inputs
from benchmarks.process import BIN, OURS, mean_seconds
from benchmarks.table import Row, compared
from tests import shop

CHECK_JSONSCHEMA = (BIN / "check-jsonschema", "--schemafile", inputs.SCHEMA)


def checking(folder: Path) -> Iterator[Row]:
    (folder / "p.yaml").write_text(inputs.EXAMPLE)
    ours, imports, yamllint, jsonschema = mean_seconds(
        folder,
        21,
        [OURS, "check", "p.yaml"],
        [sys.executable, "-c", "import yaml, lark"],
        [BIN / "yamllint", "-d", "relaxed", "p.yaml"],
        [*CHECK_JSONSCHEMA, "p.yaml"],
    )
    yield compared("`check` on the example", ours, "`import yaml, lark`", imports)
    yield compared("the same", ours, "yamllint", yamllint)
    yield compared("the same", ours, "check-jsonschema", jsonschema)
    names = [f"p{number}.yaml" for number in range(500)]
    for number, name in enumerate(names):
        # No node is the same in two files, so that our caches cannot help.
        text = re.sub(r'\d+(?="\n)', str(number), inputs.EXAMPLE)
        for node in ("leases", "fill_gaps", "screen"):
            text = text.replace(f": {node}", f": {node}{number}")
        (folder / name).write_text(text)
    ours, jsonschema = mean_seconds(folder, 11, [OURS, "check", *names], [*CHECK_JSONSCHEMA, *names])
    yield compared("`check` on 500 pipelines", ours, "check-jsonschema", jsonschema)


def running(folder: Path) -> Iterator[Row]:
    (folder / "p.yaml").write_text(inputs.EXAMPLE)
    inputs.write_leases(folder / "data/leases.csv", 1_000_000)
    yield _against_tuned("`run` on 1,000,000 rows", folder, "p.yaml", "output", "tuned_backfill.py")
    pipeline = shop.write(folder / "shop")
    yield _against_tuned("`run` on the shop", pipeline.parent, pipeline.name, "out", "tuned_shop.py")


def _against_tuned(what: str, folder: Path, pipeline: str, output: str, script: str) -> Row:
    """The pipeline writes its files in `output`, and the script the same ones in `tuned`."""
    tuned = [sys.executable, str(Path(__file__).with_name(script))]
    ours, theirs = mean_seconds(folder, 11, [OURS, "run", pipeline], tuned)
    for name in {*os.listdir(folder / output), *os.listdir(folder / "tuned")}:
        if not filecmp.cmp(folder / output / name, folder / "tuned" / name, shallow=False):
            sys.exit(f"{name} differs from that of {script}")
    return compared(what, ours, "tuned Python, same bytes", theirs)


def growing(folder: Path) -> Iterator[Row]:
    """Each transform sets the same column, so that the rows do not grow too."""
    for count in (150, 1500):
        (folder / f"p{count}.yaml").write_text(re.sub(r"score\d+", "score", inputs.with_transforms(count)))
    for name in ("check", "run"):
        large, small = mean_seconds(folder, 3, [OURS, name, "p1500.yaml"], [OURS, name, "p150.yaml"])
        yield compared(f"`{name}` on a chain of 1,500 nodes", large, "150 nodes", small)
