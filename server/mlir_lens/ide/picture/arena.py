"""Where `--arena` would put each buffer of a function, as a timeline that the picture can draw."""

from collections.abc import Mapping
from copy import copy
from itertools import accumulate
from typing import NamedTuple

from mlir_lens.analysis.costs import Size
from mlir_lens.analysis.lifetimes import Lifetime, Timeline
from mlir_lens.ide.costs.lenses import functions_in, timeline_for
from mlir_lens.interfaces.options import Options
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.remembered import per_chunk
from mlir_lens.passes.arena import layout_of
from mlir_lens.refactor.bufferize.files import bufferized
from mlir_lens.rewrite.declined import Declined
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.syntax.lexical import skip_blank
from mlir_lens.text.display import counted, show_bytes
from mlir_lens.text.positions import Position
from mlir_lens.workspace.document import Document


class Packing(NamedTuple):
    """The arenas of several memory spaces lie on one another, and `size` is their sum.

    For a function on tensors the timeline is of its bufferized form, and `sources` leads back from that.
    """

    timeline: Timeline
    offsets: Mapping[Lifetime, int]
    size: int
    summary: str
    sources: Mapping[Operation, Operation]


def packing_of(document: Document, function: Operation) -> Packing:
    """Raises Declined if there is nothing to pack."""
    return _remembered(function, function, document, document.choice(chunk_of(function)).options)


@per_chunk
def _remembered(_: Operation, function: Operation, document: Document, __: Options) -> Packing:
    if not any(value.is_tensor for op in function.walk() for value in (*op.results, *op.arguments)):
        return _packed(document, function, {})
    text, source_lines, failure = bufferized(document)
    later = document.with_text(text)
    forms = (it for chunk in later.chunks for it in functions_in(chunk) if it.symbol == function.symbol)
    form = next((it for it in forms if source_lines[it.line] >= function.line), None)
    if failure or form is None:
        raise Declined(f"The function has to be bufferized first, and cannot be: {failure}")

    def source_of(op: Operation) -> Operation:
        line = max(source_lines[op.line], function.line)
        source = document.op_at(Position(line, skip_blank(document.buffer.lines[line], 0)))
        return function if source.is_root else source

    return _packed(later, form, {op: source_of(op) for op in form.walk()})


def _packed(document: Document, function: Operation, sources: Mapping[Operation, Operation]) -> Packing:
    timeline, (arenas, left_out) = timeline_for(document, function), layout_of(function)
    if not arenas:
        raise Declined("The function allocates no buffer that can have a fixed place in an arena.")
    known = {buffer.op: buffer for buffer in timeline.lifetimes if buffer.allocated}
    offsets, changes, size = {}, [0] * (len(timeline.ops) + 1), 0
    for arena in arenas:
        for value, offset, length, first, last, _ in arena.slots:
            buffer = copy(known.get(value.op) or Lifetime(value.name, value.op, Size(length), first, True))
            buffer.first, buffer.last, buffer.size = first, last, Size(length)
            offsets[buffer] = size + offset
            changes[first] += length
            changes[last + 1] -= length
        size += arena.size
    usage = [*accumulate(changes[:-1])]
    summary = f"{counted(len(offsets), 'buffer')} in {counted(len(arenas), 'arena')} of {show_bytes(size)}"
    summary += f" · {show_bytes(sum(arena.live for arena in arenas))} needed"
    summary += f" · {counted(len(left_out), 'buffer')} left out" if left_out else ""
    timeline = timeline._replace(
        lifetimes=[*offsets], usage=usage, held=usage, peak_place=usage.index(max(usage)), live_at_peak=[]
    )
    return Packing(timeline, offsets, size, summary, sources)
