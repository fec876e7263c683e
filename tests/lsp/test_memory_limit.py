"""The limit as macOS and Windows have it, which the other tests of the preview never meet on Linux."""

import subprocess
import sys

import pytest

from clinker_lsp.preview.worker.messages import OUT_OF_MEMORY

START = """
import time
from clinker_lsp.preview.worker.memory_limit import peak_memory, watched
base = peak_memory()
"""


@pytest.mark.parametrize(
    ("script", "status"),
    [
        ("with watched(base + (50 << 20)): b'x' * (10 << 20)", 0),
        ("with watched(base + (50 << 20)): b'x' * (base + (60 << 20))", OUT_OF_MEMORY),
        ("with watched(base + (50 << 20)): b'x' * (base + (60 << 20)); time.sleep(600)", OUT_OF_MEMORY),
        # What came before, or comes after, is not this job's.
        ("b'x' * (base + (60 << 20))\nwith watched(base): pass", 0),
        ("with watched(base + (50 << 20)): pass\nb'x' * (base + (60 << 20))", 0),
    ],
)
def test_a_watched_job_ends_its_process_only_past_the_limit(script, status):
    assert subprocess.run([sys.executable, "-c", START + script], timeout=120).returncode == status
