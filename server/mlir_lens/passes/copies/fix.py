"""One way to remove a copy."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from mlir_lens.ir.nodes import Operation
from mlir_lens.rewrite.rewriter import Rewriter


class Fix(NamedTuple):
    """`is_sure` says that the copy goes, as far as the ops around it tell.

    It stays right after other fixes, unless they change one of the ops that it `rests_on`. One that
    `cannot_backfire` adds no copy anywhere else.
    """

    title: str
    rewrite: Callable[[Rewriter], None]
    is_sure: bool = True
    rests_on: Sequence[Operation] = ()
    cannot_backfire: bool = False
