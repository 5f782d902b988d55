"""Steps through a sequence, and keeps track of what each handle stands for and which are consumed."""

from collections.abc import Collection, Iterable, Iterator

from mlir_lens.dialects.transform.effects import HANDLES, PAYLOAD
from mlir_lens.interfaces.bufferization_records import Refusal
from mlir_lens.interfaces.effects import known_effects
from mlir_lens.interfaces.options import Options
from mlir_lens.interfaces.transforms import Handle, Stop, Transform
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Block, Operand, Operation, Value
from mlir_lens.ir.types import DialectType
from mlir_lens.refactor.transform.sequences import SEQUENCE, is_entry_point
from mlir_lens.rewrite.declined import Declined
from mlir_lens.workspace.settings import CopyOp

# No op that we interpret adds or removes one of these.
_LASTING = frozenset({"builtin.module", "func.func"})


def consumes(use: Operand) -> bool | None:
    """`None` where the op's effects are not known."""
    effects = known_effects(use.op)
    if effects is None:
        return None
    return any(it.kind == "free" and it.resource == HANDLES and it.target is use for it in effects)


def _may_modify_payload(op: Operation) -> bool:
    effects = known_effects(op)
    return effects is None or any(it.kind == "write" and it.resource == PAYLOAD for it in effects)


def _inner_first(op: Operation) -> Iterator[Operation]:
    for child in op.children:
        yield from _inner_first(child) if child.name else ()
    yield op


class Interpreter:
    """As it stands it edits nothing, and knows only what does not depend on edits. Its subclass makes them.

    `handles` lacks those that are not known or are consumed. `defined` keeps what each first stood for.
    """

    def __init__(self, module: Operation) -> None:
        self.module = module
        self.handles: dict[Value, Handle] = {}
        self.defined: dict[Value, Handle] = {}
        self.consumed: dict[Value, Operand] = {}
        self._bodies_are_outdated = False
        self._all_is_outdated = False

    def search(self, root: Operation, names: Collection[str] | None) -> Iterable[Operation] | None:
        is_lasting = names is not None and _LASTING.issuperset(names)
        if self._all_is_outdated or (self._bodies_are_outdated and not is_lasting):
            return None
        return _inner_first(root)

    def bufferize(self, targets: Handle, options: Options, copy_op: CopyOp) -> Handle:
        self._bodies_are_outdated = True
        return [*targets]

    def hoist_allocations(self, targets: Handle) -> None:
        self._bodies_are_outdated = True

    def eliminate_empties(self, targets: Handle) -> None:
        self._bodies_are_outdated = True

    def allocate_empties(self, empties: Handle) -> Handle | None:
        self._bodies_are_outdated = True
        return None

    def steps(self, sequence: Operation) -> Iterator[Stop | None]:
        """Each fault, after which it goes on as far as it can tell, and `None` after each op."""
        body = sequence.regions[0].blocks[0]
        if is_entry_point(sequence):
            yield from self._define(body.arguments[:1], [[self.module]])
        if body.arguments[1:]:
            yield Stop(sequence, f"nothing gives a value to {body.arguments[1].name}")
        yield from self._block(body)

    def _define(self, values: Iterable[Value], handles: Iterable[Handle | None]) -> Iterator[Stop | None]:
        for value, handle in zip(values, handles, strict=False):
            if handle is not None:
                self.handles[value], self.defined[value] = [*handle], [*handle]
                if misfit := _misfit(value, handle):
                    yield Stop(value.op, misfit)
        yield None

    def _held_by(self, uses: Iterable[Operand]) -> list[Handle | None]:
        return [self.handles.get(use.value) if use.value else None for use in uses]

    def _block(self, block: Block) -> Iterator[Stop | None]:
        for op in block.ops:
            for use in op.operands:
                if use.value and (consumer := self.consumed.get(use.value)):
                    yield Stop(op, _consumed_message(use, consumer), "transform-consumed-handle", use)
            if op.name == SEQUENCE and op.parsed.understood and op.regions[0].blocks:
                yield from self._sequence(op)
            elif (model := op.interface(Transform)) and op.operands:
                yield from self._transform(op, model)
            elif op.name != "transform.yield":
                yield from self._foreign(op)

    def _sequence(self, op: Operation) -> Iterator[Stop | None]:
        body = op.regions[0].blocks[0]
        yield from self._define(body.arguments, self._held_by(op.operands) or [[self.module]])
        yield from self._block(body)
        yielded = self._held_by(body.terminator.operands if body.terminator else ())
        self._consume(op)
        yield from self._define(op.results, yielded)

    def _transform(self, op: Operation, model: Transform) -> Iterator[Stop | None]:
        targets, result = self._held_by(op.operands)[0], None
        faults = [*model.faults(op, targets or [])]
        yield from faults
        self._consume(op)
        if targets is None or faults:
            self._bodies_are_outdated |= _may_modify_payload(op)
        else:
            try:
                result = model.run(op, targets, self)
            except Stop as stop:
                yield stop
            except Refusal as refusal:
                yield Stop(op, f"One-Shot Bufferize stops at {refusal.op.name}: {refusal.message}")
            except Declined as refusal:
                yield Stop(op, str(refusal).removesuffix("."))
            except InvalidIR:
                yield Stop(op, f"{op.name}, or the IR that it would edit, is not well formed")
        yield from self._define(op.results, [result])

    def _foreign(self, op: Operation) -> Iterator[Stop | None]:
        yield Stop(op, f"{op.name or 'this text'} is not among the transform ops that mlir-lens runs")
        for block in (block for region in op.regions for block in region.blocks):
            # The region may not run, so what it consumes may still be there afterwards.
            consumed = {**self.consumed}
            yield from self._block(block)
            self.consumed = consumed
        self._consume(op)
        if _may_modify_payload(op):
            self._all_is_outdated = True
            self.handles = {
                value: ops
                for value, ops in self.handles.items()
                if _LASTING.issuperset(it.name for it in ops)
            }

    def _consume(self, op: Operation) -> None:
        """A handle goes, and with it every other to the same ops or to ops within them."""
        for use in op.operands:
            if use.value and consumes(use):
                gone = set(self.handles.get(use.value, ()))
                overlapping = [
                    value
                    for value, ops in self.handles.items()
                    if gone and any(it in gone or not gone.isdisjoint(it.ancestors()) for it in ops)
                ]
                for value in (use.value, *overlapping):
                    self.consumed.setdefault(value, use)
                    self.handles.pop(value, None)


def _misfit(value: Value, handle: Handle) -> str | None:
    type_ = value.type
    if isinstance(type_, DialectType) and type_.name == "transform.op":
        for op in handle:
            if op.name != type_.body.strip('" '):
                return f"{value.name or 'the result'} has the type {type_.text}, but matches {op.name}"
    return None


def _consumed_message(use: Operand, consumer: Operand) -> str:
    by = f"{consumer.op.name} on line {consumer.op.line + 1}"
    if consumer.value is use.value:
        return f"{use.name} is used after {by} consumed it"
    return (
        f"{use.name} is used after {by} consumed {consumer.name}, which holds the same ops or ops around them"
    )
