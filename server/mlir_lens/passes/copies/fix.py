"""One way to remove a copy."""

from collections.abc import Callable
from typing import NamedTuple

from mlir_lens.rewrite.rewriter import Rewriter


class Fix(NamedTuple):
    """`is_sure` says that the copy goes, as far as the ops around it tell.

    A fix that `is_independent` stays right whatever other such fixes are made first.
    """

    title: str
    rewrite: Callable[[Rewriter], None]
    is_sure: bool = True
    is_independent: bool = False
