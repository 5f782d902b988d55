"""Both ways to install work in a clean environment, away from the checkout."""

import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from support import ROOT

PACKAGE = ROOT / "server" / "mlir_lens"
CHECKOUT_COMMAND = Path(sys.executable).with_name("mlir-lens")
PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, text=True, capture_output=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def data_files(package):
    """The grammars and op tables: whatever a build could leave out because it is not a module."""
    files = (file for file in package.rglob("*") if file.is_file() and not file.name.startswith("."))
    return {file.relative_to(package) for file in files if file.suffix not in (".py", ".pyc")}


def check(requirement, directory):
    """Install `requirement`, explain an example with it, and return the installed package."""
    environment = directory / "environment"
    venv.create(environment, symlinks=True)
    run(*PIP, "--python", environment / "bin/python", "install", "--no-compile", requirement, cwd=directory)
    shutil.copy(ROOT / "examples/tour.mlir", directory)
    explanation = run(environment / "bin/mlir-lens", "explain", "tour.mlir", cwd=directory)
    assert explanation.strip()
    assert explanation == run(CHECKOUT_COMMAND, "explain", "tour.mlir", cwd=directory)
    return next(environment.glob("lib/*/site-packages/mlir_lens"))


def test_wheel(tmp_path):
    run(*PIP, "wheel", "--no-deps", ROOT, cwd=tmp_path)
    [wheel] = tmp_path.glob("mlir_lens-*-py3-none-any.whl")
    assert data_files(check(wheel, tmp_path)) == data_files(PACKAGE)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git clone")
def test_git_url(tmp_path):
    check(f"git+{ROOT.as_uri()}", tmp_path)
