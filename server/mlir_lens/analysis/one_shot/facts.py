"""What follows from the ops' models alone: accesses, links, and who wrote what a read sees."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from mlir_lens.analysis.verify.well_formed import is_well_formed
from mlir_lens.interfaces.bufferizable import Bufferizable
from mlir_lens.interfaces.bufferization_records import Access, Callee, Link, unknown_access
from mlir_lens.interfaces.control_flow import incoming
from mlir_lens.interfaces.options import Options
from mlir_lens.ir.definitions import BOUNDARY, IMPORTED
from mlir_lens.ir.dependencies import Memo, Table, context, reading_for
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.remembered import rests_on
from mlir_lens.ir.store import Store
from mlir_lens.ir.types import TensorType
from mlir_lens.pausing import checkpoint


class TensorFacts:
    """`describe_call` tells what a call's function does."""

    def __init__(
        self, options: Options, store: Store, describe_call: Callable[[Operation], Callee | None]
    ) -> None:
        self.options = options
        self.store = store
        self._allows = cache(options.allows)
        self._describe_call = describe_call
        local = store.until_op_changes
        self.access: Callable[[Operand], Access] = local(Memo(self._ask_access)).__getitem__
        self.sources: Callable[[Value], Sequence[Link]] = local(Memo(self._ask_sources)).__getitem__
        self.read_only_reason: Callable[[Value], str | None] = local(Memo(self._ask_read_only)).__getitem__
        self.is_well_formed: Callable[[Operation], bool] = local(Memo(is_well_formed)).__getitem__
        self._links_by_value = local(Memo(self._gather_links))
        self.yielded_links: Callable[[Operation], dict[Operand, list[Link]]] = local(
            Memo(self._gather_yielded)
        ).__getitem__
        self._callees = local(Memo(self._ask_callee))
        self._terminators = local(Memo(self._ask_terminator))
        self._defines: Table[Value, bool] = local(Table())
        self._is_read: dict[Value, bool] = store.until_any_change({})
        self._definitions: dict[Value, tuple[Value, ...]] = store.until_any_change({})

    def model(self, op: Operation) -> Bufferizable | None:
        """The op's model, unless it has none or the options leave the op out."""
        model: Any = op.parsed.interfaces.get(Bufferizable)
        # What we say of a project's op is a guess, so one that does not fit it is merely unknown.
        if model and IMPORTED in op.parsed.traits and not self.is_well_formed(op):
            return None
        return model if model is None or self._allows(op.name, BOUNDARY in op.parsed.traits) else None

    def checked_model(self, op: Operation) -> Bufferizable | None:
        """As `model`, for a question that only a valid op can answer."""
        model = self.model(op)
        if model and not self.is_well_formed(op):
            rests_on(op)
            raise InvalidIR(f"{op.name} is not valid")
        return model

    def callee(self, call: Operation) -> Callee | None:
        return self._callees[call] if "CallOpInterface" in call.parsed.traits and self.model(call) else None

    def _ask_callee(self, call: Operation) -> Callee | None:
        # When what this reads is dropped, the call counts as changed.
        with reading_for((self.store.ops, call)):
            return self._describe_call(call)

    def implicit_terminator(self, op: Operation) -> Operation | None:
        return self._terminators[op]

    def _ask_terminator(self, op: Operation) -> Operation | None:
        model = self.model(op)
        return model.make_implicit_terminator(op) if model and self.is_well_formed(op) else None

    def uses(self, value: Value) -> Sequence[Operand]:
        if value.uses:
            return value.uses
        implicit = self.implicit_terminator(value.block.region.op)
        return [use for use in implicit.operands if use.value is value] if implicit else ()

    def _ask_access(self, operand: Operand) -> Access:
        model = self.model(operand.op)
        if model is None or not (operand.is_tensor and self.is_well_formed(operand.op)):
            return unknown_access(operand)
        try:
            access = model.access(operand, self)
        except InvalidIR:
            return unknown_access(operand)
        if not all(link.value.is_tensor for link in access.links):
            return unknown_access(operand)
        type_ = operand.type
        # MLIR cannot copy a tensor of unknown rank.
        return access._replace(pinned=True) if isinstance(type_, TensorType) and not type_.ranked else access

    def links_to(self, value: Value) -> Sequence[Link]:
        return self._links_by_value[value.op].get(value, ())

    def _gather_links(self, op: Operation) -> dict[Value, list[Link]]:
        links: dict[Value, list[Link]] = {}
        for operand in op.operands:
            checkpoint()
            for link in self.access(operand).links if operand.is_tensor else ():
                links.setdefault(link.value, []).append(link)
        return links

    def _gather_yielded(self, op: Operation) -> dict[Operand, list[Link]]:
        """The links to the op's results, by the operand that they come from."""
        links: dict[Operand, list[Link]] = {}
        for result in op.results:
            for link in self.sources(result) if result.is_tensor else ():
                links.setdefault(link.operand, []).append(link)
        return links

    def _ask_sources(self, value: Value) -> Sequence[Link]:
        model = self.model(value.op)
        try:
            links = (model if model and self.is_well_formed(value.op) else _UNKNOWN).sources(value, self)
        except InvalidIR:
            return ()
        if value.is_argument and not links:
            # A branch links its operands to block arguments even in an op that knows nothing of blocks.
            jumps = [use for use in incoming(value) if use.is_tensor]
            links = [link for use in jumps for link in self.access(use).links if link.value is value]
        return [link for link in links if link.operand.is_tensor]

    def _ask_read_only(self, value: Value) -> str | None:
        op = value.op
        if model := self.model(op):
            return model.read_only_reason(value)
        if value.is_argument and op.has("FunctionOpInterface"):
            return "is an argument of a function whose boundary is not bufferized"
        return f"comes from {op.name}, which is not bufferized"

    def defines_contents(self, value: Value) -> bool:
        """Whether the value's contents were written where it is defined, and not just passed on."""
        defines = self._defines.get(value)
        if defines is None:
            under_way = context.under_way
            if value in under_way:
                return True
            under_way.add(value)
            try:
                defines = self._defines[value] = self._ask_defines(value)
            finally:
                under_way.discard(value)
        return defines

    def _ask_defines(self, value: Value) -> bool:
        op = value.op
        model = self.model(op)
        if value.is_argument or model is None or not self.is_well_formed(op):
            return True
        stated = model.defines_contents(value)
        if stated is not None:
            return stated
        sources = self.sources(value)
        if not sources or any(self.access(link.operand).writes for link in sources):
            return True

        def inside(other: Value) -> bool:
            return other.op is op or op.encloses(other.op)

        starts = [link.operand for link in sources] if op.regions else []
        found = (self.trace(start, lambda v: not inside(v) or self.defines_contents(v)) for start in starts)
        return any(inside(end) and self.defines_contents(end) for ends in found for end in ends)

    def definitions(self, value: Value) -> tuple[Value, ...]:
        """The values whose writes a read of `value` may see. None at all means undefined contents."""
        if self._defines.get(value):
            return (value,)
        known = self._definitions
        if value in known:
            return known[value]
        pending, entered = [value], set()
        while pending:
            current = pending[-1]
            if self.defines_contents(current):
                known[pending.pop()] = (current,)
                continue
            earlier = [link.operand.value for link in self.sources(current) if link.operand.value]
            if current in entered:
                known[pending.pop()] = tuple(
                    {found: 0 for other in earlier for found in known.get(other, ())}
                )
            else:
                entered.add(current)
                pending += [other for other in earlier if other not in known and other not in entered]
        return known[value]

    def is_read(self, value: Value) -> bool:
        """Whether the contents are read, directly or through ops that only make views."""
        known = self._is_read
        if value in known:
            return known[value]
        seen = {value}
        path = [(value, self._views_until_read(value))]
        while path:
            following = next(path[-1][1], False)
            if following is False:
                path.pop()
            elif not isinstance(following, Value) or known.get(following):
                known.update((on_path, True) for on_path, _ in path)
                return True
            elif following not in seen and following not in known:
                seen.add(following)
                path.append((following, self._views_until_read(following)))
        known.update(dict.fromkeys(seen, False))
        return False

    def _views_until_read(self, value: Value) -> Iterator[Value | bool]:
        """The views on `value`, or `True` on meeting a read."""
        for use in self.uses(value):
            access = self.access(use)
            if access.reads:
                yield True
            elif not access.writes:
                yield from (link.value for link in access.links)

    def needs_contents(self, operand: Operand) -> bool:
        """Whether the op, or a later read of a view that it makes, depends on the operand's contents."""
        access = self.access(operand)
        return access.reads or (not access.writes and any(self.is_read(link.value) for link in access.links))

    def trace(
        self, start: Operand, stops: Callable[[Value], bool], follows: Callable[[Link], bool] | None = None
    ) -> list[Value]:
        """Where the ways back from `start` end: at a value that `stops`, or that has no way further.

        As in MLIR, a value that is reached a second time also counts as an end.
        """
        ends, seen = [], set()
        pending = dict.fromkeys([start.value] if start.value else [])
        while pending:
            value, _ = pending.popitem()
            links = () if value in seen or stops(value) or not self.model(value.op) else self.sources(value)
            seen.add(value)
            followed = [link.operand.value for link in links if follows is None or follows(link)]
            if not links or len(followed) < len(links):
                ends.append(value)
            pending.update(dict.fromkeys(filter(None, followed)))
        return ends


_UNKNOWN = Bufferizable()
