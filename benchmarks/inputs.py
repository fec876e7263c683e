"""The pipelines and data that are measured."""

import random
import shutil
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"
EXAMPLE = (EXAMPLES / "backfill.yaml").read_text(encoding="utf-8")
SCHEMA = EXAMPLES.parent / "schemas/pipeline.schema.json"

_TRANSFORM = """\
  - type: transform
    name: step{number}
    input: {previous}
    config:
      cxl: |
        let scaled = rent * {number} + idle_days
        emit score{number} = if scaled > 100{number} then tenant.upper() else flat.lower()

"""


def project(folder: Path) -> Path:
    """A workspace with the example's data."""
    shutil.copytree(EXAMPLES / "data", folder / "data")
    (folder / ".git").mkdir()
    return folder


def with_transforms(count: int) -> str:
    """The example with a chain of transforms after its source, each with CXL of its own."""
    names = ["leases", *(f"step{number}" for number in range(1, count + 1))]
    chain = "".join(
        _TRANSFORM.format(number=number, previous=names[number - 1]) for number in range(1, count + 1)
    )
    text = EXAMPLE.replace("input: leases", f"input: {names[-1]}")
    return text.replace("  - type: reshape", chain + "  - type: reshape")


def write_leases(path: Path, rows: int) -> None:
    """Groups of one to five rows, shuffled."""
    chance = random.Random(1)
    flats: list[int] = []
    while len(flats) < rows:
        flats += [len(flats)] * chance.randint(1, 5)
    del flats[rows:]
    chance.shuffle(flats)
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write("flat,tenant,moved_in,idle_days,rent\n")
        for flat in flats:
            day = f"{chance.randint(2005, 2025)}-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}"
            tenant, idle_days, rent = (
                chance.randrange(10**6),
                chance.randint(0, 36),
                chance.randint(500, 2000),
            )
            file.write(f"F{flat},tenant {tenant},{day},{idle_days},{rent}\n")
