"""Markers for tests that need something from outside the project."""

import os
import shutil

import pytest

from mlir_lens.runtime import tune_interpreter
from support import SHARED

tune_interpreter()

REQUIREMENTS = {
    "needs_mlir": ("MLIR 22's tools", lambda: shutil.which("mlir-opt-22")),
    "needs_shared": ("the test data in ../shared", SHARED.is_dir),
    "needs_nvim": ("Neovim", lambda: shutil.which("nvim")),
    "needs_browser": (
        "chromium and code-server",
        lambda: shutil.which("chromium") and shutil.which("code-server"),
    ),
}


def require(what, present):
    """Skip where something is missing, except in CI, which has to install it."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def pytest_runtest_setup(item):
    for marker, (what, find) in REQUIREMENTS.items():
        if item.get_closest_marker(marker):
            require(what, find())


def pytest_collection_modifyitems(items):
    """VS Code's run is the longest, so it starts first and the other worker takes the rest meanwhile."""
    items.sort(key=lambda item: not item.get_closest_marker("needs_browser"))
