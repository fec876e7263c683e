"""What stands in place of a source's file is named, by `check` and by `run`."""

import os

import pytest

from clinker_engine.diagnostics.code import SAMPLE_PIPELINE
from clinker_engine.diagnostics.examples import sink
from tests.support import command, write_files


@pytest.mark.parametrize(
    ("make", "cause", "status"),
    [
        (lambda path: os.mkfifo(path), "is a named pipe", 1),
        (lambda path: path.symlink_to(path.name), "leads back to itself", 1),
        (lambda path: path.symlink_to("later.csv"), "a file that does not exist", 0),
    ],
)
def test_the_cause_is_named(tmp_path, make, cause, status):
    write_files(tmp_path, {"p.yaml": f"{SAMPLE_PIPELINE}  {sink('orders')}\n"})
    make(tmp_path / "orders.csv")
    checked, ran = command("check", "--strict", tmp_path / "p.yaml"), command("run", tmp_path / "p.yaml")
    assert checked.status == status
    assert cause in checked.out + checked.err
    assert cause in ran.err
