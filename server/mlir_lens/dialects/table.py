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
_VERBATIM = ("default_dialect", "same_types", "alike", "parents", "syntax_varies", "summary", "description")

# What a table says of one op. Its keys are fields of `OpDefinition`, and "effects".
Entry = dict[str, Any]


class TableError(Exception):
    """A dialect that cannot be loaded. The message is for the user."""


def table_text(entries: Mapping[str, Entry]) -> str:
    """JSON with one op a line. Type constraints repeat a lot, so ops refer to them by number."""
    constraints: dict[str, int] = {}

    def shortened(part: dict[str, Any]) -> dict[str, Any]:
        if "accepts" not in part:
            return part
        return part | {"accepts": constraints.setdefault(_compact(part["accepts"]), len(constraints))}

    ops = []
    for name, entry in sorted(entries.items()):
        values = {key: [*map(shortened, entry[key])] for key in ("operands", "results") if key in entry}
        ops.append(f"{_compact(name)}:{_compact(entry | values)}")
    listed, keyed = ",\n".join(constraints), ",\n".join(ops)
    return f'{{"format":{FORMAT_VERSION},"constraints":[\n{listed}\n],"ops":{{\n{keyed}\n}}}}\n'


def _compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


class Table:
    def __init__(self, text: str | bytes) -> None:
        stored = json.loads(text)
        if stored["format"] != FORMAT_VERSION:
            raise TableError(
                f"the table has format {stored['format']}, and this mlir-lens reads format {FORMAT_VERSION}; "
                "make it again with 'mlir-lens dialect import'"
            )
        self.entries: dict[str, Entry] = stored["ops"]
        self._constraints = stored["constraints"]

    def define(self, name: str, interfaces: Implementations) -> OpDefinition:
        """Declared effects are added to `interfaces`, unless hand-written ones are there."""
        entry = self.entries[name]
        if "effects" in entry:
            interfaces.setdefault(MemoryEffects, DeclaredEffects(entry["effects"]))
        format_ = Format(entry["format"]) if "format" in entry else None
        return OpDefinition(
            name,
            interfaces,
            operands=self._parts(entry.get("operands", ())),
            results=self._parts(entry.get("results", ())),
            regions=self._parts(entry.get("regions", ())),
            successors=self._parts(entry.get("successors", ())),
            traits=frozenset(entry.get("traits", ())),
            format=format_ if format_ and format_.is_readable(name) else None,
            attributes=[DeclaredAttribute(**fields) for fields in entry.get("attributes", ())],
            type_rules=[TypeRule(*rule) for rule in entry.get("type_rules", ())],
            **{key: entry[key] for key in _VERBATIM if key in entry},
        )

    def _parts(self, stored: Sequence[dict[str, Any]]) -> list[Declared]:
        return [
            Declared(
                **fields | ({"accepts": self._constraints[fields["accepts"]]} if "accepts" in fields else {})
            )
            for fields in stored
        ]


class DeclaredEffects(MemoryEffects):
    """Each effect is given as the fields of `Effect`, with the name of an operand or result as its target."""

    def __init__(self, effects: Sequence[dict[str, Any]]) -> None:
        self._effects = [(fields.get("target"), Effect(**fields)) for fields in effects]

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
