"""Erases the copies from a memref to itself that bufferization leaves for `-cse -canonicalize`."""

from collections.abc import Hashable

from mlir_lens.analysis.index_values import IndexValues
from mlir_lens.interfaces.buffers import Copies, is_memref
from mlir_lens.interfaces.control_flow import CountedLoop
from mlir_lens.interfaces.indices import constant
from mlir_lens.interfaces.required import value_of
from mlir_lens.interfaces.subsets import slice_of
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.ir.types import MemRefType
from mlir_lens.passes.cse import effects_within, is_removable
from mlir_lens.pausing import checkpoint
from mlir_lens.rewrite.rewriter import Rewriter

_RESHAPES = ("memref.expand_shape", "memref.collapse_shape")


def erase_self_copies(rewriter: Rewriter, function: Operation) -> None:
    """Also the views that only they used. The two sides of a copy have one shape."""
    views, copies = _Views(), []
    for op in function.walk():
        if op.interface(Copies) and len(op.operands) == 2 and all(map(is_memref, op.operands)):
            checkpoint()
            source, target = map(value_of, op.operands)
            if views.elements(source) == views.elements(target):
                copies.append(op)
    with rewriter.together():
        for op in copies:
            _erase(rewriter, op)


def _erase(rewriter: Rewriter, op: Operation) -> None:
    sources = dict.fromkeys(value.op for use in op.operands if not (value := value_of(use)).is_argument)
    rewriter.erase(op)
    for source in sources:
        is_unused = not source.regions and not any(result.uses for result in source.results)
        if is_unused and not rewriter.is_erased(source) and is_removable(source, effects_within(source)):
            _erase(rewriter, source)


class _Views:
    def __init__(self) -> None:
        self._indices = IndexValues()
        self._known: dict[Value, Hashable] = {}

    def elements(self, value: Value) -> Hashable:
        """Equal for two memrefs only if they have the same elements in the same order."""
        chain = []
        while value not in self._known:
            chain.append(value)
            self._known[value] = value
            if (same := self._same_as(value)) is None:
                self._known[value] = self._of_slice(value) if value.op.name == "memref.subview" else value
            else:
                value = same
        self._known.update(dict.fromkeys(chain, self._known[value]))
        return self._known[value]

    def _same_as(self, value: Value) -> Value | None:
        op = value.op
        if op.name in (*_RESHAPES, "memref.cast"):
            return value_of(op.operands[0])
        if not op.interface(CountedLoop) or not op.results:
            return None
        number = value.index - len(op.regions[0].arguments if value.is_argument else op.results)
        argument, end = op.regions[0].arguments[number], op.regions[0].blocks[0].ops[-1]
        yielded: Value | None = value_of(end.operands[number])
        while yielded and yielded.block is argument.block and not yielded.is_argument:
            yielded = None if yielded.op.name in _RESHAPES else self._same_as(yielded)
        # A loop that yields the memref that it was given has that one throughout.
        return value_of(op.operands[number]) if yielded is argument else None

    def _of_slice(self, value: Value) -> Hashable:
        source, place = value_of(value.op.operands[0]), slice_of(value.op)
        assert isinstance(source.type, MemRefType)
        numbers = tuple(
            tuple(frozenset(self._indices.linear(item).items()) for item in part) for part in place
        )
        is_whole = [*map(constant, place.sizes)] == [*source.type.shape] and source.type.is_static
        if is_whole and all(constant(stride) == 1 for stride in place.strides):
            return self.elements(source)
        # A reshape keeps the order of the elements, so only with the shape do indices name the same ones.
        return (
            self.elements(source),
            source.type.shape if source.type.is_static else self._unreshaped(source),
            numbers,
        )

    def _unreshaped(self, value: Value) -> Value:
        while value.op.name not in _RESHAPES and (same := self._same_as(value)):
            value = same
        return value
