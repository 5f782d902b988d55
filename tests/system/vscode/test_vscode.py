"""Builds the .vsix and runs the scenarios of vscode-extension/e2e in a real VS Code."""

import subprocess
import zipfile

import pytest

from support import ROOT


def run(*command):
    done = subprocess.run(
        command, cwd=ROOT, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=1200
    )
    assert done.returncode == 0, done.stdout


# One test, so that parallel workers do not build the same .vsix at once.
@pytest.mark.needs_browser
def test_the_packaged_extension():
    run("make", "vsix")
    vsix = ROOT / "mlir-lens.vsix"
    assert vsix.stat().st_size < 10_000_000
    with zipfile.ZipFile(vsix) as archive:
        assert [name for name in archive.namelist() if name.endswith((".so", ".pyd", ".pyc"))] == []
        notices = archive.read("extension/dist/ThirdPartyNotices.txt").decode()
    bundled = ("vscode-languageclient", "vscode-jsonrpc", "semver", "minimatch", "pygls", "lark", "attrs")
    assert [name for name in bundled if f"=\n{name} " not in notices] == []
    run("npm", "--prefix", "vscode-extension", "run", "e2e")
