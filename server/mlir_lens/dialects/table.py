"""The stored form of a dialect's ops, and the definitions that it gives."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from mlir_lens.interfaces.effects import Effect, MemoryEffects
from mlir_lens.ir.definitions import Declared, DeclaredAttribute, OpDefinition, TypeRule
from mlir_lens.ir.interface import Implementations, implementations_of
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.syntax.formats.interpreter import Format
from mlir_lens.syntax.formats.reading import segments

FORMAT_VERSION = 1
_VERBATIM = (
    "default_dialect",
    "same_types",
    "alike",
    "parents",
    "syntax_varies",
    "summary",
    "description",
    "own_types",
    "source",
)

# What a table says of one op: fields of `OpDefinition`, its "effects" and its "destination" operand.
Entry = dict[str, Any]


class TableError(Exception):
    """A dialect that cannot be loaded. The message is for the user."""


def table_text(entries: Mapping[str, Entry]) -> str:
    """JSON with one op a line. Type constraints repeat a lot, so ops refer to them by number."""
    constraints: dict[str, int] = {}

    def numbered(predicate: Any) -> int:
        return constraints.setdefault(_compact(predicate), len(constraints))

    ops = [
        f"{_compact(name)}:{_compact(_with_constraints(entries[name], numbered))}" for name in sorted(entries)
    ]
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
        self._entries: dict[str, Entry] = stored["ops"]
        self._constraints = stored["constraints"]
        self.names = self._entries.keys()

    def entry(self, name: str) -> Entry:
        return _with_constraints(self._entries[name], self._constraints.__getitem__)


def _with_constraints(entry: Entry, convert: Callable[[Any], Any]) -> Entry:
    def converted(part: dict[str, Any]) -> dict[str, Any]:
        return part | {"accepts": convert(part["accepts"])} if "accepts" in part else part

    return entry | {key: [*map(converted, entry[key])] for key in ("operands", "results") if key in entry}


def define(name: str, entry: Entry, interfaces: Implementations) -> OpDefinition:
    """Declared effects, then what is attached to the op's traits, fill the gaps in `interfaces`."""
    if "effects" in entry:
        interfaces.setdefault(MemoryEffects, DeclaredEffects(entry["effects"]))
    for trait in entry.get("traits", ()):
        for kind, implementation in implementations_of(trait).items():
            interfaces.setdefault(kind, implementation)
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
        format=format_ if format_ and format_.is_readable(name) else None,
        attributes=[DeclaredAttribute(**fields) for fields in entry.get("attributes", ())],
        type_rules=[TypeRule(*rule) for rule in entry.get("type_rules", ())],
        **{key: entry[key] for key in _VERBATIM if key in entry},
    )


class DeclaredEffects(MemoryEffects):
    """Each effect is given as the fields of `Effect`, with the name of an operand or result as its target."""

    def __init__(self, effects: Sequence[dict[str, Any]]) -> None:
        self._effects = [(fields.get("target"), Effect(**fields)) for fields in effects]

    def effects(self, op: Operation) -> Sequence[Effect]:
        return [
            effect._replace(target=target)
            for name, effect in self._effects
            for target in (_values_named(op, name) if name else [None])
        ]


def _values_named(op: Operation, name: str) -> Sequence[Operand | Value]:
    return op.segment(name) or results_named(op, name)


def results_named(op: Operation, name: str) -> Sequence[Value]:
    """The results that ODS calls `name`."""
    declared = op.parsed.definition.results if op.parsed.definition else ()
    at = (segments(declared, len(op.results), {}) or {}).get(name)
    return op.results[at] if at else ()
