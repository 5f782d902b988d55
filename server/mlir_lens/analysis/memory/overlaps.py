"""Ops that overwrite input which they have yet to read."""

from collections.abc import Hashable, Iterator, Sequence

from mlir_lens.analysis.memory.fault import MemoryFault
from mlir_lens.analysis.memory.footprints import Footprint, shifts, surely_overlap, window_of
from mlir_lens.analysis.memory.numbers import Evaluation
from mlir_lens.interfaces.buffers import is_memref
from mlir_lens.interfaces.effects import known_effects
from mlir_lens.interfaces.functions import is_parameter
from mlir_lens.interfaces.reach import Sweeps
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import ShapedType


def overlap_in(op: Operation, evaluation: Evaluation) -> MemoryFault | None:
    for source, target in _pairs(op):
        assert source.value and target.value
        if _clash(source, target, window_of(source.value, evaluation), window_of(target.value, evaluation)):
            return overlap_fault(source, target)
    return None


def overlap_fault(source: Operand, target: Operand) -> MemoryFault:
    what = "it" if source.value is target.value else f"{source.name}, which it overlaps,"
    message = f"{target.name} is overwritten while {source.op.name} still has to read {what} as an input"
    return MemoryFault("overlapping-operands", target, message, [(source, "the input")])


def arguments_to_keep_apart(function: Operation) -> Iterator[tuple[int, int, Operation]]:
    """An input and an output that must not be one buffer, and the op that needs this on every run."""
    evaluation = Evaluation({})
    for op in function.regions[0].blocks[0].ops:
        for source, target in _pairs(op):
            assert source.value and target.value
            read, written = window_of(source.value, evaluation), window_of(target.value, evaluation)
            are_arguments = is_parameter(read.root) and is_parameter(written.root)
            is_whole = read.is_whole and written.is_whole and read.root is not written.root
            if are_arguments and is_whole and _clash(source, target, read, written._replace(root=read.root)):
                yield read.root.index, written.root.index, op


def _pairs(op: Operation) -> list[tuple[Operand, Operand]]:
    model = op.interface(Sweeps)
    effects = (known_effects(op) or ()) if model else ()
    written = [it.target for it in effects if it.kind == "write" and isinstance(it.target, Operand)]
    read = [use for use in op.operands if written and is_memref(use) and use not in written]
    inputs = [use for use in read if model and use.value and model.uses_elements(use)]
    return [(source, target) for source in inputs for target in written if target.value]


def _clash(source: Operand, target: Operand, read: Footprint, written: Footprint) -> bool:
    model = source.op.interface(Sweeps)
    if model is None or not surely_overlap(read, written):
        return False
    if read.is_whole and written.is_whole and model.reverses(source) != model.reverses(target):
        return model.covers(source) or model.covers(target)
    ours, theirs = _loops(source, model), _loops(target, model)
    if ours is None or theirs is None or not theirs:
        return False
    if read.is_whole and written.is_whole:
        return ours != theirs
    if read.spans is None or written.spans is None or read.is_regrouped or written.is_regrouped:
        return False
    ahead = shifts(read, written)
    if None in ahead:
        return False
    # The first element is written at once, and is read again in each round of a loop that skips the input.
    if not any(ahead) and None not in ours and {*ours} < {*theirs} and _is_static(target):
        return True
    if [it[1:3] for it in read.spans] != [it[1:3] for it in written.spans]:
        return False
    ours, theirs = _loops_of_root(source, read, model), _loops_of_root(target, written, model)
    if not any(ahead):
        return ours != theirs
    # Loops that run forwards have read all that an output behind them overwrites.
    is_forwards = ours == theirs == sorted(ours, key=str) and next(filter(None, ahead)) < 0
    return model.is_unordered or not is_forwards


def _loops(use: Operand, model: Sweeps) -> Sequence[Hashable] | None:
    """The loops that step through the operand's elements, slowest first."""
    subscripts, shape = model.subscripts(use), getattr(use.type, "shape", ())
    if subscripts is None or len(subscripts) != len(shape):
        return None
    loops = [loop for loop, size in zip(subscripts, shape, strict=True) if size != 1]
    # A window that slides over an image reads no element after the one that is being written.
    return None if None in loops and not _accumulates(use.op, model) else loops


def _loops_of_root(use: Operand, window: Footprint, model: Sweeps) -> Sequence[Hashable]:
    """The same in the order of the root's dimensions, which a view may have changed."""
    subscripts = model.subscripts(use) or ()
    kept = (it.dimension for it in window.spans or () if it.size != {1: 1})
    return [subscripts[at] for at in kept if at is not None and at < len(subscripts)]


def _is_static(use: Operand) -> bool:
    return isinstance(use.type, ShapedType) and use.type.is_static


def _accumulates(op: Operation, model: Sweeps) -> bool:
    return model.uses_elements(op.operands[-1])


def same_buffer(first: Value, second: Value, evaluation: Evaluation) -> bool:
    ours, theirs = window_of(first, evaluation), window_of(second, evaluation)
    return first is second or (ours.root is theirs.root and ours.is_whole and theirs.is_whole)
