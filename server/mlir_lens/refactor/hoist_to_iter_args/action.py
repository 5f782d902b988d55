"""Carry a memory round trip in iter_args.

When each iteration of an `scf.for` loads one place and stores it again, the load moves in front of the loop,
the store behind it, and the value travels through the yield. It works on `memref.load` and `store`, on
`vector.transfer_read` and `transfer_write` of a memref or of a tensor that the loop carries, and on
`tensor.extract_slice` and `insert_slice`. It is declined if anything else in the loop may touch the place,
also through an alias or a callee. If the loop may not run, the load and the store are put under the
condition that it does; a slice of a tensor then has to be surely in bounds.

Before:

    func.func @sum(%values: memref<64xf32>) -> f32 {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c64 = arith.constant 64 : index
      %zero = arith.constant 0.0 : f32
      %total = memref.alloca() : memref<f32>
      memref.store %zero, %total[] : memref<f32>
      $0scf.for %i = %c0 to %c64 step %c1 {
        %old = memref.load %total[] : memref<f32>
        %value = memref.load %values[%i] : memref<64xf32>
        %new = arith.addf %old, %value : f32
        memref.store %new, %total[] : memref<f32>
      }
      %result = memref.load %total[] : memref<f32>
      return %result : f32
    }

After:

    func.func @sum(%values: memref<64xf32>) -> f32 {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c64 = arith.constant 64 : index
      %zero = arith.constant 0.0 : f32
      %total = memref.alloca() : memref<f32>
      memref.store %zero, %total[] : memref<f32>
      %old_init = memref.load %total[] : memref<f32>
      %new_final = scf.for %i = %c0 to %c64 step %c1 iter_args(%old = %old_init) -> (f32) {
        %value = memref.load %values[%i] : memref<64xf32>
        %new = arith.addf %old, %value : f32
        scf.yield %new : f32
      }
      memref.store %new_final, %total[] : memref<f32>
      %result = memref.load %total[] : memref<f32>
      return %result : f32
    }
"""

from collections.abc import Iterator
from functools import partial
from textwrap import indent

from mlir_lens.interfaces.places import AccessesPlace
from mlir_lens.interfaces.required import value_of
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.refactor.action import Declined, Offer
from mlir_lens.refactor.hoist_to_iter_args.round_trips import Proof, RoundTrip, RoundTrips
from mlir_lens.refactor.toolkit.editing import indentation_step, insert_after, insert_before
from mlir_lens.refactor.toolkit.iter_args import (
    Carried,
    append_iter_arg,
    body_of,
    initial_of,
    is_for,
    replace_iter_arg,
    require_editable,
    yielded_to,
)
from mlir_lens.refactor.toolkit.motion import Motion, Spellings
from mlir_lens.refactor.toolkit.names import stem_of
from mlir_lens.refactor.toolkit.results import add_results
from mlir_lens.refactor.toolkit.statements import written_type
from mlir_lens.syntax.layout import operand_span
from mlir_lens.text.edits import TextEdit
from mlir_lens.workspace.document import Document

_MOST_OFFERS = 8


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    loop = op.block.region.op if op.interface(AccessesPlace) else op
    if not is_for(loop):
        return
    trips = RoundTrips(loop, document.analysis_of(loop).facts)
    found: list[Offer] = []
    near_misses = []
    for trip in trips:
        if op is loop or any(member.container.op is op for member in trip.members):
            loaded = trip.load.container.op.results[0].name
            title = f"Carry {loaded or 'the value'} in iter_args, not in {trip.load.container.name}"
            try:
                require_editable(loop)
                build = partial(_edits, document, loop, trip, trips.prove(trip))
                key = loaded if found else ""
                found.append(Offer(title, build, key=key, joins_tensors=bool(trip.argument)))
            except Declined as refusal:
                near_misses.append(Offer(title, reason=str(refusal)))
            if len(found) == _MOST_OFFERS:
                break
    yield from found or near_misses[:1]


def _edits(document: Document, loop: Operation, trip: RoundTrip, proof: Proof) -> list[TextEdit]:
    motion = Motion(document, loop)
    load, store = trip.load.container.op, trip.store.container.op
    loaded = load.results[0]
    needed = [motion.take_to(op, loop.block.region) for op in proof.needed]
    argument = motion.widen(loaded, loop.regions[0], "carried")
    initial = motion.names.derived(loaded, "init")
    carried = Carried(argument, initial, _forward(motion, trip, argument), written_type(document, loaded))
    for member in trip.members:
        if member.container.op not in (load, store):
            motion.drop(member.container.op)
    in_load: Spellings = {loaded: motion.names.derived(loaded, "loaded") if proof.needs_guard else initial}
    if trip.argument:
        in_load[trip.load.container] = initial_of(trip.argument).name
        in_store, edits = _carry_part(motion, trip, trip.argument, carried)
    else:
        final, edits = _append(motion, loop, trip, carried)
        in_store = {trip.store.data: final}
    if proof.needs_guard:
        first, last = _guarded(motion, loop, trip, carried, in_load, in_store)
    else:
        first, last = motion.take(load, in_load), motion.take(store, in_store)
    around = [insert_before(document, loop, [*needed, first]), insert_after(document, loop, [last])]
    return [*around, *motion.edits(overridden_by=edits)]


def _append(motion: Motion, loop: Operation, trip: RoundTrip, carried: Carried) -> tuple[str, list[TextEdit]]:
    """The name of the new result, and the edits."""
    stem = stem_of(trip.store.container.op.operands[0].value, "")
    (final,), edits = add_results(motion.document, loop, motion.names, [f"{stem}_final" if stem else "final"])
    return final, [*edits, *append_iter_arg(motion.document, loop, carried)]


def _carry_part(
    motion: Motion, trip: RoundTrip, tensor: Value, carried: Carried
) -> tuple[Spellings, list[TextEdit]]:
    """For a part of the iter_arg `tensor`: the names in the moved store, and the edits to the loop."""
    loop, store = tensor.op, trip.store
    initial, result = initial_of(tensor), loop.results[tensor.index - 1]
    if not result.name:
        raise Declined("Nothing names the results of the loop.")
    if [*trip.others] == [yielded_to(tensor)]:
        # Nothing else in the loop uses the tensor, so the part takes its place.
        whole, final, edits = initial.name, result.name, replace_iter_arg(tensor, carried)
    else:
        whole = f"{result.name}#0" if len(loop.results) == 1 else result.name
        final, edits = _append(motion, loop, trip, carried)
        later_uses = {*map(operand_span, result.uses)}
        edits = [edit for edit in edits if edit.span not in later_uses]
    updated = motion.names.derived(initial.value, "updated")
    motion.respell(result, updated)
    return {store.container.op.results[0]: updated, store.data: final, store.container: whole}, edits


def _forward(motion: Motion, trip: RoundTrip, current: str) -> str:
    """Let each load's uses take the value that was stored last, and give the final one."""
    for member in trip.members:
        if isinstance(member.data, Value):
            motion.respell(member.data, current)
        else:
            current = motion.name_of(value_of(member.data))
            for updated in member.container.op.results:
                motion.respell(updated, motion.name_of(value_of(member.container)))
    return current


def _guarded(
    motion: Motion,
    loop: Operation,
    trip: RoundTrip,
    carried: Carried,
    in_load: Spellings,
    in_store: Spellings,
) -> tuple[str, str]:
    """The load and the store, each run only if the loop does."""
    document, load, store = motion.document, trip.load.container.op, trip.store.container.op
    runs, unused = motion.names.fresh("runs"), motion.names.fresh("unused")
    step = indentation_step(document, loop)

    def choice(result: str, type_: str, taken: list[str], other: list[str]) -> str:
        """Each branch is its statements, and then the value that it yields."""
        first, second = (
            indent("\n".join([*statements, f"scf.yield {value} : {type_}"]), step)
            for *statements, value in (taken, other)
        )
        return f"{result} = scf.if {runs} -> ({type_}) {{\n{first}\n}} else {{\n{second}\n}}"

    predicate = "ult" if "unsignedCmp" in loop.attributes else "slt"
    bounds = f"{loop.operand('lowerBound').name}, {loop.operand('upperBound').name}"
    test = f"{runs} = arith.cmpi {predicate}, {bounds} : {written_type(document, body_of(loop).arguments[0])}"
    loading = [motion.take(load, in_load), in_load[trip.load.data]]
    first = choice(carried.initial, carried.type, loading, [f"{unused} = ub.poison : {carried.type}", unused])
    if store.results:
        result, written = store.results[0], motion.names.fresh("written")
        storing = [motion.take(store, {**in_store, result: written}), written]
        last = choice(
            in_store[result], written_type(document, result), storing, [in_store[trip.store.container]]
        )
    else:
        last = f"scf.if {runs} {{\n{indent(motion.take(store, in_store), step)}\n}}"
    return f"{test}\n{first}", last
