"""`check` on a workspace of many tenants, and an edit to the pipeline that they share."""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks import inputs
from benchmarks.commands import OURS, measured
from benchmarks.table import Row, compared
from clinker_engine.analysis.analyse import analyse
from clinker_engine.text.source import SourceText
from clinker_engine.workspace.files import Workspace

_OPS = "overrides:\n  - {{op: set, target: priced, field: config.cxl, value: emit net = qty * cents + {0}}}\n"


def tenants(folder: Path) -> Iterator[Row]:
    none, one, many = (write_workspace(folder / f"tenants{count}", count) for count in (0, 1, 1000))
    times = [[measured([OURS, "check"], root)[0] for root in (many, one)] for _ in range(3)]
    slow, quick = map(median, zip(*times, strict=True))
    yield compared("`check` on 1,000 tenants, 50 with ops", slow, "one tenant", quick)
    yield compared("an edit to their pipeline", _edit(many), "no tenants", _edit(none))


def write_workspace(root: Path, count: int) -> Path:
    """The example's workspace with `count` tenants. Each has its own values, and one in twenty an op."""
    shutil.copytree(inputs.EXAMPLES / "tenants", root, ignore=shutil.ignore_patterns("channel", "*.tests"))
    entries = "".join(f'"tenant.t{number}" = "channel/t{number}"\n' for number in range(count))
    before, after = (root / "clinker.toml").read_text().split("[catalog.channels]\n")
    rest = after[after.index("\n[") :]
    (root / "clinker.toml").write_text(f"{before}[catalog.channels]\n{entries}{rest}")
    for number in range(count):
        channel, plan = root / f"channel/t{number}", "retail" if number % 3 else "wholesale"
        channel.mkdir(parents=True)
        (channel / "channel.cfg.yaml").write_text(
            f"channel:\n  name: tenant.t{number}\n  targets: [billing.invoices]\nlabels: {{plan: {plan}}}\n"
            f"vars:\n  static:\n    currency: {{type: string, default: C{number}}}\n"
        )
        (channel / "invoices.yaml").write_text(
            f"channel:\n  target: billing.invoices\nconfig:\n  vat.exempt: {{value: kind{number}}}\n"
            + ("" if number % 20 else _OPS.format(number))
        )
    return root


def _edit(root: Path) -> float:
    """The seconds from a changed text to the pipeline's own diagnostics."""
    path, times = root / "pipeline/invoices.yaml", []
    for number in range(21):
        source = SourceText(path.read_text().replace("qty > 0", f"qty > {number}"), path)
        start = time.perf_counter()
        analyse(source, Workspace(root))
        times.append(time.perf_counter() - start)
    return median(times)
