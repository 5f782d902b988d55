"""Headless Neovim, set up with the very snippet of docs/editors.md."""

import json
import os
import re
import subprocess
import sysconfig
from pathlib import Path

import pytest

from support import ROOT

SESSION = Path(__file__).with_name("session.lua")


@pytest.mark.needs_nvim
def test_the_documented_set_up(tmp_path):
    (snippet,) = re.findall(r"```lua\n(.*?)```", (ROOT / "docs/editors.md").read_text("utf-8"), re.DOTALL)
    (tmp_path / "init.lua").write_text(snippet)
    # Neovim counts columns in bytes.
    tour = (ROOT / "examples/tour.mlir").read_text().replace("return %ab", 't.note "é😀" %ba\n  return %ab')
    (tmp_path / "tour.mlir").write_text(tour, "utf-8")
    homes = {f"XDG_{kind}_HOME": str(tmp_path / kind) for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(
        ["nvim", "--headless", "-u", "init.lua", "-l", SESSION],
        cwd=tmp_path,
        env=os.environ | homes | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert (seen["hint"], seen["diagnostic"]) == ("copy 16 KiB ⚠", "buffer-copy")
    assert "memref<64x64xf32>" in seen["hover"] and "copied, 16 KiB" in seen["hover"]
    assert "memref.copy %empty, %ab" in seen["bufferized"]
    assert seen["fixed"].count("linalg.fill") == tour.count("linalg.fill") + 1
    assert seen["renamed"] == seen["fixed"].replace("%ba", "%second")
