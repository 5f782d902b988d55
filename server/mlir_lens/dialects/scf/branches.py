"""The ops that run at most one region once, and `scf.yield`."""

from collections.abc import Sequence

from mlir_lens.dialects.common.blocks import WithBlocks
from mlir_lens.dialects.common.checks import check_else
from mlir_lens.dialects.common.clauses import optional_region, read_flag
from mlir_lens.dialects.scf.loops import passed_on
from mlir_lens.interfaces.bufferizable import Bufferizable, Decisions, Facts, TypeView
from mlir_lens.interfaces.bufferization_records import Access, Link, Refusal
from mlir_lens.interfaces.buffers import YieldedResults
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.interfaces.required import value_of
from mlir_lens.interfaces.rewriting import Rewrite
from mlir_lens.interfaces.type_conversion import common_type
from mlir_lens.interfaces.verification import ContextChecks, RegionContract, checks
from mlir_lens.ir.attributes import integers
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import I1, MemRefType
from mlir_lens.rewrite.printing.declarative import prints_directive
from mlir_lens.rewrite.printing.forms import REGION
from mlir_lens.rewrite.printing.printer import OpPrinter, prints
from mlir_lens.syntax.parser import OpParser, syntax


@syntax("scf.if")
def read_if(parser: OpParser) -> None:
    parser.operand("condition", parser.use(), I1)
    parser.results = parser.optional_arrow_types()
    parser.region()
    optional_region(parser, "else")
    parser.attr_dict()


@prints("scf.if")
def print_if(out: OpPrinter) -> str:
    branches = " else ".join([REGION] * len(out.op.regions))
    return f" {out.uses('condition')}{out.arrow_types(True)} {branches}{out.dictionary()}"


@implements("scf.if")
class Choice(Bufferizable, RegionFlow, YieldedResults, Rewrite):
    branches = True

    def _yielded(self, result: Value) -> list[Operand]:
        return [passed_on(region)[result.index] for region in result.op.regions]

    def sources(self, value: Value, facts: Facts) -> Sequence[Link]:
        return [Link(operand, value, definite=False) for operand in self._yielded(value)]

    def predicted_type(self, value: Value, view: TypeView) -> MemRefType:
        return common_type(value, [*map(view.of, self._yielded(value))])

    def layout_reason(self, value: Value, view: TypeView) -> str | None:
        yielded = self._yielded(value)
        if all(view.of_value(value_of(operand)) == view.of_value(value) for operand in yielded):
            return None
        names = " and ".join(dict.fromkeys(operand.name for operand in yielded))
        return f"the branches of {value.op.name} yield {names}, whose layouts may differ"


checks("scf.if", kind=ContextChecks)(check_else)


@syntax("scf.execute_region")
def read_execute_region(parser: OpParser) -> None:
    parser.results = parser.optional_arrow_types()
    read_flag(parser, "no_inline", "no_inline")
    parser.region()
    parser.attr_dict()


@prints("scf.execute_region")
def print_execute_region(out: OpPrinter) -> str:
    return f"{out.arrow_types()}{out.flag('no_inline', 'no_inline')} {REGION}{out.dictionary()}"


def _yields(op: Operation) -> list[Operation]:
    ends = [block.terminator for block in op.regions[0].blocks]
    return [end for end in ends if end and end.name == "scf.yield"]


@implements("scf.execute_region")
class ExecuteRegion(WithBlocks, RegionFlow, YieldedResults, Rewrite):
    is_checked_without_tensors = True

    def read_only_reason(self, value: Value) -> None:
        return None

    def sources(self, value: Value, facts: Facts) -> Sequence[Link]:
        if value.is_argument:
            return super().sources(value, facts)
        ends = _yields(value.op)
        return [Link(ends[0].operands[value.index], value)] if len(ends) == 1 else []

    def predicted_type(self, value: Value, view: TypeView) -> MemRefType:
        model = WithBlocks if value.is_argument else Bufferizable
        return model.predicted_type(self, value, view)

    def layout_reason(self, value: Value, view: TypeView) -> str | None:
        return super().layout_reason(value, view) if value.is_argument else None

    def verify(self, op: Operation, decisions: Decisions) -> None:
        if len(_yields(op)) != 1 and decisions.is_analysed(op):
            raise Refusal(op, "scf.execute_region is bufferized only if it has exactly one scf.yield")


@prints_directive("SwitchCases")
def print_cases(out: OpPrinter, cases: str, _regions: str) -> str:
    return " ".join(f"case {number} {REGION}" for number in integers(out.take(cases)))


@implements("scf.index_switch")
class Switch(Choice):
    writes_first_region_last = True


implements("scf.if", "scf.index_switch", "scf.execute_region")(RegionContract)


@implements("scf.yield")
class Yield(Bufferizable, Rewrite):
    def access(self, operand: Operand, facts: Facts) -> Access:
        parent = operand.op.block.region.op
        # MLIR leaves scf.index_switch out here, so its results do not alias what is yielded.
        if parent.name not in ("scf.if", "scf.execute_region"):
            return Access(reads=True, pinned=True)
        link = Link(operand, parent.results[operand.index], definite=parent.name != "scf.if")
        return Access(True, False, (link,), pinned=True)

    def required_type(self, operand: Operand, view: TypeView) -> MemRefType | None:
        parent = operand.op.block.region.op
        if parent.name == "scf.execute_region":
            return None
        receivers = parent.regions[0].arguments if parent.name == "scf.while" else parent.results
        return view.made(receivers[operand.index])
