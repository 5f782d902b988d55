"""Carry a memory round trip in iter_args.

When each iteration of an `scf.for` or `affine.for` loads one place and stores it again, the load moves in
front of the loop, the store behind it, and the value travels through the yield. It works on the loads and
stores of `memref`, `affine` and `vector`, and on elements, vectors and slices of a tensor that the loop
carries. It is declined if anything else in the loop may touch the place, also through an alias or a callee,
or may let another thread do so. The arguments of a private function count as distinct if they are at every
call. If the loop may not run, the load and the store are put under the condition that it does; a slice of a
tensor then has to be surely in bounds.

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

from mlir_lens.ir.nodes import Operation
from mlir_lens.passes.loops.carrying import carry
from mlir_lens.passes.loops.iter_args import has_iter_args
from mlir_lens.passes.loops.round_trips import RoundTrips, accesses_place
from mlir_lens.refactor.action import Offer
from mlir_lens.rewrite.declined import Declined
from mlir_lens.workspace.document import Document

_MOST_OFFERS = 8


def applies_to(op: Operation) -> bool:
    return has_iter_args(op) or (accesses_place(op) and has_iter_args(op.block.region.op))


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    loop = op.block.region.op if accesses_place(op) else op
    if not has_iter_args(loop):
        return
    trips = RoundTrips(loop, document.analysis_of(loop).facts)
    found, near_misses = 0, []
    for trip in trips if op is loop else trips.involving(op):
        if found < _MOST_OFFERS:
            loaded = trip.load.container.op.results[0].name
            title = f"Carry {loaded or 'the value'} in iter_args, not in {trip.load.container.name}"
            try:
                proof = trips.prove(trip)
            except Declined as refusal:
                near_misses.append(Offer(title, reason=str(refusal)))
            else:
                yield Offer(
                    title, partial(carry, loop=loop, trip=trip, proof=proof), key=loaded if found else ""
                )
                found += 1
    yield from () if found else near_misses[:1]
