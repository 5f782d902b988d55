"""Turns the C++ predicates of ODS's type constraints into those of `ir.type_predicates`."""

import re

from mlir_lens.dialects.ods.cpp_types import CppTypes, builtin_scalar
from mlir_lens.dialects.ods.records import Record, compact
from mlir_lens.ir.type_predicates import Predicate

_CLASSES: dict[str, Predicate] = {
    "IntegerType": "integer",
    "FloatType": "float",
    "ComplexType": "complex",
    "TupleType": "tuple",
    "FunctionType": "function",
    "ShapedType": "shaped",
    "VectorType": "vector",
    "FixedVectorType": "fixed",
    "ScalableVectorType": "scalable",
    "TensorType": "tensor",
    "RankedTensorType": ["all", "tensor", "ranked"],
    "UnrankedTensorType": ["all", "tensor", "unranked"],
    "BaseMemRefType": "memref",
    "MemRefType": ["all", "memref", "ranked"],
    "UnrankedMemRefType": ["all", "memref", "unranked"],
    "acc::MappableType": "non-builtin",
    "acc::PointerLikeType": ["any", "memref", "non-builtin"],
    "omp::PointerLikeType": ["any", "memref", "non-builtin"],
}
# No builtin type is of these classes or has these interfaces.
_NON_BUILTIN = re.compile(r"(?:quant|spirv|pdl|LLVM)::\w+Type|transform::Transform\w+TypeInterface")
# `self` stands for the type, cast or not. A `None` among the parts says that the rest is not all.
_TESTS: dict[str, Predicate] = {
    "true": True,
    "self.isSignlessInteger()": "signless",
    "self.isSignedInteger()": "signed",
    "self.isUnsignedInteger()": "unsigned",
    "self.isSignlessIntOrIndex()": ["any", "signless", ["is", "index"]],
    "self.isSignlessIntOrFloat()": ["any", "signless", "float"],
    "self.hasRank()": "ranked",
    "self.hasStaticShape()": "static",
    "self.hasTrait<ValueSemantics>()": "container",
    "!!sparse_tensor::getSparseTensorEncoding(self)": ["all", "encoded", None],
    "smt::isAnySMTValueType(self)": "non-builtin",
    "smt::isAnyNonFuncSMTValueType(self)": "non-builtin",
    "tosa::isa_tosa_shape_type(self)": "non-builtin",
    "LLVM::isCompatibleOuterType(self)": ["all", "llvm", None],
    "LLVM::isCompatibleVectorType(self)": ["all", "vector", None],
    "LLVM::isCompatibleFloatingPointType(self)": ["all", "float", None],
}
_SELF = re.compile(r"cast<[\w:]+>\(\$_self\)|\$_self")
_INTEGER_PREFIXES = {"Signless": "i", "Signed": "si", "Unsigned": "ui"}
_MEASURES = ("width", "rank", "count")


def translate(predicate: Record, types: CppTypes) -> Predicate:
    if predicate.is_a("CPred"):
        return _test(_SELF.sub("self", compact(predicate["predExpr"]))[1:-1], types)
    children = predicate["children"]
    match predicate["kind"].name:
        case "PredCombinerAnd":
            return _joined("all", [translate(child, types) for child in children])
        case "PredCombinerOr":
            return _joined("any", [translate(child, types) for child in children])
        case "PredCombinerNot":
            inner = translate(children[0], types)
            return inner and ["not", inner]
        case "PredCombinerSubstLeaves" if _is_element(predicate["replacement"]):
            return _of_element(translate(children[0], types))
        case "PredCombinerConcat" if children[0]["replacement"] == "elementType":
            applied = re.fullmatch(r";}\((.*)\)", compact(predicate["suffix"]))
            if applied and _is_element(applied[1]):
                return _of_element(translate(children[0]["children"][0], types))
    return None


def _is_element(code: str) -> bool:
    return _SELF.sub("self", compact(code)) == "self.getElementType()"


def _of_element(inner: Predicate) -> Predicate:
    return inner if inner in (None, True) else ["element", inner]


def _test(code: str, types: CppTypes) -> Predicate:
    if code in _TESTS:
        return _TESTS[code]
    if found := re.fullmatch(r"isa<([\w:,]+)>\(self\)", code):
        return _joined("any", [_class_test(name, types) for name in found[1].split(",")])
    if found := re.fullmatch(r"self.is(Signless|Signed|Unsigned|)Integer\((\d+)\)", code):
        if found[1]:
            return ["is", _INTEGER_PREFIXES[found[1]] + found[2]]
        return ["all", "integer", ["width", int(found[2])]]
    if (found := re.fullmatch(r"self.is(\w+)\(\)", code)) and (scalar := builtin_scalar(found[1])):
        return ["is", scalar]
    if found := re.fullmatch(r"self.get(Rank|NumElements)\(\)==(\d+)", code):
        return ["rank" if found[1] == "Rank" else "count", int(found[2])]
    if found := re.fullmatch(r"self.getRank\(\)>(=?)(\d+)", code):
        return ["rank-above", int(found[2]) - len(found[1])]
    return None


def _class_test(name: str, types: CppTypes) -> Predicate:
    if name in _CLASSES:
        return _CLASSES[name]
    if scalar := builtin_scalar(name):
        return ["is", scalar]
    if dialect_type := types.dialect_type(name):
        return ["dialect", dialect_type]
    return "non-builtin" if _NON_BUILTIN.fullmatch(name) else None


def _joined(joint: str, parts: list[Predicate]) -> Predicate:
    """The simplest predicate that gives the same verdicts."""
    flat: list[Predicate] = []
    for part in parts:
        for piece in part[1:] if isinstance(part, list) and part[0] == joint else [part]:
            if piece not in flat and (joint, piece) != ("all", True):
                flat.append(piece)
    if joint == "any":
        if True in flat:
            return True
        for measure in _MEASURES:
            if len(flat) > 1 and all(isinstance(part, list) and part[0] == measure for part in flat):
                return [measure, *[number for part in flat for number in part[1:]]]
        # Such a choice can never be shown to fail.
        if None in flat or not flat:
            return None
    return [joint, *flat] if len(flat) > 1 else flat[0] if flat else True
