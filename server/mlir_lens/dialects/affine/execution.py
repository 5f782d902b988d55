"""What the affine ops compute, how their loops count, and which elements they get at."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

from mlir_lens.dialects.common.switches import listed_integers
from mlir_lens.interfaces.execution import Chooses, Counter, Counts, IntegerFunction, formula_of, formulas_of
from mlir_lens.interfaces.indices import Formula
from mlir_lens.interfaces.reach import Reach, Reaches, Stretch
from mlir_lens.ir.affine import AffineExpr, substitute
from mlir_lens.ir.attributes import AffineMapAttr, IntegerAttr, IntegerSetAttr, integers
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand, Operation
from mlir_lens.ir.types import VectorType


def _evaluated(exprs: Sequence[AffineExpr], numbers: Sequence[int], dims: int) -> list[int] | None:
    results = [substitute(expr, numbers[:dims], numbers[dims:]) for expr in exprs]
    known = [result for result in results if isinstance(result, int)]
    return known if len(known) == len(results) else None


@implements("affine.min", "affine.max")
class Extreme(IntegerFunction):
    def apply(self, op: Operation, numbers: Sequence[int]) -> int | None:
        formulas = formulas_of(op.attributes.get("map"), op.operands)
        results = formulas and _evaluated([it.expr for it in formulas], numbers, formulas[0].dims)
        pick: Callable[..., int] = min if op.name == "affine.min" else max
        return pick(results) if results else None


@implements("affine.if")
class Constraints(Chooses):
    def selectors(self, op: Operation) -> Sequence[Operand]:
        return op.operands

    def chosen(self, op: Operation, numbers: Sequence[int]) -> int | None:
        set_ = op.attributes.get("condition")
        if not isinstance(set_, IntegerSetAttr) or len(numbers) != set_.dims + set_.symbols:
            return None
        results = _evaluated([expr for expr, _ in set_.constraints], numbers, set_.dims)
        if results is None:
            return None
        pairs = zip(results, set_.constraints, strict=True)
        return 0 if all(number == 0 if equal else number >= 0 for number, (_, equal) in pairs) else 1


@implements("affine.for")
class ForCounts(Counts):
    def counters(self, op: Operation) -> list[Counter]:
        lower, upper = (
            formulas_of(op.attributes.get(f"{side}BoundMap"), op.segment(f"{side}BoundOperands"))
            for side in ("lower", "upper")
        )
        step = op.attributes.get("step")
        size = formula_of(step.value if isinstance(step, IntegerAttr) else 0)
        return [Counter(value, lower, upper, size) for value in op.regions[0].arguments[:1]]


def _groups(op: Operation, side: str, inputs: Sequence[Operand], loops: int) -> list[list[Formula]]:
    formulas = formulas_of(op.attributes.get(f"{side}BoundsMap"), inputs)
    sizes = listed_integers(op.attributes.get(f"{side}BoundsGroups"))
    # A splat gives one size for all loops.
    sizes = sizes * loops if len(sizes) == 1 else sizes
    if len(sizes) != loops or sum(sizes) != len(formulas):
        return [[]] * loops
    return [formulas[start:end] for start, end in pairwise(accumulate(sizes, initial=0))]


@implements("affine.parallel")
class ParallelCounts(Counts):
    def counters(self, op: Operation) -> list[Counter]:
        lower_map, steps = op.attributes.get("lowerBoundsMap"), integers(op.attributes.get("steps"))
        split = lower_map.dims + lower_map.symbols if isinstance(lower_map, AffineMapAttr) else 0
        lower = _groups(op, "lower", op.operands[:split], len(steps))
        upper = _groups(op, "upper", op.operands[split:], len(steps))
        return [*map(Counter, op.regions[0].arguments, lower, upper, map(formula_of, steps))]


@implements("affine.load", "affine.store", "affine.vector_load", "affine.vector_store")
class AffineAccess(Reaches):
    def reach(self, op: Operation) -> Reach | None:
        offsets = formulas_of(op.attributes.get("map"), op.segment("indices"))
        data = (op.results[0] if op.results else op.operand("value")).type
        shape = data.shape if "vector_" in op.name and isinstance(data, VectorType) else ()
        sizes = [*[1] * len(offsets), *(size or 1 for size in shape)][len(shape) :]
        parts = enumerate(zip(offsets, sizes, strict=True))
        stretches = [Stretch(offset, size, runs_on=at > 0 and size > 1) for at, (offset, size) in parts]
        return Reach(op.operand("memref"), stretches, len(shape) <= len(offsets))
