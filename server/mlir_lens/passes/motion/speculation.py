"""Which ops may run where the program would not have run them."""

from collections.abc import Iterable

from mlir_lens.interfaces.effects import known_effects
from mlir_lens.interfaces.indices import Extent, IndexFormula, constant
from mlir_lens.ir.affine import AffineExpr, Binary
from mlir_lens.ir.attributes import AffineMapAttr
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.store import program_order
from mlir_lens.ir.types import FloatType, ShapedType, element_of
from mlir_lens.syntax.lexical import pattern

# Such ops of any dialect divide by their last operands, whatever their traits claim.
_DIVISION = pattern(r"(?i)div|rem|mod|delinearize")


class Varies(Exception):
    """`use` cannot be computed ahead of an op."""

    def __init__(self, use: Operand) -> None:
        super().__init__(use.name)
        self.use = use


def is_inside(value: Value, op: Operation) -> bool:
    return (value.is_argument and value.op is op) or op.encloses(value.op)


def _divides_integers(op: Operation) -> bool:
    types = [element_of(value.type) for value in op.results if value.type]
    return bool(_DIVISION.search(op.name.partition(".")[2])) and not all(
        isinstance(it, FloatType) for it in types
    )


def _may_divide_by_zero(expr: AffineExpr) -> bool:
    if not isinstance(expr, Binary):
        return False
    is_unsafe = expr.operator not in ("+", "*") and not (isinstance(expr.right, int) and expr.right > 0)
    return is_unsafe or _may_divide_by_zero(expr.left) or _may_divide_by_zero(expr.right)


def _may_trap(op: Operation) -> bool:
    if _divides_integers(op) and not all((constant(use) or 0) > 0 for use in op.operands[1:]):
        return True
    maps = (it for it in op.attributes.values() if isinstance(it, AffineMapAttr))
    return any(_may_divide_by_zero(expr) for applied in maps for expr in applied.results)


def cannot_fail(op: Operation) -> bool:
    """MLIR calls `tensor.extract` speculatable, but its memref form loads from wherever it is told."""
    if op.regions or any(use.is_tensor for use in op.operands) or _may_trap(op):
        return False
    is_plain = _divides_integers(op) or op.name.startswith("affine.")
    return op.has("AlwaysSpeculatableImplTrait") or (is_plain and known_effects(op) in ([], ()))


def can_run_anywhere(op: Operation) -> bool:
    if op.regions or len(op.results) != 1 or op.results[0].is_tensor or known_effects(op) not in ([], ()):
        return False
    if cannot_fail(op):
        return True
    model = op.interface(IndexFormula)
    formula = model.formula(op) if model and not _may_trap(op) else None
    return formula is not None and all(_exists(item) for item in formula.inputs if isinstance(item, Extent))


def _exists(extent: Extent) -> bool:
    type_ = extent.shaped.type
    return isinstance(type_, ShapedType) and 0 <= extent.dimension < type_.rank


def needed_ahead(uses: Iterable[Operand], outer: Operation) -> list[Operation]:
    """The ops in `outer` that have to come along for these uses to stand before it. Raises Varies."""
    needed: set[Operation] = set()
    for use in uses:
        pending = [use.value]
        while pending:
            value = pending.pop()
            if value is None or (value.op not in needed and is_inside(value, outer)):
                if value is None or value.is_argument or not can_run_anywhere(value.op):
                    raise Varies(use)
                needed.add(value.op)
                pending += [operand.value for operand in value.op.operands]
    return in_running_order(needed)


def in_running_order(ops: Iterable[Operation]) -> list[Operation]:
    """Each after those that it uses, which with several blocks need not be so in the text."""
    wanted, ordered = set(ops), dict[Operation, None]()
    pending = sorted(wanted, key=program_order, reverse=True)
    while pending:
        op = pending[-1]
        sources = [use.value.op for use in op.operands if use.value and use.value.op in wanted]
        if missing := [source for source in sources if source not in ordered and source not in pending[-1:]]:
            pending += missing
            wanted.discard(op)
        else:
            ordered[pending.pop()] = None
    return [*ordered]
