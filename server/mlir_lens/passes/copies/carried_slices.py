"""Takes a slice from a loop's own argument, where the loop takes it from the tensor that it started with.

That is the same data if no other iteration has put anything into the slice by then.
"""

from collections.abc import Iterator
from functools import partial

from mlir_lens.analysis.index_values import IndexValues, Linear, is_never_negative
from mlir_lens.interfaces.control_flow import CountedLoop
from mlir_lens.interfaces.indices import AtMost, Mixed, constant
from mlir_lens.interfaces.required import value_of
from mlir_lens.interfaces.subsets import Slice, SubsetExtraction, SubsetInsertion
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.passes.copies.fix import Fix
from mlir_lens.passes.loops.iter_args import yielded_to
from mlir_lens.passes.motion.speculation import is_inside
from mlir_lens.rewrite.declined import Declined, described
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.workspace.document import Document


def slice_the_argument(document: Document, operand: Operand) -> Fix | None:
    """`operand` starts the loop, is what the slice is taken from, or derives from the slice."""
    decisions = document.analysis_of(operand.op).decisions
    taken = [
        value.op.operands[0] for value in decisions.lineage(value_of(operand), ()) if _slice_taken(value.op)
    ]
    for use in [operand, *reversed(taken)]:
        for argument in _arguments_started_by(value_of(use)):
            is_related = argument.op is use.op or (argument.op.encloses(use.op) and _slice_taken(use.op))
            if is_related and (fix := _fix(value_of(use), argument)):
                return fix
    return None


def _fix(source: Value, argument: Value) -> Fix | None:
    loop = argument.op
    slices = [use for use in source.uses if _slice_taken(use.op) and loop.encloses(use.op)]
    if not slices:
        return None
    proven = {use: found for use in slices if (found := _innermost_equal(argument, use.op))}
    if not proven:
        raise Declined(
            f"Another iteration of {described(loop)} may write the part of {argument.name} that "
            f"{described(slices[0].op)} takes from {source.name}."
        )
    title = f"Slice {next(iter(proven.values())).name} in place of {source.name}"
    return Fix(title, partial(_rewrite, proven), rests_on=[loop, *(use.op for use in proven)])


def _rewrite(proven: dict[Operand, Value], rewriter: Rewriter) -> None:
    with rewriter.together():
        for use, argument in proven.items():
            rewriter.set_operand(use, argument)


def _slice_taken(op: Operation) -> Slice | None:
    extraction = op.interface(SubsetExtraction)
    return extraction.extracted(op).slice if extraction else None


def _arguments_started_by(value: Value) -> Iterator[Value]:
    for use in value.uses:
        if use.op.interface(CountedLoop):
            yield use.op.regions[0].arguments[use.index - len(use.op.operands)]


def _innermost_equal(argument: Value, extraction: Operation) -> Value | None:
    """`argument`, or one of an inner loop that it starts, which holds the slice as the loop began with it."""
    read, writes = _slice_taken(extraction), _writes_into(argument)
    if read is None or writes is None or not all(_never_meet(argument.op, read, write) for write in writes):
        return None
    inner = (other for other in _arguments_started_by(argument) if other.op.encloses(extraction))
    return next(filter(None, (_innermost_equal(other, extraction) for other in inner)), argument)


def _writes_into(argument: Value) -> list[Slice] | None:
    """All the slices by which one iteration changes what it carries, or `None` if it does anything else."""
    if argument.op.has("HasParallelRegion"):
        end = argument.block.terminator
        inserting = [use.op for use in argument.uses if end and end.encloses(use.op)]
        places = [model.inserted(op)[1].slice for op in inserting if (model := op.interface(SubsetInsertion))]
        return [*filter(None, places)] if len(places) == len(inserting) and all(places) else None
    writes, value, seen = [], value_of(yielded_to(argument)), set()
    while value is not argument:
        op = value.op
        if value.is_argument or value in seen or not argument.op.encloses(op):
            return None
        seen.add(value)
        if op.interface(CountedLoop):
            inner = _writes_into(op.regions[0].arguments[value.index - len(op.results)])
            earlier = op.operands[value.index - len(op.results)]
        elif insertion := op.interface(SubsetInsertion):
            earlier, place = insertion.inserted(op)[1]
            inner = [place] if place else None
        else:
            return None
        if inner is None:
            return None
        writes += inner
        value = value_of(earlier)
    return writes


def _never_meet(loop: Operation, read: Slice, write: Slice) -> bool:
    """Whether `read` misses `write` of every earlier iteration, and in a parallel loop of every later one."""
    model = loop.interface(CountedLoop)
    if model is None or (loop.has("HasParallelRegion") and not IndexValues().same_slice(read, write)):
        return False
    counters = zip(loop.regions[0].arguments, model.steps(loop), strict=False)
    return all(_lies_behind(loop, counter, step, read, write) for counter, step in counters)


def _lies_behind(loop: Operation, counter: Value, step: Mixed, read: Slice, write: Slice) -> bool:
    """In some dimension both move on with `counter` alone, and a step takes `read` past all of `write`."""
    indices = IndexValues()

    def is_fixed(form: Linear) -> bool:
        return all(term == 1 or (isinstance(term, Value) and not is_inside(term, loop)) for term in form)

    for ours, stride, theirs, size, their_stride in zip(read.offsets, read.strides, *write, strict=True):
        first, second = {**indices.linear(ours)}, {**indices.linear(theirs)}
        pace = first.pop(counter, 0)
        if pace <= 0 or second.pop(counter, 0) != pace or not (is_fixed(first) and is_fixed(second)):
            continue
        for most in _upper_bounds(indices, size) if constant(stride) == constant(their_stride) == 1 else ():
            if is_never_negative([(1, first), (pace, indices.linear(step)), (-1, second), (-1, most)]):
                return True
    return False


def _upper_bounds(indices: IndexValues, size: Mixed) -> Iterator[Linear]:
    yield indices.linear(size)
    op = value_of(size).defining_op if isinstance(size, Operand) else None
    if op and (model := op.interface(AtMost)):
        yield from map(indices.of_formula, model.bounds(op))
