"""Print the table of `docs/performance.md`. Name some of the measurements to take only those."""

import sys
import tempfile
from compileall import compile_dir
from pathlib import Path

from benchmarks import (
    commands,
    diff,
    edi,
    editor,
    extracting,
    finding,
    indexing,
    inputs,
    real_data,
    spilling,
    table,
    tenants,
)

MEASUREMENTS = {
    measure.__name__: measure
    for measure in (
        editor.editing,
        editor.previewing,
        editor.asking,
        commands.checking,
        tenants.tenants,
        indexing.indexing,
        indexing.idling,
        commands.running,
        spilling.spilling,
        commands.growing,
        edi.interchange,
        real_data.passing,
        real_data.sampling,
        real_data.tenfold,
        diff.diffing,
        finding.finding,
        extracting.extracting,
    )
}

if not set(sys.argv[1:]) <= MEASUREMENTS.keys():
    sys.exit(f"choose among {', '.join(MEASUREMENTS)}")
# An install compiles its modules. A checkout under PYTHONDONTWRITEBYTECODE would do so in every command.
for package in ("engine", "server"):
    compile_dir(Path(__file__).parents[1] / package, quiet=1)
print(table.HEADER)
for name in sys.argv[1:] or MEASUREMENTS:
    with tempfile.TemporaryDirectory() as folder:
        for row in MEASUREMENTS[name](inputs.project(Path(folder))):
            print(row, flush=True)
