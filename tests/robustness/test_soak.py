"""A few seconds of `benchmarks/soak.py`."""

import subprocess
import sys
from pathlib import Path

import pytest

SOAK = Path(__file__).parents[2] / "benchmarks" / "soak.py"


@pytest.mark.skipif(sys.platform != "linux", reason="It finds its processes in /proc.")
def test_kills_and_a_failing_disk_lose_nothing_and_leave_nothing():
    command = [sys.executable, SOAK, "--seconds=2", "--servers=1"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    doors = (f"by a {door}" for door in ("hook", "server", "console", "laptop"))
    for seen in ("full_disk", "read_only", *doors, "by the rule", "on both machines", "\n0 violations"):
        assert seen in result.stdout
