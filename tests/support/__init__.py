"""What the tests of every area share."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
# Property tests try many more cases.
LONG = bool(os.environ.get("MLIR_LENS_LONG"))


def mlir_opt(text, *flags):
    """Run MLIR 22's mlir-opt on `text`."""
    command = ["mlir-opt-22", "--allow-unregistered-dialect", *flags]
    return subprocess.run(command, input=text, text=True, capture_output=True, timeout=120)
