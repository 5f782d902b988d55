"""Which elements of a memref or tensor operand an op gets at."""

from collections.abc import Hashable, Sequence
from typing import Literal, NamedTuple

from mlir_lens.interfaces.execution import formula_of
from mlir_lens.interfaces.indices import Formula, Mixed
from mlir_lens.interfaces.subsets import slice_of
from mlir_lens.ir.interface import Interface
from mlir_lens.ir.nodes import Operand, Operation


class Stretch(NamedTuple):
    """`size` elements along one dimension. If it `clips`, those beyond the bounds are left alone.

    If it `runs_on`, they are those at the start of the next row.
    """

    offset: Formula
    size: Mixed = 1
    stride: Mixed = 1
    clips: bool = False
    runs_on: bool = False


class Reach(NamedTuple):
    """One stretch for each dimension of `container`. Unless `is_exact`, the op may get at more than that."""

    container: Operand
    stretches: Sequence[Stretch]
    is_exact: bool = True


class Reaches(Interface):
    """The op loads, stores or takes a view of a part of one operand."""

    def reach(self, op: Operation) -> Reach | None:
        raise NotImplementedError


class ReachesElement(Reaches):
    container = "memref"

    def reach(self, op: Operation) -> Reach | None:
        return Reach(op.operand(self.container), [Stretch(formula_of(at)) for at in op.segment("indices")])


class ReachesSlice(Reaches):
    container = "source"

    def reach(self, op: Operation) -> Reach | None:
        parts = zip(*slice_of(op), strict=False)
        return Reach(op.operand(self.container), [Stretch(formula_of(at), n, step) for at, n, step in parts])


class Regroups(Interface):
    """Marks an op whose result has all the elements of its first operand, in the same order."""


class Permutes(Interface):
    """The op's result has all the elements of its first operand, with the dimensions in another order."""

    def order(self, op: Operation) -> Sequence[int]:
        """For each dimension of the result, that of the operand."""
        raise NotImplementedError


class Sweeps(Interface):
    """The op is a nest of loops over its whole operands. The defaults are those of a copy."""

    # Whether the op may take the elements in any order, as `memcpy` does.
    is_unordered = True

    def subscripts(self, operand: Operand) -> Sequence[Hashable] | None:
        """The loop that indexes each dimension.

        `None` stands for a sum of loops, which starts at 0 but may not come to every element.
        """
        return range(getattr(operand.type, "rank", 0))

    def covers(self, operand: Operand) -> bool:
        """Whether the loops come to each element."""
        subscripts = self.subscripts(operand)
        return subscripts is not None and len({*subscripts} - {None}) == len(subscripts)

    def reverses(self, operand: Operand) -> bool:
        """Whether the loops go through some dimension from its end to its start."""
        return False

    def uses_elements(self, operand: Operand) -> bool:
        """False for an operand that gives only its shape, although MLIR says that it is read."""
        return True


def is_masked(op: Operation) -> bool:
    return bool(op.segment("mask")) or op.block.region.op.has("MaskingOpInterface")


# "ones" has every bit set.
Neutral = Literal["zero", "one", "lowest", "highest", "ones"]


class Accumulates(Interface):
    def neutral(self, operand: Operand) -> Neutral | None:
        """What an output has to start as for the op to give just the combination of its inputs."""
        raise NotImplementedError
