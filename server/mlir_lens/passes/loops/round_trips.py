"""Finds the places that each iteration of a loop loads and stores, and proves them safe to carry."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from mlir_lens.analysis.index_values import IndexValues, Linear, is_never_negative
from mlir_lens.analysis.memory.aliases import runs_on_the_spot
from mlir_lens.analysis.memory.facts import Access
from mlir_lens.analysis.memory.program import memory_of
from mlir_lens.analysis.one_shot.facts import TensorFacts
from mlir_lens.interfaces.buffers import HandsOver, global_named_by
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.interfaces.indices import Extent, Mixed
from mlir_lens.interfaces.places import AccessesAffinePlace, AccessesPlace, Place
from mlir_lens.interfaces.required import value_of
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.store import program_order
from mlir_lens.lazy import lazy
from mlir_lens.passes.loops.iter_args import body_of, yielded_to
from mlir_lens.passes.loops.separation import is_one_to_one, may_touch, synchronising_op
from mlir_lens.passes.motion.reordering import require_unseen_as_tensor
from mlir_lens.passes.motion.speculation import Varies, needed_ahead
from mlir_lens.rewrite.declined import Declined, described


class RoundTrip(NamedTuple):
    """`load` is the first of the body's own loads of a place, and `store` the last store, which follows it.

    `members` are all the loads and stores of the place. For a tensor, `argument` is the iter_arg that
    holds it and `others` are the ops on its other parts.
    """

    load: Place
    store: Place
    members: Sequence[Place]
    argument: Value | None = None
    others: Sequence[Operand] = ()


class Proof(NamedTuple):
    """`needed` are the ops that have to leave the loop first."""

    needed: Sequence[Operation]
    needs_guard: bool


def accesses_place(op: Operation) -> bool:
    return bool(op.interface(AccessesPlace) or op.interface(AccessesAffinePlace))


def place_of(op: Operation) -> Place | None:
    model = op.interface(AccessesPlace) or op.interface(AccessesAffinePlace)
    return model.place(op) if model else None


def is_store(place: Place) -> bool:
    return isinstance(place.data, Operand)


def _places_in(tensor: Value) -> list[Place]:
    places = [place for use in tensor.uses if (place := place_of(use.op)) and place.container is use]
    return sorted(places, key=lambda place: program_order(place.container.op))


def _keeps_to_lanes(trip: RoundTrip) -> bool:
    """Whether each loaded element affects nothing but what is stored in its own place."""
    stored = {member.data for member in trip.members}
    reached = [member.data for member in trip.members if isinstance(member.data, Value)]
    seen = set(reached)
    for use in (use for value in reached for use in value.uses if use not in stored):
        if not use.op.has("Elementwise") or not use.op.has("AlwaysSpeculatableImplTrait"):
            return False
        reached += [result for result in use.op.results if result not in seen]
        seen.update(use.op.results)
    return True


class RoundTrips:
    def __init__(self, loop: Operation, facts: TensorFacts) -> None:
        self._facts = facts
        self._loop = loop
        self._body = body_of(loop)
        self._memory = memory_of(loop)
        self._indices = IndexValues()

    def __iter__(self) -> Iterator[RoundTrip]:
        own = filter(None, map(place_of, self._body.ops))
        if any(not place.container.is_tensor for place in own):
            places = filter(None, map(place_of, self._loop.walk()))
            yield from self._among([place for place in places if not place.container.is_tensor])
        for argument in self._body.arguments:
            if argument.is_tensor:
                yield from self._of_tensor(argument)

    def involving(self, op: Operation) -> Iterator[RoundTrip]:
        """For one of the body's own loads or stores."""
        place = place_of(op)
        tensor = value_of(place.container) if place and place.container.is_tensor else None
        while tensor and tensor.defining_op and (earlier := place_of(tensor.op)) and is_store(earlier):
            tensor = value_of(earlier.container)
        if tensor is None:
            trips = iter(self)
        else:
            trips = self._of_tensor(tensor) if tensor.owner is self._body else iter(())
        return (trip for trip in trips if any(member.container.op is op for member in trip.members))

    def prove(self, trip: RoundTrip) -> Proof:
        """Raises Declined."""
        load, store, name = trip.load, trip.store, trip.load.container.name
        moved = [*load.container.op.operands, *store.container.op.operands]
        passed = {store.data, *((load.container, store.container) if trip.argument else ())}
        try:
            needed = needed_ahead([use for use in moved if use not in passed], self._loop)
        except Varies as varies:
            raise Declined(f"{varies.use.name} may differ from one iteration to the next.") from None
        for member in trip.members:
            op = member.container.op
            if member.is_masked:
                raise Declined(f"{described(op, True)} is masked, so it leaves out a part of the vector.")
            if member.clips and not self._fits(member) and not _keeps_to_lanes(trip):
                raise Declined(f"{described(op, True)} may run over the bounds of {name}.")
            if is_store(member) and op.block is not self._body:
                raise Declined(f"{described(op, True)} writes the same place from a nested region.")
            if not runs_on_the_spot(op, self._loop):
                raise Declined(f"{described(op, True)} may run at some later time.")
        flow = self._loop.interface(RegionFlow)
        count = flow.trip_count(self._loop) if flow else None
        if count == 0:
            raise Declined("The loop never runs.")
        if trip.argument:
            self._check_tensor(trip, trip.argument)
        else:
            self._check_memref(trip)
        # Putting back an unchanged part of a tensor does no harm, but any write to memory might.
        needs_guard = not count and not (trip.argument and self._fits(load))
        if needs_guard and load.data.is_tensor:
            raise Declined(f"The loop may not run, and then this part of {name} may not exist.")
        return Proof(needed, needs_guard)

    def _among(self, places: Sequence[Place]) -> Iterator[RoundTrip]:
        """`places` are in the order in which they see each other's stores."""
        groups: dict[Hashable, list[Place]] = {}
        for place in places:
            forms = [
                *self._offsets(place),
                *(self._indices.linear(n) for part in place.slice[1:] for n in part),
            ]
            numbers = tuple(frozenset(form.items()) for form in forms)
            key = self._container_of(place), numbers, place.data.type, place.arrangement
            groups.setdefault(key, []).append(place)
        for members in groups.values():
            own = [place for place in members if place.container.op.block is self._body]
            stores = [*filter(is_store, own)]
            if stores and not is_store(own[0]):
                yield RoundTrip(own[0], stores[-1], members)

    def _offsets(self, place: Place) -> list[Linear]:
        if place.subscripts is None:
            return [*map(self._indices.linear, place.slice.offsets)]
        return [*map(self._indices.of_formula, place.subscripts)]

    def _container_of(self, place: Place) -> Value | Operation | None:
        """Tensors are compared only along one chain of updates."""
        if place.container.is_tensor:
            return None
        buffer = self._memory.uncast(value_of(place.container))
        return global_named_by(buffer.op) or buffer

    def _of_tensor(self, argument: Value) -> Iterator[RoundTrip]:
        """Follows the iter_arg through the stores that update it in turn."""
        uses: list[Operand] = []
        places: list[Place] = []
        version: Value | None = argument
        while version:
            uses += version.uses
            here = _places_in(version)
            updates = [p for p in here if is_store(p) and p.container.op.block is self._body]
            places += [*(p for p in here if not is_store(p)), *updates[:1]]
            version = updates[0].container.op.results[0] if updates else None
        for trip in self._among(places):
            members = {member.container for member in trip.members}
            others = [use for use in uses if use not in members]
            yield trip._replace(argument=argument, others=others)

    def _check_tensor(self, trip: RoundTrip, argument: Value) -> None:
        yielded = yielded_to(argument)
        versions = {use.value for use in (*trip.others, *(member.container for member in trip.members))}
        if yielded not in trip.others or any(map(is_store, _places_in(value_of(yielded)))):
            raise Declined(f"The loop yields {yielded.name} for {argument.name}, not its last update.")
        for use in trip.others:
            if use is yielded or use.op.has("ShapedDimOpInterface"):
                continue
            place = place_of(use.op)
            if not place or place.container is not use or not self._are_disjoint(trip.load, place):
                raise Declined(f"{described(use.op, True)} may use the same part of {use.name}.")
            if is_store(place) and use.op.results[0] not in versions:
                raise Declined(f"{described(use.op, True)} makes a second version of {use.name}.")

    @lazy
    def _accesses(self) -> list[Access]:
        return [*self._memory.accesses(self._loop)]

    def _check_memref(self, trip: RoundTrip) -> None:
        buffer, name = value_of(trip.load.container), trip.load.container.name
        members = {member.container.op for member in trip.members}
        is_shared = not self._is_thread_local(buffer)
        for access in self._accesses:
            op = access.op
            if op in members or access.kind == "allocate":
                continue
            touches = may_touch(access, buffer)
            if access.kind == "unknown" and (touches or is_shared):
                raise Declined(f"The effects of {described(op)} are unknown, so it may use {name}.")
            if touches and not self._is_elsewhere(trip.load, op):
                other = access.value.name if access.value else "memory"
                what = f"the same part of {name}" if other == name else f"{other}, which may overlap {name}"
                raise Declined(f"{described(op, True)} may {access.kind} {what}.")
        for op in filter(None, map(synchronising_op, self._loop.walk())) if is_shared else ():
            raise Declined(f"{described(op, True)} may let another thread use {name}.")
        require_unseen_as_tensor(buffer, self._body.ops, self._facts)

    def _is_thread_local(self, buffer: Value) -> bool:
        for origin in self._memory.origins(buffer):
            if not isinstance(origin.source, Value) or not self._memory.is_private(origin):
                return False
            for outer in self._loop.ancestors():
                if outer.encloses(origin.source.op):
                    break
                # Only the ops whose regions run on the same thread say how they hand values over.
                if not outer.interface(HandsOver):
                    return False
        return True

    def _is_elsewhere(self, ours: Place, op: Operation) -> bool:
        theirs = place_of(op)
        if theirs is None or self._container_of(theirs) is not self._container_of(ours):
            return False
        return is_one_to_one(value_of(ours.container)) and self._are_disjoint(ours, theirs)

    def _are_disjoint(self, first: Place, second: Place) -> bool:
        if not first.is_measured or not second.is_measured:
            return False
        return any(
            self._ends_by(ours, dimension, self._offsets(theirs)[dimension])
            and self._constant(theirs.slice.strides[dimension], 0) > 0
            for ours, theirs in ((first, second), (second, first))
            for dimension in range(len(first.slice.sizes))
        )

    def _fits(self, place: Place) -> bool:
        """Whether the place is surely within the bounds of its container."""
        return place.is_measured and all(
            offset.keys() <= {1}
            and offset.get(1, 0) >= 0
            and self._ends_by(place, dimension, self._indices.linear(Extent(place.container, dimension)))
            for dimension, offset in enumerate(self._offsets(place))
        )

    def _ends_by(self, place: Place, dimension: int, limit: Linear) -> bool:
        """Whether every index of the place in this dimension is below `limit`."""
        size, step = place.slice.sizes[dimension], self._constant(place.slice.strides[dimension], 0)
        # limit - (offset + (size - 1) * stride + 1)
        room = (
            (1, limit),
            (-1, self._offsets(place)[dimension]),
            (-step, self._indices.linear(size)),
            (1, self._indices.linear(step - 1)),
        )
        return step > 0 and is_never_negative(room)

    def _constant(self, item: Mixed, otherwise: int) -> int:
        form = self._indices.linear(item)
        return form.get(1, 0) if form.keys() <= {1} else otherwise
