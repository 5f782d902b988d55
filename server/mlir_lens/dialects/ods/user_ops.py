"""The entries of a project's ops: with documentation, and what hand-written code supplies for MLIR's."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from inspect import cleandoc
from pathlib import Path
from typing import Any

from mlir_lens.dialects.ods.attributes import has_own_syntax
from mlir_lens.dialects.ods.importer import (
    Importer,
    constraint_of,
    extra_code,
    flattened,
    op_name,
    without_defaults,
)
from mlir_lens.dialects.ods.records import Record, compact, instances
from mlir_lens.dialects.table import Entry
from mlir_lens.syntax.formats.interpreter import Format

_DESTINATION = re.compile(r"getDpsInitsMutable\(\){returnget(\w+)Mutable\(\);}")
_USUAL_DESTINATIONS = ("dest", "init", "inits", "out", "outs", "output", "outputs")
_BUILTIN_CLASS = re.compile(r"(?:(?:::)?mlir::\w+|Type)?")
_IMPLICIT_TERMINATOR = re.compile(r"SingleBlockImplicitTerminator<(.*)>::Impl")


def import_user_ops(
    dump: dict[str, Any], sources: Sequence[Path], is_wanted: Callable[[str], bool]
) -> dict[str, Entry]:
    """`sources` are the files that went into the dump."""
    importer, locate = Importer(dump), _locator(sources)
    ops = {name: op for op in instances(dump, "Op") if is_wanted(name := op_name(op))}
    entries = {name: importer.entry(op) for name, op in ops.items()}
    for name, op in ops.items():
        entry = entries[name]
        if "effects" not in entry and _defines_own_effects(op):
            entry["traits"] = [it for it in entry["traits"] if not it.endswith("TransformOpTrait")]
        if "RegionKindInterface" in entry.get("traits", ()):
            # Only C++ tells which of its regions are graphs.
            entry["traits"] = sorted({*entry["traits"], "HasOnlyGraphRegion"})
        entry |= without_defaults(
            {
                **{field: cleandoc(op[field] or "").strip() for field in ("summary", "description")},
                "destination": _destination(op, entry),
                "syntax_varies": "format" in entry and _spells_cpp_syntax(op, entry),
                "own_types": _own_types(op),
                "source": locate(op),
                **_region_flow(op, entries, importer),
            }
        )
    return entries


def _own_types(op: Record) -> list[str]:
    """The single values whose type is of a dialect's class, and not known to start with `<`."""
    names = []
    for variable, name in (*op["arguments"], *op["results"]):
        type_ = constraint_of(variable)
        if name and type_.is_a("TypeConstraint") and not type_.is_a("Variadic", "Optional"):
            cpp_name = type_["cppType"] or type_["cppClassName"] or ""
            is_builtin = _BUILTIN_CLASS.fullmatch(cpp_name.strip())
            if not is_builtin and not (type_["assemblyFormat"] or "").lstrip().startswith("`<`"):
                names.append(name)
    return names


def _defines_own_effects(op: Record) -> bool:
    """Its C++ then takes the place of the effects that a trait would give."""
    declaring = (trait for trait in flattened(op["traits"]) if trait.is_a("DeclareInterfaceMethods"))
    return any(trait["cppInterfaceName"] == "MemoryEffectOpInterface" for trait in declaring)


def _locator(sources: Sequence[Path]) -> Callable[[Record], tuple[str, int] | None]:
    """TableGen gives only the base name of a record's file, which several files may share."""
    lines_of = cache(lambda path: path.read_bytes().split(b"\n"))

    def locate(op: Record) -> tuple[str, int] | None:
        name, _, number = (op["!locs"] or [":0"])[-1].rpartition(":")
        line = int(number) - 1
        paths = [path for path in dict.fromkeys(sources) if path.name == Path(name).name]
        if len(paths) > 1:
            paths = [path for path in paths if op.name.encode() in b"".join(lines_of(path)[line : line + 1])]
        return (str(paths[0]), line) if paths else None

    return locate


def _region_flow(op: Record, entries: dict[str, Entry], importer: Importer) -> Entry:
    """Which operands become the arguments of the op's regions, and which op yields its results."""
    entry, traits = entries[op_name(op)], [*flattened(op["traits"])]
    named = entry.get("traits", ())
    if "RegionBranchOpInterface" not in named or "LoopLikeOpInterface" in named:
        return {}
    implicit = (_IMPLICIT_TERMINATOR.fullmatch(compact(trait["trait"])) for trait in traits)
    ends = {importer.op_of_class(found[1], op) for found in implicit if found} or {
        name
        for name, other in entries.items()
        if op_name(op) in other.get("parents", ()) and "Terminator" in other.get("traits", ())
    }
    if len(ends) != 1 or "ReturnLike" not in entries.get(end := ends.pop(), {}).get("traits", ()):
        return {}
    methods = [method for trait in traits for method in trait["alwaysOverriddenMethods"] or ()]
    operands = entry.get("operands", ())
    passes_all = "getEntrySuccessorOperands" in methods and [it.get("arity") for it in operands] == [
        "variadic"
    ]
    return {"yields": end, "arguments": [operands[0]["name"]] if passes_all else []}


def _destination(op: Record, entry: Entry) -> str:
    """The operand that a destination-style op writes, if its C++ or its names tell."""
    if "DestinationStyleOpInterface" not in entry.get("traits", ()):
        return ""
    stated = _DESTINATION.search(compact(extra_code(op)))
    wanted = (
        (stated[1].lower(),) if stated else () if "getDpsInits" in extra_code(op) else _USUAL_DESTINATIONS
    )
    names = [
        part["name"] for part in entry.get("operands", ()) if part["name"].replace("_", "").lower() in wanted
    ]
    return names[0] if len(names) == 1 else ""


def _spells_cpp_syntax(op: Record, entry: Entry) -> bool:
    """Whether the format has an attribute or property of which we cannot be sure where it ends."""
    spelled = Format(entry["format"]).attributes_spelled()
    return any(
        has_own_syntax(constraint_of(argument)) for argument, name in op["arguments"] if name in spelled
    )
