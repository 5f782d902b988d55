"""Arithmetic, on scalars and element by element."""

import math
import operator

from mlir_lens.ir import affine
from mlir_lens.ir.attributes import keyword_of
from mlir_lens.ir.types import element_of
from support.interpreter.machine import means
from support.interpreter.values import POISON, Array, Trap, defined, fitted, literal


def _truncated(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _float_quotient(a, b):
    return a / b if b else math.nan if a == 0 or a != a else math.copysign(math.inf, a) * math.copysign(1, b)


DIVISIONS = {
    "divsi": _truncated,
    "remsi": lambda a, b: a - b * _truncated(a, b),
    "floordivsi": operator.floordiv,
    "ceildivsi": lambda a, b: -(-a // b),
    "divui": operator.floordiv,
    "remui": operator.mod,
    "ceildivui": lambda a, b: -(-a // b),
}
FUNCTIONS = {
    **DIVISIONS,
    **dict.fromkeys(["addi", "addf"], operator.add),
    **dict.fromkeys(["subi", "subf"], operator.sub),
    **dict.fromkeys(["muli", "mulf"], operator.mul),
    **dict.fromkeys(["maxsi", "maxui", "maximumf", "maxnumf"], max),
    **dict.fromkeys(["minsi", "minui", "minimumf", "minnumf"], min),
    **dict.fromkeys(
        ["index_cast", "index_castui", "extsi", "extui", "trunci", "extf", "truncf"], lambda a: a
    ),
    **dict.fromkeys(["sitofp", "uitofp", "fptosi"], lambda a: a),
    "andi": operator.and_,
    "ori": operator.or_,
    "xori": operator.xor,
    "shli": operator.lshift,
    "negf": operator.neg,
    "divf": _float_quotient,
    "absf": abs,
}
UNSIGNED = {"divui", "remui", "ceildivui", "maxui", "minui", "extui", "index_castui", "uitofp"}
COMPARISONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}


def compute(name, operands, source, result):
    """The arith op `name` on scalars of the type `source`."""
    if name in DIVISIONS and not defined(operands[1], "a divisor"):
        raise Trap("a division by zero")
    if POISON in operands:
        return POISON
    if name in UNSIGNED:
        operands = [operand % (1 << source.bits) for operand in operands]
    return fitted(FUNCTIONS[name](*operands), result)


def _elementwise(function, operands):
    shape = next((operand.shape for operand in operands if isinstance(operand, Array)), None)
    if shape is None:
        return function(*operands)
    spread = [it if isinstance(it, Array) else Array.filled(shape, it) for it in operands]
    return Array.of(shape, map(function, *(array.elements() for array in spread)))


@means(" ".join(f"arith.{name}" for name in FUNCTIONS) + " math.absf")
def _arithmetic(_, op, *operands):
    name, types = op.name.partition(".")[2], [element_of(it.type) for it in (op.operands[0], op.results[0])]
    return _elementwise(lambda *scalars: compute(name, scalars, *types), operands)


@means("arith.constant")
def _constant(_, op):
    return literal(op.attributes["value"])


@means("ub.poison")
def _poison(*_):
    return POISON


@means("arith.cmpi arith.cmpf")
def _compare(_, op, *operands):
    predicate = keyword_of(op.attributes["predicate"])

    def compare(*pair):
        if POISON in pair:
            return POISON
        is_unsigned = op.name == "arith.cmpi" and predicate[0] == "u"
        return int(COMPARISONS[predicate[-2:]](*(n % 2**64 if is_unsigned else n for n in pair)))

    return _elementwise(compare, operands)


@means("arith.select")
def _select(_, op, condition, first, second):
    def choose(flag, a, b):
        return POISON if flag is POISON else a if flag else b

    if isinstance(condition, Array):
        return _elementwise(choose, [condition, first, second])
    return choose(defined(condition, "a condition") if isinstance(first, Array) else condition, first, second)


def evaluate(expr, dims, symbols=()):
    if isinstance(expr, int):
        return expr
    if not isinstance(expr, affine.Binary):
        return defined((dims if isinstance(expr, affine.Dim) else symbols)[expr.position], "an index")
    left, right = evaluate(expr.left, dims, symbols), evaluate(expr.right, dims, symbols)
    if expr.operator not in "+*" and right <= 0:
        raise Trap("a division by zero")
    name = {"+": "addi", "*": "muli", "floordiv": "floordivsi", "ceildiv": "ceildivsi", "mod": "remui"}
    return FUNCTIONS[name[expr.operator]](left, right)


def applied(map_, operands):
    return tuple(evaluate(result, operands[: map_.dims], operands[map_.dims :]) for result in map_.results)


@means("affine.apply affine.min affine.max")
def _apply(_, op, *operands):
    return (max if op.name == "affine.max" else min)(applied(op.attributes["map"], operands))
