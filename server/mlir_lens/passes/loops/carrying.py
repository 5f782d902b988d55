"""Moves a round trip's load in front of its loop and its store behind it, and carries the value between."""

from mlir_lens.interfaces.required import value_of
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.passes.loops.iter_args import (
    append_iter_arg,
    initial_of,
    model_of,
    replace_iter_arg,
    yielded_to,
)
from mlir_lens.passes.loops.round_trips import Proof, RoundTrip
from mlir_lens.rewrite import ops
from mlir_lens.rewrite.builder import Builder
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.names import derived
from mlir_lens.rewrite.printing.printer import type_of
from mlir_lens.rewrite.rewriter import Rewriter


def carry(rewriter: Rewriter, loop: Operation, trip: RoundTrip, proof: Proof) -> None:
    load, store, tensor = trip.load.container.op, trip.store.container.op, trip.argument
    loaded, stored = load.results[0], store.operands[trip.store.data.index]
    if tensor and not loop.results[tensor.index - 1].name:
        raise Declined("Nothing names the results of the loop.")
    with rewriter.together():
        before, after = rewriter.before(loop), rewriter.after(loop)
        for op in proof.needed:
            before.put(op)
        runs = model_of(loop).runs_at_all(loop, before) if proof.needs_guard else None
        whole = value_of(initial_of(tensor)) if tensor else None
        # Where nothing else in the loop uses the tensor, the part takes its place.
        takes_place = tensor is not None and [*trip.others] == [yielded_to(tensor)]
        result = loop.results[tensor.index - 1] if tensor else None
        later_uses, loaded_uses = [*result.uses] if result else [], [*loaded.uses]

        name, final_name = loaded.name or "carried", derived(stored.value, "final")
        initial_name = derived(loaded, "init")
        rewriter.rename(loaded, derived(loaded, "loaded") if runs else initial_name)
        initial = _run_under(runs, before, load, None, initial_name)[0]
        if tensor and takes_place:
            argument, final = replace_iter_arg(rewriter, tensor, initial, name)
        else:
            argument, final = append_iter_arg(rewriter, loop, initial, name, final_name)
        for use in loaded_uses:
            if use in loaded.uses:
                rewriter.set_operand(use, argument)
        rewriter.set_operand(yielded_to(argument), _forward(rewriter, trip, argument))

        rewriter.set_operand(stored, final)
        if whole and result:
            rewriter.set_operand(trip.load.container, whole)
            container = whole if takes_place else result
            rewriter.set_operand(trip.store.container, container)
            updated_name = derived(whole, "updated")
            rewriter.rename(store.results[0], "written" if runs else updated_name)
            updated = _run_under(runs, after, store, container, updated_name)[0]
            for use in later_uses:
                rewriter.set_operand(use, updated)
        else:
            _run_under(runs, after, store, None, "")


def _forward(rewriter: Rewriter, trip: RoundTrip, current: Value) -> Value:
    """Lets each later load's uses take the value that was stored last, and gives the final one."""
    for member in trip.members:
        op = member.container.op
        if member is trip.load:
            continue
        if isinstance(member.data, Value):
            rewriter.replace_uses(member.data, current)
        else:
            current = value_of(member.data)
            for updated in op.results:
                rewriter.replace_uses(updated, value_of(member.container))
        if member is not trip.store:
            rewriter.erase(op)
    return current


def _run_under(
    condition: Value | None, builder: Builder, op: Operation, otherwise: Value | None, name: str
) -> list[Value]:
    """Moves the op to the builder's place, and gives what stands for its results there."""
    if condition is None:
        builder.put(op)
        return [*op.results]
    rewriter, types = builder.rewriter, [*map(type_of, op.results)]
    choice = ops.choice(builder, condition, types, name)
    taken, *other = (rewriter.at_end(region.blocks[0]) for region in choice.regions)
    taken.put(op)
    for branch in other:
        taken.create("scf.yield", op.results)
        branch.create("scf.yield", [otherwise or branch.value("ub.poison", (), types[0], name="unused")])
    return [*choice.results]
