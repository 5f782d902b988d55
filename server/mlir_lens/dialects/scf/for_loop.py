"""`scf.for`."""

from collections.abc import Sequence

from mlir_lens.dialects.common.clauses import read_flag
from mlir_lens.dialects.common.loops import print_iter_args, read_counted_loop
from mlir_lens.dialects.scf.loops import Loop, carried_type, layout_mismatch, passed_on, require_equivalent
from mlir_lens.interfaces.bufferizable import Decisions, Facts, TypeView
from mlir_lens.interfaces.bufferization_records import Access, Link
from mlir_lens.interfaces.buffers import CarriedValues
from mlir_lens.interfaces.control_flow import CountedLoop, trips
from mlir_lens.interfaces.indices import constant
from mlir_lens.interfaces.iter_args import IterArgs
from mlir_lens.interfaces.required import value_of
from mlir_lens.interfaces.verification import RegionContract, Types, types_of
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand, Operation, Region, Value
from mlir_lens.ir.types import INDEX, MemRefType
from mlir_lens.rewrite import ops
from mlir_lens.rewrite.builder import Builder
from mlir_lens.rewrite.printing.forms import REGION
from mlir_lens.rewrite.printing.printer import OpPrinter, prints
from mlir_lens.syntax.parser import OpParser, syntax


@syntax("scf.for")
def read_for(parser: OpParser) -> None:
    read_flag(parser, "unsigned", "unsignedCmp")
    read_counted_loop(parser, "initArgs")


@prints("scf.for")
def print_for(out: OpPrinter) -> str:
    lower, upper, step = map(out.uses, ("lowerBound", "upperBound", "step"))
    counter = f"{out.flag('unsigned', 'unsignedCmp')} {out.argument()} = {lower} to {upper} step {step}"
    steps = out.op.operands["step"]
    type_ = "" if steps[0].type == INDEX else f" : {out.types(steps)}"
    return f"{counter}{print_iter_args(out, 'initArgs')}{type_} {REGION}{out.dictionary()}"


@implements("scf.for")
class For(Loop, CarriedValues, CountedLoop):
    def steps(self, op: Operation) -> Sequence[Operand]:
        return op.segment("step")

    def trip_count(self, op: Operation) -> int | None:
        numbers, type_ = [*map(constant, op.operands[:3])], op.operands[0].type
        # A literal that sets the sign bit stands for another number than it spells.
        limit = 2 ** (((type_ and type_.bits) or 64) - 1)
        lowest = 0 if "unsignedCmp" in op.attributes else -limit
        return trips(*(n if n is not None and lowest <= n < limit else None for n in numbers))

    def _carried(self, op: Operation, number: int) -> tuple[Value, Operand, Operand]:
        return op.regions[0].arguments[number + 1], op.operands[number + 3], passed_on(op.regions[0])[number]

    def access(self, operand: Operand, facts: Facts) -> Access:
        op = operand.op
        argument, _, yielded = self._carried(op, operand.index - 3)
        lower, upper = map(constant, op.operands[:2])
        may_not_run = lower is None or upper is None or upper <= lower
        link = Link(operand, op.results[operand.index - 3], provided=((argument, value_of(yielded)),))
        return Access(may_not_run or facts.is_read(argument), True, (link,))

    def predicted_type(self, value: Value, view: TypeView) -> MemRefType:
        carried = self._carried(value.op, value.index - value.is_argument)
        return carried_type(*carried, view) if value.is_argument else view.made(carried[0])

    def same_type_as(self, result: Value, view: TypeView) -> Operand | None:
        argument, initial, yielded = self._carried(result.op, result.index)
        return initial if view.keeps_type(argument, yielded) else None

    def required_type(self, operand: Operand, view: TypeView) -> MemRefType:
        return view.made(operand.op.results[operand.index - 3])

    def layout_reason(self, value: Value, view: TypeView) -> str | None:
        return layout_mismatch(*self._carried(value.op, value.index - value.is_argument), view)

    def inherits_layout_from(self, value: Value, facts: Facts) -> Operand:
        return self._carried(value.op, value.index - value.is_argument)[1]

    def forced_copy(self, operand: Operand, decisions: Decisions) -> str | None:
        body, yielded = operand.op.block.region, value_of(operand)
        argument = body.arguments[operand.index + 1]
        for alias in () if decisions.has_own_copy(yielded) else decisions.aliases(yielded):
            if alias is not argument and not body.contains(alias.op):
                return (
                    f"the loop may not yield a buffer other than its own, and it may be that of {alias.name}"
                )
        return None

    def verify(self, op: Operation, decisions: Decisions) -> None:
        for number in range(len(op.results)):
            argument, _, yielded = self._carried(op, number)
            require_equivalent(argument, yielded, decisions)


@implements("scf.for")
class ForIterArgs(IterArgs):
    group = "initArgs"
    terminator = "scf.yield"

    def runs_at_all(self, op: Operation, builder: Builder) -> Value:
        predicate = "ult" if "unsignedCmp" in op.attributes else "slt"
        return ops.compare(builder, predicate, value_of(op.operands[0]), value_of(op.operands[1]), "runs")


@implements("scf.for")
class ForBody(RegionContract):
    def entry_types(self, region: Region) -> Types:
        return [region.op.operands[0].type, *types_of(region.op.results)]
