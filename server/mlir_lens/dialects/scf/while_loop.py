"""`scf.while` and `scf.condition`."""

from collections.abc import Iterator, Sequence

from mlir_lens.dialects.common.loops import read_while_loop
from mlir_lens.dialects.scf.loops import Loop, carried_type, layout_mismatch, passed_on, require_equivalent
from mlir_lens.interfaces.bufferizable import Bufferizable, Decisions, Facts, TypeView
from mlir_lens.interfaces.bufferization_records import Access, Link, Refusal
from mlir_lens.interfaces.buffers import Handover, HandsOver, pairwise_handovers
from mlir_lens.interfaces.required import value_of
from mlir_lens.interfaces.rewriting import Rewrite
from mlir_lens.interfaces.verification import RegionContract, Types, types_of
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand, Operation, Region, Value
from mlir_lens.ir.types import MemRefType
from mlir_lens.rewrite.printing.forms import REGION
from mlir_lens.rewrite.printing.printer import OpPrinter, prints
from mlir_lens.syntax.parser import OpParser, syntax


@syntax("scf.while")
def read_while(parser: OpParser) -> None:
    read_while_loop(parser, "inits")


@prints("scf.while")
def print_while(out: OpPrinter) -> str:
    inits = out.op.operands["inits"]
    bindings = f" {out.bindings('inits')}" if inits else ""
    signature = f"({out.types(inits)}) -> {out.spell.results(out.op.results)}"
    return f"{bindings} : {signature} {REGION} do {REGION}{out.dictionary('attributes ')}"


@implements("scf.while")
class While(Loop, HandsOver):
    def handovers(self, op: Operation) -> Iterator[Handover]:
        before, after = op.regions[0], op.regions[1]
        for given in (op.operands, passed_on(after)):
            yield from pairwise_handovers(given, before.arguments)
        for receivers in (after.arguments, op.results):
            yield from pairwise_handovers(passed_on(before), receivers)

    def _pairs(self, op: Operation, number: int) -> tuple[tuple[Value, Value], ...] | None:
        """Each region's argument and what it passes on, unless they do not line up."""
        pairs = []
        for region in op.regions:
            passed = passed_on(region)
            if number >= min(len(passed), len(region.arguments)):
                return None
            pairs.append((region.arguments[number], value_of(passed[number])))
        return tuple(pairs)

    def access(self, operand: Operand, facts: Facts) -> Access:
        results = operand.op.results
        if operand.index >= len(results) or results[operand.index].type != operand.type:
            return Access(True, True)
        pairs = self._pairs(operand.op, operand.index)
        return Access(
            True, True, (Link(operand, results[operand.index], bool(pairs), bool(pairs), pairs or ()),)
        )

    def _carried(self, argument: Value) -> tuple[Value, Operand, Operand]:
        op = argument.op
        return argument, op.operands[argument.index], passed_on(op.regions[1])[argument.index]

    def _starts_a_round(self, value: Value) -> bool:
        return value.is_argument and value.block.region.index == 0

    def predicted_type(self, value: Value, view: TypeView) -> MemRefType:
        if self._starts_a_round(value):
            return carried_type(*self._carried(value), view)
        return view.of(self.inherits_layout_from(value, view.facts))

    def required_type(self, operand: Operand, view: TypeView) -> MemRefType:
        return view.of_value(operand.op.regions[0].arguments[operand.index])

    def layout_reason(self, value: Value, view: TypeView) -> str | None:
        return layout_mismatch(*self._carried(value), view) if self._starts_a_round(value) else None

    def inherits_layout_from(self, value: Value, facts: Facts) -> Operand:
        return (value.op.operands if self._starts_a_round(value) else passed_on(value.op.regions[0]))[
            value.index
        ]

    def forced_copy(self, operand: Operand, decisions: Decisions) -> str | None:
        if operand.op.block.region.index:
            return None
        pairs = self._pairs(operand.op.block.region.op, operand.index - 1)
        if pairs and all(decisions.representative(a) is decisions.representative(b) for a, b in pairs):
            return None
        return "the loop does not pass on the buffer that it was given"

    def verify(self, op: Operation, decisions: Decisions) -> None:
        for region in op.regions if decisions.is_analysed(op) else ():
            for number, passed in enumerate(passed_on(region)):
                if number < len(region.arguments):
                    require_equivalent(region.arguments[number], passed, decisions)
                elif passed.is_tensor and not decisions.facts.options.allow_return_allocs_from_loops:
                    raise Refusal(passed.op, f"{passed.name} matches no argument of its region", passed)


@implements("scf.while")
class WhileRegions(RegionContract):
    """The first region takes the operands and gives the results, and the second does the reverse."""

    counterpart = "carried value"

    def terminator(self, region: Region) -> str:
        return "scf.yield" if region.index else "scf.condition"

    def entry_types(self, region: Region) -> Types:
        return types_of(region.op.results if region.index else region.op.operands)

    def yielded_types(self, region: Region) -> Types:
        return types_of(region.op.operands if region.index else region.op.results)

    def yielded(self, terminator: Operation) -> Sequence[Operand]:
        return passed_on(terminator.block.region)


@implements("scf.condition")
class Condition(Bufferizable, Rewrite):
    def access(self, operand: Operand, facts: Facts) -> Access:
        return Access(reads=True, pinned=True)
