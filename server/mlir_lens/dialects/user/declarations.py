"""An `[ops."dialect.op"]` section of mlir-lens.toml."""

from collections.abc import Mapping, Sequence
from typing import Any

from mlir_lens.dialects.table import Entry, TableError
from mlir_lens.dialects.user.behaviour import Behaviour, Reference

_ON_OPERANDS = ("reads", "writes", "frees")
_KEYS: dict[str, type] = {
    **dict.fromkeys((*_ON_OPERANDS, "allocates", "traits", "arguments"), list),
    **dict.fromkeys(("aliases", "views"), dict),
    **dict.fromkeys(("format", "summary", "yields"), str),
}
_SHAPES: dict[type, str] = {list: "a list", dict: "a table", str: "a string"}

# All that can be said of an op that has no ODS: any operands, results and regions, whose effects count.
UNDECLARED: Entry = {
    **{key: [{"name": key, "arity": "variadic"}] for key in ("operands", "results", "regions", "successors")},
    "traits": ["NoTerminator", "RecursiveMemoryEffects", "WithoutODS"],
}


def check_keys(section: object, keys: Mapping[str, type]) -> dict[str, Any]:
    if not isinstance(section, dict):
        raise TableError("it must be a table")
    for key, value in section.items():
        if key not in keys:
            raise TableError(f"'{key}' is not one of {', '.join(sorted(keys))}")
        if not isinstance(value, keys[key]):
            raise TableError(f"'{key}' must be {_SHAPES[keys[key]]}")
    return section


def strings(section: Mapping[str, Any], key: str) -> Sequence[str]:
    items: list[str] = section.get(key, [])
    if not all(isinstance(item, str) for item in items):
        raise TableError(f"'{key}' must be a list of strings")
    return items


def declare(declaration: object, entry: Entry) -> tuple[Entry, Behaviour | None]:
    """The op's entry with the declaration's additions, and the behaviour that it states, if any."""
    section = check_keys(declaration, _KEYS)
    entry = entry | {"traits": [*entry.get("traits", ()), *strings(section, "traits")]}
    if "summary" in section:
        entry["summary"] = section["summary"]
    if "format" in section:
        from mlir_lens.dialects.ods.assembly_format import parse_format

        entry |= {"format": parse_format(section["format"], entry), "syntax_varies": False}

    def checked(reference: object, what: str) -> Reference:
        names = [part["name"] for part in entry.get(f"{what}s", ())]
        if isinstance(reference, str) and reference.removeprefix("-").isdecimal():
            reference = int(reference)
        if isinstance(reference, str) and reference in names:
            return reference
        if type(reference) is not int:
            raise TableError(
                f"{reference!r} names no {what}; give a number{''.join(f', {n}' for n in names)}"
            )
        has_list = any(part.get("arity") == "variadic" for part in entry.get(f"{what}s", ()))
        if not has_list and not -len(names) <= reference < len(names):
            raise TableError(f"there is no {what} {reference}; they count from 0")
        return reference

    if "arguments" in section:
        entry["arguments"] = [checked(it, "operand") for it in section["arguments"]]
    if "yields" in section:
        entry["yields"] = section["yields"]
        if "." not in entry["yields"]:
            raise TableError("'yields' must be the full name of the op that ends the regions")
    if section.keys() <= {"format", "summary", "traits", "arguments", "yields"}:
        return entry, None
    listed = {key: [checked(it, "operand") for it in section[key]] for key in _ON_OPERANDS if key in section}
    return entry, Behaviour(
        reads=listed.get("reads"),
        writes=listed.get("writes", ()),
        frees=listed.get("frees", ()),
        allocates=[checked(it, "result") for it in section.get("allocates", ())],
        aliases=[
            (checked(result, "result"), checked(operand, "operand"), key == "aliases")
            for key in ("aliases", "views")
            for result, operand in section.get(key, {}).items()
        ],
    )
