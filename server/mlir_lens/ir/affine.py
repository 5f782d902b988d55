"""Affine expressions, folded and printed in MLIR's manner."""

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple


class Dim(NamedTuple):
    position: int
    letter: str = "d"


class Symbol(NamedTuple):
    position: int
    letter: str = "s"


class Binary(NamedTuple):
    operator: str
    left: "AffineExpr"
    right: "AffineExpr"


AffineExpr = int | Dim | Symbol | Binary

_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "*": operator.mul,
    "floordiv": operator.floordiv,
    "ceildiv": lambda left, right: -(-left // right),
    "mod": operator.mod,
}
_NEUTRAL = {"+": 0, "*": 1, "floordiv": 1, "ceildiv": 1}


def combine(symbol: str, left: AffineExpr, right: AffineExpr) -> AffineExpr:
    commutes = symbol in "+*"
    if isinstance(left, int):
        if isinstance(right, int) and (commutes or right > 0):
            return (_ARITHMETIC[symbol](left, right) + 2**63) % 2**64 - 2**63
        if commutes:
            left, right = right, left
    if isinstance(right, int):
        if right == _NEUTRAL.get(symbol):
            return left
        if (symbol, right) in (("*", 0), ("mod", 1)):
            return 0
        if commutes and isinstance(left, Binary) and left.operator == symbol and isinstance(left.right, int):
            return combine(symbol, left.left, combine(symbol, left.right, right))
    return Binary(symbol, left, right)


def substitute(expr: AffineExpr, dims: Sequence[AffineExpr], symbols: Sequence[AffineExpr]) -> AffineExpr:
    if isinstance(expr, Binary):
        left, right = substitute(expr.left, dims, symbols), substitute(expr.right, dims, symbols)
        return combine(expr.operator, left, right)
    if isinstance(expr, int):
        return expr
    return (dims if isinstance(expr, Dim) else symbols)[expr.position]


def leaves(expr: AffineExpr) -> Iterator[int | Dim | Symbol]:
    pending = [expr]
    while pending:
        if isinstance(part := pending.pop(), Binary):
            pending += [part.right, part.left]
        else:
            yield part


def show(expr: AffineExpr, tight: bool = False) -> str:
    """The text of `expr`, in parentheses if it is compound and its context binds tightly."""
    if isinstance(expr, int):
        return str(expr)
    if not isinstance(expr, Binary):
        return f"{expr.letter}{expr.position}"
    symbol, left, right = expr
    if symbol == "*" and right == -1:
        text = f"-{show(left, True)}"
    elif symbol != "+":
        text = f"{show(left, True)} {symbol} {show(right, True)}"
    elif isinstance(right, int) and right < 0:
        text = f"{show(left)} - {-right}"
    elif (
        isinstance(right, Binary)
        and right.operator == "*"
        and isinstance(right.right, int)
        and right.right < 0
    ):
        taken = combine("*", right.left, -right.right)
        text = f"{show(left)} - {show(taken, isinstance(taken, Binary) and taken.operator == '+')}"
    else:
        text = f"{show(left)} + {show(right)}"
    return f"({text})" if tight else text
