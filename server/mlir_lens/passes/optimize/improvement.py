"""One such rewrite, ready to be made."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from mlir_lens.analysis.costs import Size
from mlir_lens.ir.nodes import Operation
from mlir_lens.rewrite.rewriter import Rewriter

COPY = "saves a copy of {}"
ALLOCATION = "saves an allocation of {}"
UNMERGED = "CSE can no longer make it share its {}"
WAITING = "{} less is live until then"


class Improvement(NamedTuple):
    """`rewrite` asks no analysis, and stays right whichever others of its sweep are made first.

    `gain` has `{}` where `size` goes. Other rewrites spoil it only if they change an op that it `rests_on`.
    """

    op: Operation
    title: str
    gain: str
    size: Size
    rewrite: Callable[[Rewriter], None]
    rests_on: Sequence[Operation] = ()
