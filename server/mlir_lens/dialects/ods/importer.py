"""Builds the table entry of each op. `dialects.table` reads them back."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from mlir_lens.dialects.ods.assembly_format import parse_format
from mlir_lens.dialects.ods.attributes import describe_attribute
from mlir_lens.dialects.ods.cpp_types import CppTypes
from mlir_lens.dialects.ods.predicates import translate
from mlir_lens.dialects.ods.records import Record, compact, instances, last_name
from mlir_lens.dialects.ods.relations import type_relations
from mlir_lens.dialects.table import Entry, TableError

_EFFECTS = {"Read": "read", "Write": "write", "Allocate": "allocate", "Free": "free"}
_DEFAULT_DIALECT = re.compile(r'getDefaultDialect\(\)\s*{\s*return\s*"(\w*)"')


def import_ops(dump: dict[str, Any]) -> dict[str, Entry]:
    """The entries by the full name of their op. They hold facts only."""
    importer = Importer(dump)
    return {op_name(op): importer.entry(op) for op in instances(dump, "Op")}


def extra_code(op: Record) -> str:
    return f"{op['extraClassDeclaration'] or ''}{op['extraClassDefinition'] or ''}"


def op_name(op: Record) -> str:
    return f"{op['opDialect']['name']}.{op['opName']}"


def _cpp_class(op: Record) -> str:
    return f"{compact(op['cppNamespace'])}::{op.name.partition('_')[2] or op.name}"


def without_defaults(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value and (key, value) != ("kind", "any")}


def flattened(traits: Iterable[Record]) -> Iterator[Record]:
    for trait in traits:
        if not trait.is_a("TraitList"):
            yield trait
        for field in ("traits", "dependentTraits", "baseInterfaces"):
            yield from flattened(trait[field] or ())


def constraint_of(variable: Record) -> Record:
    return variable["constraint"] if variable.is_a("OpVariable") else variable


def _effect(effect: Record, target: str) -> dict[str, Any]:
    resource = last_name(effect["resource"])
    fields = {
        "kind": _EFFECTS[last_name(effect["effect"])],
        "target": target,
        "full_region": bool(effect["effectOnFullRegion"]),
        "resource": "" if resource == "DefaultResource" else resource,
        "stage": effect["stage"],
    }
    return without_defaults(fields)


def _is_about_memory(record: Record) -> bool:
    return compact(record["baseEffectName"]) == "MemoryEffects::Effect"


class Importer:
    def __init__(self, dump: dict[str, Any]) -> None:
        self._types = CppTypes(dump)
        self._ops_by_class = {_cpp_class(op): op_name(op) for op in instances(dump, "Op")}
        # The plainest record that stands for a C++ trait gives it the name that ODS authors know.
        named = [trait for trait in instances(dump, "NativeTrait") if not trait.anonymous]
        named.sort(key=lambda trait: (not trait.is_a("OpInterface"), len(trait.classes)), reverse=True)
        self._trait_names = {(trait["cppNamespace"], trait["trait"]): trait.name for trait in named}

    def entry(self, op: Record) -> Entry:
        traits = list({trait.name: trait for trait in flattened(op["traits"])}.values())
        arguments = _named(op["arguments"], "operand")
        results = _named(op["results"], "result")
        operands = {name: it for name, it in arguments.items() if constraint_of(it).is_a("TypeConstraint")}
        entry: Entry = {
            "operands": [self._value(name, it) for name, it in operands.items()],
            "results": [self._value(name, it) for name, it in results.items()],
            "regions": _parts(op["regions"], "region", "VariadicRegion"),
            "successors": _parts(op["successors"], "successor", "VariadicSuccessor"),
            "attributes": [
                without_defaults({"name": name, **describe_attribute(constraint_of(it), self._types)})
                for name, it in arguments.items()
                if name not in operands
            ],
            "traits": sorted({name for trait in traits if (name := self._trait_name(trait))}),
            "default_dialect": _default_dialect(op, traits),
            "parents": self._parents(op, traits),
        }
        entry = without_defaults(entry | type_relations(traits, entry["operands"], entry["results"]))
        if (effects := _effects(traits, arguments | results, [*operands, *results])) is not None:
            entry["effects"] = effects
        if op["assemblyFormat"] is not None:
            # A format in the language of another release leaves the op to be read loosely.
            with suppress(TableError):
                entry["format"] = parse_format(op["assemblyFormat"], entry)
        return entry

    def _value(self, name: str, variable: Record) -> dict[str, Any]:
        constraint = base = constraint_of(variable)
        while base.is_a("Variadic", "Optional"):
            base = base["baseType"]
        arity = "variadic" if constraint.is_a("Variadic") else "optional" if base is not constraint else ""
        only = self._types.only_type(base)
        fields = {
            "name": name,
            "arity": arity,
            "type": only,
            "stripped": "" if arity else self._types.dialect_type(base["cppType"] or base["cppClassName"]),
            "sizes_in": constraint["segmentAttrName"],
            "accepts": None if (accepts := translate(base["predicate"], self._types)) is True else accepts,
        }
        return without_defaults(fields)

    def _parents(self, op: Record, traits: Sequence[Record]) -> list[str]:
        """None at all unless each one is known."""
        for trait in traits:
            if found := re.fullmatch(r"HasParent<(.*)>::Impl", compact(trait["trait"])):
                names = [self.op_of_class(name, op) for name in found[1].split(",")]
                return names if all(names) else []
        return []

    def op_of_class(self, name: str, user: Record) -> str:
        """The op whose C++ class has this name in the code of `user`, or nothing."""
        namespaces = compact(user["cppNamespace"]).split("::")
        outward = ("::".join([*namespaces[:depth], name]) for depth in range(len(namespaces), -1, -1))
        return next(filter(None, map(self._ops_by_class.get, outward)), "")

    def _trait_name(self, trait: Record) -> str | None:
        cpp_name: str | None = trait["trait"]
        if not cpp_name:
            return None
        known = None if "<" in cpp_name else self._trait_names.get((trait["cppNamespace"], cpp_name))
        return known or last_name(cpp_name.partition("<")[0].removesuffix("::Trait"))


def _named(dag: list[tuple[Record, str | None]], what: str) -> dict[str, Record]:
    return {name or f"{what}{index}": record for index, (record, name) in enumerate(dag)}


def _parts(dag: list[tuple[Record, str | None]], what: str, variadic: str) -> list[dict[str, str]]:
    return [
        {"name": name, "arity": "variadic"} if record.is_a(variadic) else {"name": name}
        for name, record in _named(dag, what).items()
    ]


def _default_dialect(op: Record, traits: Sequence[Record]) -> str:
    code = extra_code(op)
    if found := _DEFAULT_DIALECT.search(code):
        return found[1]
    overridden = [method for trait in traits for method in trait["alwaysOverriddenMethods"] or ()]
    return op["opDialect"]["name"] if "getDefaultDialect" in code or "getDefaultDialect" in overridden else ""


def _effects(
    traits: Sequence[Record], variables: dict[str, Record], values: Sequence[str]
) -> list[dict[str, Any]] | None:
    """`None` unless ODS generates the op's `getEffects`."""
    declaring = [trait for trait in traits if trait.is_a("SideEffectsTraitBase") and _is_about_memory(trait)]
    effects = [_effect(effect, "") for trait in declaring for effect in trait["effects"]]
    for name, variable in variables.items():
        decorators = filter(_is_about_memory, variable["decorators"] or ())
        effects += [_effect(effect, name if name in values else "") for effect in decorators]
    return effects if declaring or effects else None
