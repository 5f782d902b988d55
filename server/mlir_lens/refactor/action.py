"""What a refactoring gives, and what the editor is given in turn."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from mlir_lens.ir.nodes import Operation
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.text.edits import TextEdit
from mlir_lens.workspace.document import Document


class Bulk(NamedTuple):
    """A rewrite that asks no analysis, so that a batch can plan many on one and then make them all.

    It stays right unless one of the ops that it `rests_on` changes first. `shortfall` is asked after all
    have been made, and says why this one was no use, if so.
    """

    rewrite: Callable[[Rewriter], object]
    rests_on: Sequence[Operation] = ()
    shortfall: Callable[[], str] | None = None


class Offer(NamedTuple):
    """A change that is cheap to list, or with no `rewrite` a near miss and its `reason`.

    `rewrite` is only ever called on an offer that was made for the rewriter's own document. It may raise
    Declined. The gate then proves what it did, so it need not check for what `gate.py` does.
    `key` tells apart the offers that one refactoring makes at one op; the plain variant's is empty.
    """

    title: str
    rewrite: Callable[[Rewriter], object] | None = None
    reason: str = ""
    key: str = ""
    # Whether to try it while listing, where that is quick. `rewrite` may then return a better title.
    is_tried: bool = False
    bulk: Bulk | None = None
    # The kind of the refactoring that makes the same edit from another op. The menu lists it as that.
    same_as: str = ""


# Each module named in `catalog.REFACTORINGS` has a function `offers` of this type. It may also have:
#   applies_to(op)            a quick test that any op with an offer passes, even in invalid IR
#   DESPITE_ERRORS            true if it changes only its own op, and so needs no valid function and no proof
#   TOLERATES                 the codes of the findings that it may add
#   HAS_BULK_OFFERS           true if a batch should look for those first
Offers = Callable[[Document, Operation], Iterable[Offer]]


class Action(NamedTuple):
    """An offer as text edits. They come sorted and no two touch, and `build` raises nothing but Declined."""

    title: str
    build: Callable[[], list[TextEdit]] | None = None
    reason: str = ""
    key: str = ""
    same_as: str = ""
