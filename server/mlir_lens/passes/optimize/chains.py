"""Follows a tensor's buffer through the views on it and the ops that write it."""

from math import inf
from typing import Any

from mlir_lens.analysis.miscompile.boxes import place_at
from mlir_lens.analysis.one_shot.decisions import unit_of
from mlir_lens.analysis.one_shot.facts import TensorFacts
from mlir_lens.interfaces.bufferizable import Bufferizable
from mlir_lens.interfaces.buffers import is_memref
from mlir_lens.interfaces.functions import is_parameter
from mlir_lens.interfaces.required import value_of
from mlir_lens.interfaces.standard_models import Allocating, View
from mlir_lens.interfaces.unseen_accesses import LoadsGlobal, WritesPartly
from mlir_lens.ir.affine import Dim
from mlir_lens.ir.attributes import AffineMapAttr, ArrayAttr
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.remembered import per_function, per_parse
from mlir_lens.ir.types import TensorType
from mlir_lens.passes.empties import ALLOC_TENSOR, EMPTY

_BETWEEN_TENSORS_AND_MEMREFS = ("bufferization.to_tensor", "bufferization.to_buffer")


def is_plain(value: Value) -> bool:
    """An encoding may change what it means to fill or to slice a tensor."""
    return isinstance(value.type, TensorType) and value.type.ranked and not value.type.encoding


def is_blank(value: Value) -> bool:
    """Whether it is a new tensor with no contents yet."""
    op = value.owner
    return isinstance(op, Operation) and op.name in (EMPTY, ALLOC_TENSOR) and not op.segment("copy")


def is_fill(value: Value) -> bool:
    """Whether it is a new tensor that holds one number."""
    op = value.owner
    return isinstance(op, Operation) and op.name == "linalg.fill" and is_blank(value_of(op.operands[1]))


def viewed(value: Value) -> Value | None:
    """The tensor that the value is a view on."""
    op = value.owner
    is_view = isinstance(op, Operation) and isinstance(op.parsed.interfaces.get(Bufferizable), View)
    return value_of(value.op.operands[0]) if is_view else None


def is_whole_view(value: Value) -> bool:
    """For a view: whether it has the very elements of its source, in their order."""
    return value.op.name in ("tensor.expand_shape", "tensor.collapse_shape", "tensor.cast")


def base_of(value: Value, whole: bool = False) -> Value:
    while (source := viewed(value)) and (not whole or is_whole_view(value)):
        value = source
    return value


def is_overwritten(facts: TensorFacts, destination: Operand) -> bool:
    """Whether the op writes each element and reads none."""
    op, access = destination.op, facts.access(destination)
    if access.reads or not access.writes or access.pinned or not facts.model(op):
        return False
    if op.has("LinalgStructuredInterface"):
        return _visits_each_element_once(op, destination.index)
    partly = op.interface(WritesPartly)
    return partly is not None and not partly.gap(destination) and _is_measured(destination)


@per_parse
def _visits_each_element_once(op: Operation, output: int) -> bool:
    maps = op.attributes.get("indexing_maps")
    if not isinstance(maps, ArrayAttr):
        return op.name != "linalg.reduce"
    own = maps.items[output]
    return isinstance(own, AffineMapAttr) and (len(own.results), {*own.results}) == (
        own.dims,
        {*map(Dim, range(own.dims))},
    )


def _is_measured(destination: Operand) -> bool:
    place = place_at(destination)
    return place is not None and not place.is_masked


def destination_of(facts: TensorFacts, value: Value) -> Operand | None:
    """The operand that is written to make the value, if the value surely gets its buffer."""
    op = value.owner
    if not isinstance(op, Operation) or op.has("CallOpInterface") or not facts.model(op):
        return None
    links = facts.sources(value)
    if len(links) != 1 or not links[0].equivalent or not facts.access(links[0].operand).writes:
        return None
    keeps_buffer = all(_grows_from(facts, yielded, argument) for argument, yielded in links[0].provided)
    return links[0].operand if keeps_buffer else None


def _grows_from(facts: TensorFacts, value: Value, argument: Value) -> bool:
    while value is not argument:
        if (destination := destination_of(facts, value)) is None or value.block is not argument.block:
            return False
        value = value_of(destination)
    return True


def may_change_unseen(uses: "Uses", value: Value) -> bool:
    """Whether the tensor may be in a global or a memref that something writes, unknown to the analysis."""
    while True:
        base = base_of(value)
        if any(is_memref(result) for use in uses.of(base) for result in use.op.results):
            return True
        destination = destination_of(uses.facts, base)
        if destination is None:
            break
        value = value_of(destination)
        if is_blank(value) or is_fill(value):
            return False
    op = base.op
    if op.name == "bufferization.to_tensor":
        return len(value_of(op.operands[0]).uses) > 1 or not is_parameter(value_of(op.operands[0]))
    is_new = op.has("ConstantLike") or isinstance(op.interface(Bufferizable), Allocating)
    return not is_new and not is_parameter(base) and has_hidden_writers(unit_of(op))


@per_function
def has_hidden_writers(function: Operation) -> bool:
    """Whether any tensor of the function is in a global or a memref."""
    return any(op.name in _BETWEEN_TENSORS_AND_MEMREFS or op.interface(LoadsGlobal) for op in function.walk())


class Uses:
    """The uses of a tensor and of the views on it. Good until the tree changes."""

    def __init__(self, facts: TensorFacts) -> None:
        self.facts = facts
        self._of: dict[Value, list[Operand]] = {}
        self._last: dict[Value, Any] = {}

    def of(self, base: Value) -> list[Operand]:
        if base not in self._of:
            found, seen = [*base.uses], {base}
            for use in found:
                access = self.facts.access(use)
                for link in () if access.writes else access.links:
                    if link.value not in seen:
                        seen.add(link.value)
                        found += link.value.uses
            self._of[base] = found
        return self._of[base]

    def last(self, base: Value) -> Any:
        """The order of the last op in its block that uses it. One that is handed on never has a last."""
        if base not in self._last:
            self._last[base] = max((self._order(use, base) for use in self.of(base)), default=-inf)
        return self._last[base]

    def is_written(self, base: Value) -> bool:
        return any(self.facts.access(use).writes for use in self.of(base))

    def _order(self, use: Operand, base: Value) -> Any:
        op = use.op
        beside = op if op.block is base.block else base.block.ancestor_of(op)
        if (
            beside is None
            or op.has("Terminator")
            or any(map(is_memref, op.results))
            or not self.facts.model(op)
        ):
            return inf
        return beside.order
