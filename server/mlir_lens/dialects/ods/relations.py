"""What an op's traits say about how the types of its operands and results relate."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from mlir_lens.dialects.ods.cpp_types import transform_of
from mlir_lens.dialects.ods.records import Record, compact

_NAMED_VALUES = {
    "AllTypesMatch": "type",
    "AllElementTypesMatch": "element type",
    "AllShapesMatch": "shape",
    "AllRanksMatch": "rank",
}
_ALL_OPERANDS = {
    "SameTypeOperands": "type",
    "SameOperandsElementType": "element type",
    "SameOperandsShape": "shape",
}
_ALL_VALUES = {
    "SameOperandsAndResultType": "type",
    "SameOperandsAndResultElementType": "element type",
    "SameOperandsAndResultShape": "shape",
    "SameOperandsAndResultRank": "rank",
    "Elementwise": "shape",
}
_ELEMENT = r"getElementTypeOrSelf\(\$_op.get(Operand|Result)\((\d+)\)\)"

Parts = Sequence[dict[str, Any]]


def type_relations(traits: Sequence[Record], operands: Parts, results: Parts) -> dict[str, Any]:
    """The fields `same_types`, `alike` and `type_rules` of an `OpDefinition`."""
    groups = [group for trait in traits for group in _groups(trait, operands, results)]
    transforms = [(it, transform_of(it["transformer"])) for it in traits if it.is_a("TypesMatchWith")]
    groups += [("type", [it["lhs"], it["rhs"]]) for it, transform in transforms if transform == "same"]
    groups = [group for index, group in enumerate(groups) if group not in groups[:index]]
    transforms += [(it, "every-element") for it in traits if it.is_a("ShapedTypeMatchesElementCountAndTypes")]
    same = [names for aspect, names in groups if aspect == "type"]
    return {
        "same_types": same,
        "alike": [[aspect, names] for aspect, names in groups if names not in same and len(names) > 1],
        "type_rules": [
            [it["lhs"] or it["shaped"], it["rhs"] or it["elements"], name]
            for it, name in transforms
            if name not in (None, "same")
        ],
    }


def _groups(trait: Record, operands: Parts, results: Parts) -> Iterator[tuple[str, list[str]]]:
    for class_name, aspect in _NAMED_VALUES.items():
        if trait.is_a(class_name):
            yield aspect, trait["values"]
    for aspects, parts in ((_ALL_OPERANDS, operands), (_ALL_VALUES, [*operands, *results])):
        if trait["trait"] in aspects:
            yield aspects[trait["trait"]], [part["name"] for part in parts]
    for condition in _conditions(trait["predicate"]):
        if found := re.fullmatch(rf"\({_ELEMENT}=={_ELEMENT}\)", condition):
            sides = {"Operand": operands, "Result": results}
            names = [_name_at(sides[found[group]], int(found[group + 1])) for group in (1, 3)]
            if all(names):
                yield "element type", names


def _conditions(predicate: Record | None) -> Iterator[str]:
    """The C++ tests that all have to hold."""
    if predicate and predicate.is_a("CPred"):
        yield compact(predicate["predExpr"])
    elif predicate and predicate.is_a("And"):
        for child in predicate["children"]:
            yield from _conditions(child)


def _name_at(parts: Parts, index: int) -> str:
    is_fixed = index < len(parts) and not any("arity" in part for part in parts[: index + 1])
    return parts[index]["name"] if is_fixed else ""
