"""All the steps, for a module or a function: on tensors, then bufferization, then on memrefs."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Literal, NamedTuple

from mlir_lens.analysis.bufferization import has_tensor_semantics
from mlir_lens.analysis.costs import Cost
from mlir_lens.analysis.figures import Figures, figures_of
from mlir_lens.analysis.memory.calls import functions_under
from mlir_lens.analysis.one_shot.decisions import unit_of
from mlir_lens.dialects.scf.loops import YIELD_NOT_EQUIVALENT
from mlir_lens.interfaces.bufferization_records import Refusal
from mlir_lens.interfaces.functions import has_body
from mlir_lens.interfaces.options import Options
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.passes.arena import Arena, layout_of, pack_into_arenas
from mlir_lens.passes.bufferize import engine
from mlir_lens.passes.cse import cse
from mlir_lens.passes.dealloc import Unfreed, insert_deallocs
from mlir_lens.passes.loops.allocations import hoist, is_allocation, is_loop, loop_hoists
from mlir_lens.passes.optimize.self_copies import erase_self_copies
from mlir_lens.refactor.batch import callees_first
from mlir_lens.refactor.bufferize.action import require_storable_elements
from mlir_lens.refactor.gate import Gate
from mlir_lens.refactor.optimize.tensors import optimize_tensors, runs_cse_first, tensor_ops
from mlir_lens.rewrite.declined import Declined
from mlir_lens.syntax.chunk import chunk_of

ArenaOwner = Literal["function", "caller"]


class Request(NamedTuple):
    """`survives_cse` left open means: if a RUN line has a CSE before it bufferizes."""

    stops_at_tensors: bool = False
    survives_cse: bool | None = None
    arena: ArenaOwner | None = None


class Leftover(NamedTuple):
    copy: Cost
    reason: str


class Report(NamedTuple):
    """The figures of each function before and after, and what could not be helped."""

    figures: dict[Operation, tuple[Figures, Figures]]
    copies: list[Leftover]
    unfreed: list[Unfreed]
    arenas: dict[Operation, Sequence[Arena]]
    # Why each of these buffers is in no arena.
    unpacked: dict[Value, str]


def optimize(
    gate: Gate, target: Operation, request: Request, bufferize: Callable[[], object] | None = None
) -> Report:
    """For a valid function or module. Raises Refusal if One-Shot Bufferize would stop, or else Declined.

    `bufferize` stands in for that step, and may take along other functions.
    """
    document, rewriter = gate.document, gate.rewriter
    functions = [target] if target.has("FunctionOpInterface") else [*functions_under(target)]
    survives_cse = runs_cse_first(document) if request.survives_cse is None else request.survives_cse
    survives_cse &= request.stops_at_tensors
    before = _figures(gate, target, functions, survives_cse)
    left = [
        Leftover(*found)
        for function in callees_first(functions)
        if any(map(has_tensor_semantics, tensor_ops(function)))
        for found in optimize_tensors(gate, function, survives_cse)
    ]
    unfreed: list[Unfreed] = []
    arenas, unpacked = {}, dict[Value, str]()
    if not request.stops_at_tensors:
        mark = rewriter.mark
        (bufferize or partial(_bufferize, gate, target))()
        changed = (
            dict.fromkeys(map(unit_of, dict.fromkeys(rewriter.changed_since(mark)))) if bufferize else {}
        )
        along = [it for it in changed if it not in before and it.has("FunctionOpInterface") and has_body(it)]
        for function in [*functions, *along]:
            erase_self_copies(rewriter, function)
            _hoist(gate, function)
        unfreed = [it for scope in [target, *along] for it in insert_deallocs(rewriter, scope)]
        for function in callees_first(functions) if request.arena else ():
            unpacked.update(layout_of(function).left_out)
            arenas[function] = pack_into_arenas(rewriter, function, from_caller=request.arena == "caller")
    after = _figures(gate, target, functions, survives_cse)
    return Report({it: (before[it], after[it]) for it in functions}, left, unfreed, arenas, unpacked)


def _figures(
    gate: Gate, target: Operation, functions: Sequence[Operation], after_cse: bool
) -> dict[Operation, Figures]:
    mark = gate.rewriter.mark
    if after_cse:
        cse(gate.rewriter, target)
    figures = {function: figures_of(gate.document.analysis_of(function), function) for function in functions}
    if after_cse:
        gate.rewriter.undo(mark)
    return figures


def _bufferize(gate: Gate, target: Operation) -> None:
    def under(options: Options) -> None:
        engine.bufferize(gate.rewriter, target, options, gate.document.copy_op, starts_afresh=True)

    require_storable_elements([target])
    options = gate.document.choice(chunk_of(target)).options
    options = options._replace(test_analysis_only=False, print_conflicts=False)
    try:
        under(options)
    except Refusal as refusal:
        if refusal.rule != YIELD_NOT_EQUIVALENT:
            raise
        # MLIR forbids that for fear of leaks, and the next steps free what a loop allocates.
        under(options._replace(allow_return_allocs_from_loops=True))


def _hoist(gate: Gate, function: Operation) -> None:
    """Not if buffers that took turns in a loop would then raise the peak."""
    looped = [op for op in tensor_ops(function) if is_allocation(op) and any(map(is_loop, op.ancestors()))]
    hoists = loop_hoists(looped)
    if not hoists:
        return
    analysis = gate.document.analysis_of(function)
    needed = figures_of(analysis, function).live_bytes
    with suppress(Declined), gate.rewriter.attempt():
        hoist(gate.rewriter, hoists)
        if figures_of(analysis, function).live_bytes > needed:
            raise Declined("That would raise the peak.")
