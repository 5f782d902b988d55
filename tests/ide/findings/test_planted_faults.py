import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT


@pytest.mark.needs_mlir
def test_planted_faults_are_flagged():
    script = [sys.executable, ROOT / "scripts/plant_faults.py", "--count", "3", "--show", "5"]
    done = subprocess.run([*script, Path(__file__).with_name("valid.mlir")], text=True, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert (
        next(line for line in done.stdout.splitlines() if line.startswith("all of these")).split()[3] == "39"
    )
