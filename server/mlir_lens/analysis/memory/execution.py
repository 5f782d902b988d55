"""Runs a function without its data, to record what happens to each of its buffers."""

from collections.abc import Callable, Sequence

from mlir_lens.analysis.memory.aliases import escape_at_plain_op, origin_starting_at, stays_a_number
from mlir_lens.analysis.memory.bindings import Binding, guarded, merged
from mlir_lens.analysis.memory.conditions import (
    ALWAYS,
    NEVER,
    Condition,
    any_of,
    both,
    either,
    negated,
    without,
)
from mlir_lens.analysis.memory.control import ControlFlow, Plan
from mlir_lens.analysis.memory.facts import Origin
from mlir_lens.analysis.memory.numbers import Context, known_in
from mlir_lens.analysis.memory.program import visible_callee
from mlir_lens.analysis.memory.replay import Replay
from mlir_lens.analysis.memory.trace import (
    Buffer,
    Call,
    Outcome,
    Pointer,
    Target,
    Trace,
    pointer_in,
)
from mlir_lens.analysis.verify.well_formed import is_well_formed
from mlir_lens.interfaces.buffers import (
    Copies,
    KeepsContents,
    OnlyHints,
    Synchronises,
    TakesAddress,
    handovers_of,
    is_memref,
)
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.interfaces.effects import known_effects
from mlir_lens.interfaces.execution import Counts
from mlir_lens.interfaces.reach import Reaches, is_masked
from mlir_lens.ir.nodes import Block, Operand, Operation, Value
from mlir_lens.ir.parsed import Parsed
from mlir_lens.ir.remembered import per_parse
from mlir_lens.ir.types import I1, IndexType, IntegerType, MemRefType, ShapedType, Type

# What a call does, given a way to ask for the constants that it passes. `None` if we cannot see into it.
Callees = Callable[[Operation, Callable[[], Context]], tuple[Call, Outcome] | None]


class Execution(ControlFlow):
    def __init__(self, function: Operation, callees: Callees, context: Context = ()) -> None:
        super().__init__()
        self._function = function
        self._callees = callees
        self._context = context
        self._plans: dict[Block, Plan] = {}
        self._matters: dict[Parsed, bool] = {}
        self._globals: dict[Origin, Buffer] = {}
        # Buffers that hold memrefs and are not our own, so that other code and other names can change them.
        self._open_boxes: set[Buffer] = set()
        self._calls: dict[int, Call] = {}
        self._returned_buffers: dict[Buffer, Condition] = {}
        self._result_sizes: list[Sequence[int | None]] = []
        self.is_partial = False

    def run(self) -> Trace:
        body = self._function.regions[0]
        given = known_in(self._function, self._context)
        for key, number in given.items():
            self.bind_number(key, number)
        arguments: list[Binding] = []
        parameters = {}
        for value in body.arguments:
            if self.is_followed(value.type):
                arguments.append(
                    (Target(self.new_buffer(Origin("argument", value), self.evaluation.bytes_of(value), -1)),)
                )
            elif value.type != I1:
                arguments.append(given.get(value))
            elif value in given:
                arguments.append(ALWAYS if given[value] else NEVER)
            else:
                arguments.append(flag := self.new_unknown(inputs=frozenset({value})))
                parameters[flag.unknowns[0]] = value.index
        results = self.run_region(body, arguments)
        return Trace(
            self.steps,
            self.buffers,
            self.exits,
            any_of(path for _, path in self.exits),
            self._returned_buffers,
            results,
            self._result_sizes,
            self.inputs,
            parameters,
            self._calls,
            self.is_vague,
            self.is_partial,
        )

    def is_followed(self, type_: Type | None) -> bool:
        return isinstance(type_, MemRefType)

    def matters(self, op: Operation) -> bool:
        """Whether the op, apart from its regions, may bear on a buffer."""
        if not is_well_formed(op) or op.has("CallOpInterface"):
            return bool(op.name)
        if any(map(self.is_followed, [*(it.type for it in op.operands), *(it.type for it in op.results)])):
            return True
        effects = known_effects(op)
        return (
            effects is None or (bool(effects) and _is_assertion(op)) or any(e.kind == "read" for e in effects)
        )

    def changes_buffers(self, op: Operation) -> bool:
        if op.has("CallOpInterface") or _frees_owned(op) or any(_holds_memrefs(use) for use in op.operands):
            return True
        return any(effect.kind in ("allocate", "free") for effect in known_effects(op) or ())

    def plan(self, block: Block) -> Plan:
        if block not in self._plans:
            self._plans[block] = self._make_plan(block)
        return self._plans[block]

    def _make_plan(self, block: Block) -> Plan:
        ops, changes, depends = [], False, bool(block.successors)
        for op in block.ops:
            matters = self._matters.get(op.parsed)
            if matters is None:
                matters = self._matters[op.parsed] = self.matters(op)
            inner = [self.plan(it) for region in op.regions for it in region.blocks] if op.regions else ()
            if inner and not op.has("IsolatedFromAbove"):
                matters = matters or any(plan.ops for plan in inner)
                changes = changes or any(plan.changes_buffers for plan in inner)
                depends = depends or any(plan.depends_on_numbers for plan in inner)
            if matters and (op.regions or not (op.has("Terminator") or op.parsed.successors)):
                ops.append(op)
                changes = changes or self.changes_buffers(op)
                depends = depends or self._depends_on_numbers(op)
        return Plan(ops, changes, depends)

    def _depends_on_numbers(self, op: Operation) -> bool:
        if flow := op.interface(RegionFlow):
            return flow.branches or not is_well_formed(op) or (flow.repeats(op) and not flow.trip_count(op))
        is_dynamic = any(isinstance(it.type, ShapedType) and not it.type.is_static for it in op.results)
        return is_dynamic or op.has("CallOpInterface") or op.has("SelectLikeOpInterface")

    def binding(self, use: Operand) -> Binding:
        if self.is_followed(use.type):
            return self.pointer(use)
        if use.type == I1:
            return self.flag(use)
        return self.evaluation.number(use) if isinstance(use.type, IntegerType | IndexType) else None

    def pointer(self, use: Operand) -> Pointer:
        value = use.value
        if value is None:
            return ()
        if value not in self.pointers:
            self.pointers[value] = self.untraced(value)
        return self.pointers.get(use) or self.pointers[value]

    def untraced(self, value: Value) -> Pointer:
        return (Target(self.new_buffer(Origin("unknown", value), None, len(self.steps))),)

    def new_buffer(self, origin: Origin, size: int | None, time: int) -> Buffer:
        born = self.path if origin.is_allocated else ALWAYS
        self.buffers.append(Buffer(origin, born, time, size))
        return self.buffers[-1]

    def allocate(self, op: Operation, origin: Origin, size: int | None) -> Buffer:
        buffer = self.new_buffer(origin, size, len(self.steps))
        self.is_vague |= buffer.size is None
        self.note("allocate", op, None, (Target(buffer),))
        return buffer

    def free(self, op: Operation, use: Operand, targets: Pointer, inside: Operation | None = None) -> None:
        self.note("free", op, use, targets, inside=inside)
        for buffer, when, *_ in targets:
            buffer.held = without(buffer.held, both(self.path, when))
            self.oldest_changed = min(self.oldest_changed, buffer.time)

    def leave(self, end: Operation) -> None:
        if end.parent is self._function and end.has("ReturnLike"):
            sizes = [self.evaluation.sizes(use.value) if use.value else () for use in end.operands]
            self._result_sizes = sizes if not self.exits or sizes == self._result_sizes else []
            self.exits.append((end, self.path))
            for use in end.operands:
                if self.is_followed(use.type):
                    self.note("return", end, use, self.pointer(use))
                    for buffer, when, *_ in guarded(self.pointer(use), self.path):
                        self._returned_buffers[buffer] = either(
                            self._returned_buffers.get(buffer, NEVER), when
                        )
        elif end.parent is self._function or end.parsed.successors or not end.parsed.understood:
            self._run_unknown(end)

    def run_op(self, op: Operation) -> None:
        if not is_well_formed(op):
            self._run_unknown(op)
            self.run_unknown_regions(op, is_modelled=False)
        elif op.has("CallOpInterface"):
            self._call(op)
        elif op.regions:
            self._run_with_regions(op)
        elif _frees_owned(op):
            self._free_owned(op)
        else:
            self.run_plain(op)

    def _free_owned(self, op: Operation) -> None:
        """Each buffer whose condition holds is freed once, unless it is retained and so gets a new owner."""
        pairs = [*zip(op.segment("memrefs"), map(self.flag, op.segment("conditions")), strict=False)]
        retained = [*map(self.pointer, op.segment("retained"))]
        owned = [
            any_of(both(flag, self.same_buffer(self.pointer(use), it)) for use, flag in pairs)
            for it in retained
        ]
        freed: dict[Buffer, Condition] = {}
        for use, flag in pairs:
            is_retained = any_of(self.same_buffer(self.pointer(use), it) for it in retained)
            targets: list[Target] = []
            for buffer, when, *_ in guarded(self.pointer(use), without(flag, is_retained)):
                targets += guarded((Target(buffer, is_base=True),), without(when, freed.get(buffer, NEVER)))
                freed[buffer] = either(freed.get(buffer, NEVER), when)
            self.free(op, use, tuple(targets))
        self.receive(op.results, owned)

    def _run_with_regions(self, op: Operation) -> None:
        first = len(self.buffers)
        has_effects = bool(known_effects(op)) or not op.interface(RegionFlow)
        if has_effects:
            self.run_plain(op)
        is_empty = not any(self.plan(block).ops for region in op.regions for block in region.blocks)
        if is_empty and has_effects:
            return
        if not self.run_regions(op) and not has_effects:
            self._run_unknown(op)
        if ends_stack_buffers(op):
            ended = [it for it in self.buffers[first:] if it.origin.kind == "stack" and it.held is not NEVER]
            self.note("release", op, None, tuple(map(Target, ended)))
            for buffer in ended:
                buffer.held = NEVER

    def _run_unknown(self, op: Operation) -> None:
        self._forget_open_boxes()
        self.escape(op, None, ())
        for use in op.operands:
            if self.is_followed(use.type):
                self.escape(op, use, self.pointer(use))
            elif use.type == I1:
                self._constrain(use)
        for result in op.results:
            self.pointers.pop(result, None)

    def _constrain(self, use: Operand) -> None:
        """An op that we do not follow may stop the program unless the condition holds."""
        for number in self.flag(use).unknowns:
            self.inputs.pop(number, None)

    def run_plain(self, op: Operation) -> None:
        """An op on memrefs that has no control flow."""
        effects = known_effects(op)
        if effects is None or any(effect.kind == "read" and not effect.target for effect in effects):
            self._run_unknown(op)
            return
        if op.interface(Synchronises):
            self._forget_open_boxes()
        if _is_assertion(op):
            self._constrain(op.operands[0])
        self._define_results(op)
        touched, sure = set(), NEVER if is_masked(op) or op.interface(OnlyHints) else ALWAYS
        escaping = self._escaping_operands(op)
        if op.interface(KeepsContents):
            self.note("read", op, op.operands[0], self.pointer(op.operands[0]), NEVER)
            self.note("write", op, None, self.pointers[op.results[0]])
        for kind, target, *_ in effects:
            if isinstance(target, Value) and kind == "write" and target in self.pointers:
                self.note(kind, op, None, self.pointers[target])
            elif isinstance(target, Operand) and is_memref(target) and kind != "allocate":
                touched.add(target)
                if kind != "free":
                    self._access(kind, op, target, sure)
                elif target.index not in escaping:
                    self.free(op, target, self.pointer(target))
        for use in op.operands:
            if use.index in escaping:
                self.escape(op, use, self.pointer(use))
            elif use not in touched and is_memref(use):
                self.note("mention", op, use, self.pointer(use))

    def _escaping_operands(self, op: Operation) -> Sequence[int]:
        if op.interface(TakesAddress):
            return () if stays_a_number(op.results[0]) else (0,)
        return _escaping(op)

    def _access(self, kind: str, op: Operation, use: Operand, sure: Condition) -> None:
        targets = self.pointer(use)
        if use.value and 0 in self.evaluation.sizes(use.value):
            sure = NEVER
        self.note("read" if kind == "read" else "write", op, use, targets, sure)
        if kind == "write":
            self.note_store(op, use, targets)

    def _slot(self, op: Operation) -> tuple[Buffer, tuple[int, ...]] | None:
        """The one element of a buffer that the op gets at."""
        model = op.interface(Reaches)
        reach = model.reach(op) if model else None
        targets = self.pointer(reach.container) if reach else ()
        if reach is None or len(targets) != 1 or (container := reach.container.value) is None:
            return None
        buffer, indices = targets[0].buffer, self.evaluation.numbers([it.offset for it in reach.stretches])
        is_itself = buffer.origin.source is container or buffer.origin == origin_starting_at(container)
        is_known = is_itself and buffer.origin.kind != "unknown" and not buffer.is_lost
        return (buffer, tuple(indices)) if is_known and indices is not None else None

    def _forget_open_boxes(self, but: Buffer | None = None) -> None:
        for buffer in self._open_boxes - {but}:
            buffer.slots.clear()
            self._open_boxes.remove(buffer)

    def note_store(self, op: Operation, container: Operand, targets: Pointer) -> None:
        """Keeps track of the memrefs that a memref holds."""
        if not _holds_memrefs(container):
            return
        element = container.type.element if isinstance(container.type, MemRefType) else None
        stored = [use for use in op.operands if use.type == element]
        for target in targets:
            self.oldest_changed = min(self.oldest_changed, target.buffer.time)
        if not all(it.buffer.origin.is_allocated for it in targets):
            self._forget_open_boxes(but=targets[0].buffer)
        if len(stored) == 1 and stored[0].value and (slot := self._slot(op)):
            buffer, indices = slot
            if not buffer.origin.is_allocated:
                self._open_boxes.add(buffer)
            before = buffer.slots.get(indices) or self.untraced(stored[0].value)
            buffer.slots[indices] = _either_pointer(self.path, self.pointer(stored[0]), before)
        else:
            for target in targets:
                target.buffer.slots.clear()

    def _define_results(self, op: Operation) -> None:
        results = [*filter(is_memref, op.results)]
        if not results:
            return
        if op.has("SelectLikeOpInterface") and len(op.operands) == 3:
            flag, then, otherwise = op.operands
            self.is_vague |= bool(self.flag(flag).unknowns)
            self.receive(
                results, [_either_pointer(self.flag(flag), self.pointer(then), self.pointer(otherwise))]
            )
            return
        handed = {handover.value: handover for handover in handovers_of(op)}
        for result in results:
            if result in handed:
                source, _, relation = handed[result]
                self.pointers[result] = self._viewed(self.pointer(source), result, relation)
            elif (slot := self._slot(op)) and slot[1] in slot[0].slots:
                self.receive([result], [slot[0].slots[slot[1]]])
            else:
                self.pointers[result] = self._starting_at(result)

    def _viewed(self, source: Pointer, view: Value, relation: str) -> Pointer:
        if relation == "same":
            return source
        sizes = self.evaluation.sizes(view)
        made = view if relation == "view" else None
        may_be_empty = not all(sizes) and view.op.interface(Reaches) is not None
        self.is_vague |= may_be_empty
        return tuple(
            Target(it.buffer, it.when, made, it.may_be_empty or may_be_empty, not made) for it in source
        )

    def _starting_at(self, value: Value) -> Pointer:
        origin = origin_starting_at(value)
        if origin.is_allocated:
            if value.op.interface(Copies) and (source := value.op.operands[0].value):
                self.bind_sizes(value, self.evaluation.sizes(source))
            return (Target(self.allocate(value.op, origin, self.evaluation.bytes_of(value))),)
        return (Target(self.global_buffer(origin)),) if origin.kind == "global" else self.untraced(value)

    def bind_sizes(self, value: Value, sizes: Sequence[int | None]) -> None:
        shape = value.type.shape if isinstance(value.type, ShapedType) else ()
        for dimension, (static, size) in enumerate(zip(shape, sizes, strict=False)):
            if static is None:
                self.bind_number((value, dimension), size)

    def global_buffer(self, origin: Origin) -> Buffer:
        if origin not in self._globals:
            self._globals[origin] = self.new_buffer(origin, None, -1)
        return self._globals[origin]

    def _call(self, op: Operation) -> None:
        found = self._callees(op, lambda: self.evaluation.passed_by(op))
        if found is None:
            self.is_partial |= bool(visible_callee(op)) or any(self.is_followed(it.type) for it in op.results)
            self.call_unknown(op)
            return
        call, outcome = found
        self._forget_open_boxes()
        self.is_vague |= outcome.is_vague
        self._calls[len(self.steps)] = call
        self.note("call", op, None, ())
        Replay(self, op, outcome).run()

    def call_unknown(self, op: Operation) -> None:
        self._run_unknown(op)


def ends_stack_buffers(op: Operation) -> bool:
    """Loops claim to as well, but no lowering gives their stack back."""
    return op.has("AutomaticAllocationScope") and not op.interface(Counts)


@per_parse
def _escaping(op: Operation) -> list[int]:
    handed = {handover.operand for handover in handovers_of(op)}
    return [
        use.index for use in op.operands if is_memref(use) and use not in handed and escape_at_plain_op(use)
    ]


def _either_pointer(flag: Condition, then: Pointer, otherwise: Pointer) -> Pointer:
    return pointer_in(merged([(flag, then), (negated(flag), otherwise)]))


def _frees_owned(op: Operation) -> bool:
    """It declares no effects, as what it frees is decided at run time."""
    return op.name == "bufferization.dealloc"


def _holds_memrefs(use: Operand) -> bool:
    return isinstance(use.type, MemRefType) and isinstance(use.type.element, MemRefType)


def _is_assertion(op: Operation) -> bool:
    return len(op.operands) == 1 and not op.results and not op.regions and op.operands[0].type == I1
