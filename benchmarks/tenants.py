"""`check` on a workspace of many tenants, and an edit to the pipeline that they share."""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks import inputs
from benchmarks.editor import Client, Editor
from benchmarks.process import OURS, in_turns, measured
from benchmarks.table import Row, compared, duration

_PIPELINE, _GROUP = "pipeline/invoices.yaml", "group/wholesale.group.yaml"
# Long enough for the check of the tenants to start, so that each keystroke interrupts one.
_PAUSE_SECONDS = 0.3
_OPS = "overrides:\n  - {{op: set, target: priced, field: config.cxl, value: emit net = qty * cents + {0}}}\n"


def tenants(folder: Path) -> Iterator[Row]:
    none, one, many = (write_workspace(folder / f"tenants{count}", count) for count in (0, 1, 1000))
    slow, quick = in_turns(3, lambda: measured([OURS, "check"], many), lambda: measured([OURS, "check"], one))
    yield compared("`check` on 1,000 tenants, 50 with ops", slow.seconds, "one tenant", quick.seconds)
    alone = _edits(none)
    yield compared("an edit to their pipeline, to its own diagnostics", _edits(many), "no tenants", alone)
    yield compared("the same, with a group of 334 open", _edits(many, _GROUP), "no tenants", alone)
    yield Row("an edit that breaks them, to its report", duration(_breaking(many)))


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


def _edits(root: Path, *also_open: str) -> float:
    """The seconds from a keystroke to the pipeline's own diagnostics, while its tenants are being checked."""
    with Client(root) as client:
        for name in also_open:
            client.diagnostics(client.open(name))
        editor = Editor(client, (root / _PIPELINE).read_text(), "qty > ", _PIPELINE)
        return editor.timed(editor.diagnostics, pause=lambda: time.sleep(_PAUSE_SECONDS))


def _breaking(root: Path) -> float:
    """The seconds from an edit that breaks tenants to the diagnostic that names them."""
    text, times = (root / _PIPELINE).read_text(), []
    with Client(root) as client:
        uri = client.open(_PIPELINE)
        for number in range(3):
            start = time.perf_counter()
            client.change(uri, text.replace("priced", f"priced{number}"))
            client.diagnostics(uri, lambda found: any("for the tenant" in one["message"] for one in found))
            times.append(time.perf_counter() - start)
    return median(times)
