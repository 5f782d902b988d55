"""One way to remove a copy."""

from collections.abc import Callable
from typing import NamedTuple

from mlir_lens.text.edits import TextEdit


class Fix(NamedTuple):
    """`is_sure` says that the copy goes, as far as the ops around it tell."""

    title: str
    edits: Callable[[], list[TextEdit]]
    is_sure: bool = True
