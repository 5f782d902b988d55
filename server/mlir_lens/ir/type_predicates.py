"""ODS's type constraints as data. A predicate holds, fails, or gives `None` where we cannot tell.

null                                not understood
true                                any type
"memref", "signless", …             a key of `KINDS`
["is", "f32"], ["dialect", "llvm.ptr"]
["width" | "rank" | "count", n, …]  that measure is one of the numbers
["rank-above", n]
["element", predicate], ["not", predicate], ["all" | "any", predicate, …]
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from mlir_lens.ir.types import (
    ComplexType,
    DialectType,
    FloatType,
    FunctionType,
    IntegerType,
    MemRefType,
    ShapedType,
    TensorType,
    TupleType,
    Type,
    VectorType,
)

Predicate = Any
_MOST_ALTERNATIVES = 8


class Kind(NamedTuple):
    """`is_open` says that a dialect's own type can be of this kind too."""

    test: Callable[[Type], bool]
    noun: str = ""
    adjective: str = ""
    is_open: bool = False


def _of_class(*classes: type[Type]) -> Callable[[Type], bool]:
    return lambda type_: isinstance(type_, classes)


def _of_sign(sign: str) -> Callable[[Type], bool]:
    return lambda type_: isinstance(type_, IntegerType) and type_.sign == sign


def _suits_llvm(type_: Type) -> bool:
    if isinstance(type_, IntegerType):
        return not type_.sign
    return isinstance(type_, FloatType | VectorType) or type_.text == "token"


KINDS = {
    "integer": Kind(_of_class(IntegerType), "integer"),
    "signless": Kind(_of_sign(""), "signless integer"),
    "signed": Kind(_of_sign("s"), "signed integer"),
    "unsigned": Kind(_of_sign("u"), "unsigned integer"),
    "float": Kind(_of_class(FloatType), "float", is_open=True),
    "complex": Kind(_of_class(ComplexType), "complex"),
    "tuple": Kind(_of_class(TupleType), "tuple"),
    "function": Kind(_of_class(FunctionType), "function"),
    "vector": Kind(_of_class(VectorType), "vector"),
    "tensor": Kind(_of_class(TensorType), "tensor"),
    "memref": Kind(_of_class(MemRefType), "memref"),
    "shaped": Kind(_of_class(ShapedType), "shaped type", is_open=True),
    "container": Kind(_of_class(VectorType, TensorType), "vector or tensor", is_open=True),
    "non-builtin": Kind(lambda _: False, "dialect type", is_open=True),
    "llvm": Kind(_suits_llvm, "LLVM-compatible type", is_open=True),
    "encoded": Kind(lambda t: isinstance(t, TensorType) and t.encoding is not None, "", "sparse"),
    "ranked": Kind(lambda t: isinstance(t, ShapedType) and t.ranked, "", "ranked", True),
    "unranked": Kind(lambda t: isinstance(t, ShapedType) and not t.ranked, "", "unranked", True),
    "static": Kind(lambda t: isinstance(t, ShapedType) and t.is_static, "", "statically shaped", True),
    "scalable": Kind(lambda t: isinstance(t, VectorType) and any(t.scalable), "vector", "scalable"),
    "fixed": Kind(lambda t: isinstance(t, VectorType) and not any(t.scalable), "vector", "fixed-length"),
}


def holds(predicate: Predicate, type_: Type) -> bool | None:
    from_dialect = isinstance(type_, DialectType)
    # Without a dot, it is an alias that is not defined or a type in the opaque form.
    if predicate is None or (isinstance(type_, DialectType) and "." not in type_.name):
        return None
    match predicate:
        case True:
            return True
        case str():
            return None if from_dialect and KINDS[predicate].is_open else KINDS[predicate].test(type_)
        case ["is", text]:
            return bool(type_.text == text)
        case ["dialect", name]:
            return isinstance(type_, DialectType) and type_.name == name
        case ["element", inner]:
            return holds(inner, type_.element) if isinstance(type_, ShapedType | ComplexType) else None
        case ["not", inner]:
            return None if (verdict := holds(inner, type_)) is None else not verdict
        case ["all" | "any" as joint, *parts]:
            verdicts = [holds(part, type_) for part in parts]
            deciding = joint == "any"
            return deciding if deciding in verdicts else None if None in verdicts else not deciding
    name, *numbers = predicate
    measured = _measure(name, type_)
    if measured is None:
        return None
    return bool(measured > numbers[0] if name == "rank-above" else measured in numbers)


def _measure(name: str, type_: Type) -> int | None:
    if name == "width":
        return type_.width if isinstance(type_, IntegerType) else None
    if not isinstance(type_, ShapedType) or not type_.ranked:
        return None
    return type_.element_count if name == "count" else type_.rank


def describe(predicate: Predicate) -> str:
    """Such as "ranked tensor of float". What is not understood is left out."""
    if isinstance(predicate, list) and predicate[0] == "any":
        return _either([describe(part) for part in predicate[1:]])
    parts = predicate[1:] if isinstance(predicate, list) and predicate[0] == "all" else [predicate]
    adjectives, noun, clauses = [], "", []
    for part in parts:
        match part:
            case str():
                adjectives.append(KINDS[part].adjective)
                noun = noun if part == "shaped" and noun else KINDS[part].noun or noun
            case ["is", text]:
                noun = text
            case ["dialect", name]:
                noun = f"!{name}"
            case ["any", *_]:
                noun = f"({describe(part)})"
            case ["element", inner]:
                element = describe(inner)
                clauses.append(f"of ({element})" if " or " in element else f"of {element}")
            case ["not", inner]:
                clauses.append(f"other than {describe(inner)}")
            case ["width", *widths]:
                adjectives.append(_either([f"{width}-bit" for width in widths]))
            case ["rank", *ranks]:
                adjectives.append(_either([f"{rank}-D" for rank in ranks]))
            case ["rank-above", rank] if not any(isinstance(p, list) and p[0] == "rank" for p in parts):
                adjectives.append(f"at least {rank + 1}-D")
            case ["count", *counts]:
                clauses.append(f"with {_either([*map(str, counts)])} elements")
    return " ".join(filter(None, [*adjectives, noun or "type", *clauses]))


def _either(choices: list[str]) -> str:
    *others, last = dict.fromkeys(choices)
    if len(others) >= _MOST_ALTERNATIVES:
        others, last = others[:_MOST_ALTERNATIVES], "the like"
    return f"{', '.join(others)} or {last}" if others else last
