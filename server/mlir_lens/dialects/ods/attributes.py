"""An op's attributes and properties, as the fields of `DeclaredAttribute`."""

import re
from typing import Any

from mlir_lens.dialects.ods.cpp_types import CppTypes
from mlir_lens.dialects.ods.records import Record, compact

_OPAQUE = {"type": "none"}
_KINDS = {
    "UnitAttr": "unit",
    "StringAttr": "string",
    "ArrayAttr": "array",
    "SymbolRefAttr": "symbol",
    "FlatSymbolRefAttr": "symbol",
}


def describe_attribute(record: Record, types: CppTypes) -> dict[str, Any]:
    layers = list(record.chain("baseAttr", "baseProperty"))
    if record.is_a("Property"):
        return {"optional": any(layer["defaultValue"] for layer in layers), **_property(layers[-1])}
    optional = bool(record["isOptional"])
    required = not (optional or record["defaultValue"] or record.is_a("DerivedAttr"))
    return {"optional": optional, "required": required, **_attribute(layers, types)}


def has_own_syntax(record: Record) -> bool:
    """Whether it is a property or a dialect's attribute whose stripped form may be anything."""
    *_, base = record.chain("baseAttr", "baseProperty")
    if base.is_a("Property"):
        return _property(base) == _OPAQUE
    is_bracketed = _literals(base["assemblyFormat"] or "")[:1] == ["<"]
    return base.is_a("AttrDef") and not base.is_a("EnumAttr") and not is_bracketed


def _attribute(layers: list[Record], types: CppTypes) -> dict[str, Any]:
    base = layers[-1]
    if any(layer.name == "SymbolNameAttr" for layer in layers):
        return {"kind": "symbol-name"}
    if enum := next((layer for layer in layers if layer.is_a("EnumAttrInfo")), None):
        # In this form, several flags can only be written within one string.
        return _enum(enum) | {"separator": "|" if enum["separator"] else ""}
    if base.is_a("AttrDef") and base["mnemonic"] and base["dialect"]["name"] != "builtin":
        qualified = f"{base['dialect']['name']}.{base['mnemonic']}"
        before, value, after = (base["assemblyFormat"] or "").partition("$value")
        if base.is_a("EnumAttr") and value:
            around = {"before": _literals(before), "after": _literals(after)}
            return {**_enum(base["enum"]), "qualified": qualified, **around}
        return {"kind": "dialect", "qualified": qualified}
    storage = compact(base["storageType"])
    if dense := re.fullmatch(r"Dense(Bool|[IF]\d+)ArrayAttr", storage):
        return {"kind": "dense-array", "type": dense[1].lower().replace("bool", "i1")}
    if storage in _KINDS:
        return {"kind": _KINDS[storage]}
    return {"type": types.only_type(base["valueType"])}


def _property(base: Record) -> dict[str, Any]:
    if base.is_a("EnumProp") and base["enum"]:
        mnemonic = re.search(r'parseKeyword\("(\w+)"\)', base["parser"] or "")
        around = {"before": [mnemonic[1], "<"], "after": [">"]} if mnemonic else {}
        return _enum(base["enum"]) | around
    stored = compact(base["storageType"])
    if "UnitProp" in base.name or base.is_a("_cls_UnitProp"):
        return {"kind": "unit"}
    if integer := re.search(r"\bu?int(\d+)_t", stored):
        is_list = "Vector" in stored or "array" in stored
        return {"kind": "dense-array" if is_list else "any", "type": f"i{integer[1]}"}
    return {"kind": "string"} if stored == "std::string" else _OPAQUE


def _enum(enum: Record) -> dict[str, Any]:
    cases = {case["str"]: case["value"] for case in enum["enumerants"]}
    return {"kind": "enum", "cases": cases, "separator": (enum["separator"] or "").strip()}


def _literals(format_: str) -> list[str]:
    return [literal for literal in re.findall(r"`([^`]*)`", format_) if literal.strip()]
