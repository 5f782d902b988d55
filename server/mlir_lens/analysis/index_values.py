"""Index values and sizes as linear forms, to tell when two are surely equal."""

from collections.abc import Hashable, Iterable

from mlir_lens.analysis.verify.well_formed import is_well_formed
from mlir_lens.interfaces.indices import Extent, Formula, IndexFormula, Mixed, Sized, constant
from mlir_lens.interfaces.subsets import Slice
from mlir_lens.ir.affine import AffineExpr, Binary, Dim, combine
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operand, Value
from mlir_lens.ir.remembered import rests_on
from mlir_lens.ir.types import ShapedType

# Coefficients by term. The term 1 stands for the constant part.
Linear = dict[Hashable, int]
_DEEPEST = 200


class IndexValues:
    def __init__(self) -> None:
        self._forms: dict[Value, Linear] = {}

    def same_slice(self, first: Slice, second: Slice) -> bool:
        ours, theirs = [item for part in first for item in part], [item for part in second for item in part]
        return len(ours) == len(theirs) and all(map(self.equal, ours, theirs))

    def equal(self, first: Mixed, second: Mixed) -> bool:
        if isinstance(first, int) and isinstance(second, int):
            return first == second
        if isinstance(first, Operand) and isinstance(second, Operand) and first.value is second.value:
            return first.value is not None
        return self.linear(first) == self.linear(second)

    def size(self, shaped: Value, dimension: int) -> int | Operand | tuple[Value, int]:
        """A number, the operand that gave the size, or else the earliest value known to have it."""
        seen = set()
        while shaped not in seen:
            seen.add(shaped)
            rests_on(shaped.op)
            type_ = shaped.type
            if not isinstance(type_, ShapedType) or not 0 <= dimension < type_.rank:
                break
            if (static := type_.shape[dimension]) is not None:
                return static
            sized = shaped.op.interface(Sized) if shaped.defining_op else None
            try:
                size = sized.size(shaped, dimension) if sized and is_well_formed(shaped.op) else None
            except InvalidIR:
                break
            if isinstance(size, int | Operand):
                return size
            if size is None or size.shaped.value is None:
                break
            shaped, dimension = size.shaped.value, size.dimension
        return shaped, dimension

    def linear(self, item: Mixed | Extent, depth: int = 0) -> Linear:
        if isinstance(item, Extent):
            size = self.size(item.shaped.value, item.dimension) if item.shaped.value else item
            return {size: 1} if isinstance(size, tuple) else self.linear(size, depth + 1)
        if isinstance(item, int):
            return {1: item} if item else {}
        value = item.value
        if value is None:
            return {item: 1}
        rests_on(value.op)
        if value not in self._forms:
            self._forms[value] = {value: 1}
            model = value.op.interface(IndexFormula) if value.defining_op and depth < _DEEPEST else None
            if (number := constant(item)) is not None:
                self._forms[value] = self.linear(number)
            elif model and (formula := model.formula(value.op)):
                self._forms[value] = self._evaluate(formula.expr, formula, depth + 1)
        return self._forms[value]

    def of_formula(self, formula: Formula) -> Linear:
        return self._evaluate(formula.expr, formula, 0)

    def _evaluate(self, expr: AffineExpr, formula: Formula, depth: int) -> Linear:
        if isinstance(expr, int):
            return self.linear(expr)
        if not isinstance(expr, Binary):
            return self.linear(
                formula.inputs[expr.position + (0 if isinstance(expr, Dim) else formula.dims)], depth
            )
        left, right = self._evaluate(expr.left, formula, depth), self._evaluate(expr.right, formula, depth)
        if left.keys() <= {1} and right.keys() <= {1}:
            folded = combine(expr.operator, left.get(1, 0), right.get(1, 0))
            if isinstance(folded, int):
                return self.linear(folded)
        if expr.operator == "+":
            return {term: n for term in left | right if (n := left.get(term, 0) + right.get(term, 0))}
        for factor, other in ((left, right), (right, left)) if expr.operator == "*" else ():
            if factor.keys() <= {1}:
                return {term: n * factor[1] for term, n in other.items()} if factor else {}
        return {(expr.operator, frozenset(left.items()), frozenset(right.items())): 1}


def is_never_negative(scaled: Iterable[tuple[int, Linear]]) -> bool:
    """Whether the sum of the forms, each times its factor, surely is at least 0. Sizes never are less."""
    total: Linear = {}
    for factor, form in scaled:
        for term, coefficient in form.items():
            total[term] = total.get(term, 0) + factor * coefficient
    return all(n == 0 or (n > 0 and (term == 1 or _is_size(term))) for term, n in total.items())


def _is_size(term: Hashable) -> bool:
    return isinstance(term, tuple) and isinstance(term[0], Value)
