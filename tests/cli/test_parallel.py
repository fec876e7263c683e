"""Many files are checked on several cores, with the same results as on one."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support import EXAMPLES, ROOT, write_files

EXAMPLE = (EXAMPLES / "backfill.yaml").read_text()
MISTAKES = [
    ("", ""),
    ("idle_days > 30", "idle_dyas > 30"),
    ("input: screen", "input: scren"),
    ("  rules:", "  rule:"),
]
# A process of its own has no threads, and so may fork.
SET_UP = """
import sys
from clinker_lsp.cli import parallel
from clinker_lsp.cli.main import start
parallel._cores = lambda: {cores}
parallel._ITEMS_PER_SPAWN = 16
if {spawn}:
    parallel._can_fork = lambda: False
"""
both_ways = pytest.mark.parametrize("spawn", [False, True], ids=["fork", "spawn"])


def python(script, *words, cores=3, spawn=False):
    return [sys.executable, "-c", SET_UP.format(cores=cores, spawn=spawn) + script, *map(str, words)]


def check(*words, **how):
    done = subprocess.run(python("sys.exit(start())", "check", *words, **how), capture_output=True, text=True)
    return done.returncode, done.stdout, done.stderr


@pytest.fixture
def many(project):
    texts = {f"p{n:03}.yaml": EXAMPLE.replace(*MISTAKES[n % 4], 1 if n % 4 else 0) for n in range(100)}
    write_files(project, texts | {"rules/m.cxl": "fn f(x) = x +\n"})
    shutil.copytree(EXAMPLES / "tenants", project / "tenants")
    (project / "tenants/channel/cedar/invoices.yaml").write_text(
        "channel: {target: billing.invoices}\noverrides:\n  - {op: remove, target: nowhere}\n"
    )
    return project


@both_ways
@pytest.mark.parametrize(
    "words",
    [["--advice", "--format", "sarif"], ["--only-pipelines", "data/leases.csv"]],
    ids=["search", "hook"],
)
def test_the_output_is_that_of_one_core(many, words, spawn):
    alone = check(*words, cores=1)
    assert alone[0] == 1
    assert "p099.yaml" in alone[1]
    assert check(*words, spawn=spawn) == alone


def test_fixes_are_made_in_order_by_one_process(many):
    write_files(many, {f"p{n:03}.yaml": EXAMPLE.replace("      name: leases\n", "") for n in range(100)})
    _, _, err = check("--fix")
    fixed = [line.partition(":")[0] for line in err.splitlines() if ": fixed " in line]
    assert fixed == [f"p{n:03}.yaml" for n in range(100)]
    assert (many / "p050.yaml").read_text().count("name: leases") == 2


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def meet(item):
    """Doubles a number. The first process waits until a worker has met its fate."""
    number, first, folder, fate = item
    if os.getpid() == first:
        wait_for(lambda: number == 0 or (any(folder.iterdir()) and fate != "waits"))
    else:
        (folder / str(os.getpid())).touch()
        if fate == "dies":
            os._exit(1)
        if fate == "raises":
            raise ValueError
        if fate == "waits":
            wait_for(lambda: os.getppid() != first)
    return number * 2, os.getpid() == first


MEET = f"""
import os, pathlib, signal
# Tests that a shell runs in the background inherit an ignored Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.path.insert(0, {str(ROOT)!r})
from tests.cli.test_parallel import meet
folder = pathlib.Path(sys.argv[1])
try:
    found = parallel.mapped(meet, [(n, os.getpid(), folder, sys.argv[2]) for n in range(64)])
except KeyboardInterrupt:
    sys.exit(130)
print([double for double, _ in found] == list(range(0, 128, 2)), all(is_first for _, is_first in found))
"""


@both_ways
@pytest.mark.parametrize("fate", ["works", "dies", "raises"])
def test_what_a_worker_does_not_deliver_is_done_again(tmp_path, fate, spawn):
    done = subprocess.run(python(MEET, tmp_path, fate, spawn=spawn), capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (f"True {fate != 'works'}\n", "")


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


@both_ways
@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, -signal.SIGTERM)])
def test_no_worker_outlives_the_command(tmp_path, sent, status, spawn):
    words = python(MEET, tmp_path, "waits", spawn=spawn)
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        wait_for(lambda: len(list(tmp_path.iterdir())) == 2)
        process.send_signal(sent)
        assert process.communicate() == (b"", b"")
    assert process.returncode == status
    wait_for(lambda: all(has_ended(worker.name) for worker in tmp_path.iterdir()))


@both_ways
def test_an_error_is_raised_as_by_map(spawn):
    script = 'parallel.mapped(int, [*"1" * 200, "first", *"2" * 50, "second"])'
    done = subprocess.run(python(script, spawn=spawn), capture_output=True, text=True)
    assert done.stderr.count("Traceback") == 1
    assert done.stderr.endswith("ValueError: invalid literal for int() with base 10: 'first'\n")
