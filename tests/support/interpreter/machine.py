"""The state of a run, and the loop that executes blocks."""

from typing import NamedTuple

from mlir_lens.ir.attributes import DYNAMIC, integers
from mlir_lens.ir.symbols import look_up
from mlir_lens.ir.types import MemRefType
from mlir_lens.workspace.document import Document
from support.interpreter.values import Array, Trap

MOST_STEPS = 300_000
MEANINGS = {}


def means(names):
    """Register `meaning(machine, op, *operands)`, which gives the op's one result or a list of them."""

    def register(meaning):
        MEANINGS.update(dict.fromkeys(names.split(), meaning))
        return meaning

    return register


class Outcome(NamedTuple):
    """`printed` has the words of the output. The figures are about the heap."""

    printed: list
    trap: str | None = None
    leaks: int = 0
    allocations: int = 0
    peak_bytes: int = 0
    copied_bytes: int = 0

    def refines(self, other):
        """Whether this run does what the other does. Anything may stand in place of poison."""
        words = zip(self.printed, other.printed, strict=False)
        is_same = len(self.printed) == len(other.printed) and all(
            theirs in (ours, "?") for ours, theirs in words
        )
        return is_same and self.trap is None


class Jump(NamedTuple):
    successor: int
    arguments: list


class Machine:
    def __init__(self, module):
        self.module, self.values, self.globals = module, {}, {}
        self.printed, self.heap, self.stack = [], [], []
        self.steps = self.held = self.peak = self.copied = 0
        # The point of each structured op that is running.
        self.iterations = []

    def symbol(self, reference):
        return look_up(self.module, reference.path)

    def operands(self, op, segment):
        return [self.values[use.value] for use in op.segment(segment)]

    def mixed(self, op, static, segment):
        supplied = iter(self.operands(op, segment))
        return [next(supplied) if n == DYNAMIC else n for n in integers(op.attributes[static])]

    def call(self, function, arguments):
        outer, self.values, self.stack = (self.values, self.stack), {}, []
        results = self.region(function.regions[0], arguments)
        for buffer in self.stack:
            buffer.is_live = False
        self.values, self.stack = outer
        return results

    def region(self, region, arguments=()):
        """The operands of the terminator that leaves it."""
        block = region.blocks[0] if region.blocks else None
        while block:
            self.values.update(zip(block.arguments, arguments, strict=True))
            for op in block.ops:
                if op.has("Terminator") and op.name not in MEANINGS:
                    return [self.values[use.value] for use in op.operands]
                if isinstance(jump := self.execute(op), Jump):
                    block, arguments = block.successors[jump.successor], jump.arguments
                    break
            else:
                break
        return []

    def execute(self, op):
        self.steps += 1
        if self.steps > MOST_STEPS:
            raise Trap("it runs too long")
        if not op.name:
            return None
        result = MEANINGS[op.name](self, op, *[self.values[use.value] for use in op.operands])
        if op.results:
            results = result if isinstance(result, list) else [result]
            self.values.update(zip(op.results, results, strict=True))
            for value, array in zip(op.results, results, strict=True):
                if isinstance(array, Array):
                    _check_type(array, value.type)
        return result


def _check_type(array, type_):
    """A type that misstates its value lets the compiled program compute other addresses."""
    stated, real = [*type_.shape], [*array.shape]
    if isinstance(type_, MemRefType) and type_.ranked and 0 not in real:
        plain = Array(None, array.shape)
        layout = type_.layout or plain
        if hasattr(layout, "strides"):
            stated += [
                layout.offset,
                *(s if n > 1 else None for s, n in zip(layout.strides, array.shape, strict=True)),
            ]
            real += [array.offset, *array.strides]
    if type_.ranked and any(ours not in (None, theirs) for ours, theirs in zip(stated, real, strict=True)):
        raise Trap(f"a value of the shape {array.shape} is not of the type {type_}")


def run(text, function="main"):
    module = Document(text).chunks[0].module
    machine, trap = Machine(module), None
    try:
        machine.call(look_up(module, [function]), [])
    except Trap as reason:
        trap = str(reason)
    leaks = sum(buffer.is_live for buffer in machine.heap)
    return Outcome(machine.printed, trap, leaks, len(machine.heap), machine.peak, machine.copied)
