"""Which of the user's programs a word of a RUN line stands for. A test never names a program of its own."""

import os
import shutil
from pathlib import Path

from mlir_lens.programs import ProgramError, find_program
from mlir_lens.syntax.filecheck import is_filecheck
from mlir_lens.syntax.lit_script import Command
from mlir_lens.workspace.run_lines import is_optimizer
from mlir_lens.workspace.settings import Settings

_FILECHECKS = ("FileCheck", *[f"FileCheck-{release}" for release in range(30, 14, -1)])


class NeedsLit(ProgramError):
    def __init__(self, what: str) -> None:
        super().__init__(f"This test needs lit, for {what}. Name yours in the setting mlirLens.tools.lit.")


def program_for(command: Command, settings: Settings) -> str:
    """FileCheck, the user's tool, or one of its family in the same folder, as `iree-compile` is."""
    if not settings.mlir_opt:
        raise ProgramError(
            "Name your mlir-opt or the like in the setting mlirLens.tools.mlirOpt, or your lit in "
            "mlirLens.tools.lit."
        )
    tool = Path(os.path.realpath(shutil.which(find_program(settings.mlir_opt)) or settings.mlir_opt))
    if is_filecheck(command):
        return settings.filecheck or _filecheck(tool.parent)
    is_bare = command.words[0] == command.tool
    is_family = "-" in command.tool and command.tool.partition("-")[0] == tool.name.partition("-")[0]
    if is_bare and is_family and (sibling := shutil.which(command.tool, path=tool.parent)):
        return sibling
    if is_bare and is_optimizer(command) and "%" not in command.tool:
        return settings.mlir_opt
    raise NeedsLit(command.words[0])


def _filecheck(folder: Path) -> str:
    found = shutil.which("FileCheck", path=folder) or next(filter(None, map(shutil.which, _FILECHECKS)), None)
    if found is None:
        raise ProgramError("FileCheck was not found. Name it in the setting mlirLens.tools.fileCheck.")
    return os.path.abspath(found)
