"""What every refactoring gives: offers that are cheap to list, whose edits are built when asked for."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from mlir_lens.ir.nodes import Operation
from mlir_lens.text.edits import TextEdit
from mlir_lens.workspace.document import Document


class Declined(Exception):
    """Why the edit would not be safe, as a sentence in the user's names."""


class Offer(NamedTuple):
    """An action, or with no `build` a near miss and its `reason`. `build` may still raise Declined.

    `key` tells apart the offers that one refactoring makes at one op; the plain variant's is empty.
    """

    title: str
    build: Callable[[], list[TextEdit]] | None = None
    reason: str = ""
    key: str = ""
    # A fix that changes only its own op needs no proof, so errors around it do not hold it back.
    despite_errors: bool = False
    # Tensors that come to share a buffer may leave One-Shot Bufferize no way to do a write in place.
    joins_tensors: bool = False


# Each module of this package named in `catalog.REFACTORINGS` has a function `offers` of this type.
Offers = Callable[[Document, Operation], Iterable[Offer]]


def described(op: Operation, starts_sentence: bool = False) -> str:
    return f"{'The' if starts_sentence else 'the'} {op.name} on line {op.line + 1}"
