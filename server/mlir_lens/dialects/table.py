"""The stored form of a dialect's ops, and the definitions that it gives."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from mlir_lens.interfaces.effects import Effect, MemoryEffects
from mlir_lens.ir.definitions import Declared, DeclaredAttribute, OpDefinition, TypeRule
from mlir_lens.ir.interface import Implementations
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.syntax.formats.interpreter import Format
from mlir_lens.syntax.formats.reading import segments

FORMAT_VERSION = 1

# What a table says of one op. Its keys are fields of `OpDefinition`, and "effects".
Entry = dict[str, Any]


def table_text(entries: Mapping[str, Entry]) -> str:
    """JSON with one op a line, so that a change to an op shows as a change to its line."""
    lines = [
        f"{json.dumps(name)}:{json.dumps(entries[name], separators=(',', ':'))}" for name in sorted(entries)
    ]
    return f'{{"format":{FORMAT_VERSION},"ops":{{\n' + ",\n".join(lines) + "\n}}\n"


def define(name: str, entry: Entry, interfaces: Implementations) -> OpDefinition:
    """Declared effects are added to `interfaces`, unless hand-written ones are there."""
    if "effects" in entry:
        interfaces.setdefault(MemoryEffects, DeclaredEffects(entry["effects"]))
    format_ = Format(entry["format"]) if "format" in entry else None

    def parts(key: str) -> list[Declared]:
        return [Declared(**fields) for fields in entry.get(key, ())]

    return OpDefinition(
        name,
        interfaces,
        operands=parts("operands"),
        results=parts("results"),
        regions=parts("regions"),
        successors=parts("successors"),
        traits=frozenset(entry.get("traits", ())),
        default_dialect=entry.get("default_dialect", ""),
        format=format_ if format_ and format_.is_readable(name) else None,
        attributes=[DeclaredAttribute(**fields) for fields in entry.get("attributes", ())],
        same_types=entry.get("same_types", ()),
        type_rules=[TypeRule(*rule) for rule in entry.get("type_rules", ())],
    )


class DeclaredEffects(MemoryEffects):
    """Each effect is given as the fields of `Effect`, with the name of an operand or result as its target."""

    def __init__(self, effects: Sequence[Mapping[str, Any]]) -> None:
        self._effects = [(fields.get("target"), Effect(**{**fields, "target": None})) for fields in effects]

    def effects(self, op: Operation) -> Sequence[Effect]:
        return [
            effect._replace(target=target)
            for name, effect in self._effects
            for target in (values_named(op, name) if name else [None])
        ]


def values_named(op: Operation, name: str) -> Sequence[Operand | Value]:
    """The operands or results that ODS calls `name`."""
    if name in op.shape.segments or op.shape.definition is None:
        return op.segment(name)
    return op.results[(segments(op.shape.definition.results, len(op.results), {}) or {}).get(name, slice(0))]
