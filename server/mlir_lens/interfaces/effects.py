"""Memory effects, as MLIR's MemoryEffectOpInterface reports them."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from mlir_lens.ir.interface import Interface
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import MemRefType

EffectKind = Literal["read", "write", "allocate", "free"]


class Effect(NamedTuple):
    """An effect on one operand, result or block argument, or with no `target` on memory at large.

    `resource` is empty for the default one, and `full_region` says that the whole buffer is covered.
    """

    kind: EffectKind
    target: Operand | Value | None = None
    full_region: bool = False
    resource: str = ""
    stage: int = 0


class MemoryEffects(Interface):
    # False for an op that spells out its effects but lacks MLIR's interface, so that passes assume the worst.
    seen_by_passes = True

    def effects(self, op: Operation) -> Sequence[Effect] | None:
        """`None` where they follow from other ops that are not known."""
        raise NotImplementedError


def own_effects(op: Operation) -> Sequence[Effect] | None:
    """The effects of `op` apart from those of its regions, or `None` if they are not known."""
    if model := op.interface(MemoryEffects):
        return model.effects(op)
    return () if op.has("RecursiveMemoryEffects") else None


def declares_effects(op: Operation) -> bool:
    """Whether MLIR's own passes know the effects of `op`."""
    model = op.interface(MemoryEffects)
    return model.seen_by_passes if model else op.has("RecursiveMemoryEffects")


def known_effects(op: Operation) -> Sequence[Effect] | None:
    """The op's own effects, or `None` if they are unknown or the op is malformed."""
    try:
        return own_effects(op) if op.parsed.understood else None
    except InvalidIR:
        return None


def on_memrefs(kind: EffectKind, operands: Iterable[Operand], full_region: bool = False) -> list[Effect]:
    """Tensors are values, so using one has no effect on memory."""
    return [
        Effect(kind, operand, full_region) for operand in operands if isinstance(operand.type, MemRefType)
    ]
