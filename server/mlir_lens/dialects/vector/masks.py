"""Ops that make a mask, or run another op under one."""

from collections.abc import Iterator, Sequence

from mlir_lens.interfaces.bufferizable import Bufferizable, Decisions, Facts
from mlir_lens.interfaces.bufferization_records import Link, Refusal
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.interfaces.required import ranked, value_of
from mlir_lens.interfaces.rewriting import Rewrite, Writer
from mlir_lens.interfaces.standard_models import Yielding
from mlir_lens.interfaces.verification import checks
from mlir_lens.ir.interface import implements
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operation, Value, implicit_terminator
from mlir_lens.syntax.parser import OpParser, syntax
from mlir_lens.text.display import counted


@syntax("vector.mask")
def read_mask(parser: OpParser) -> None:
    mask = parser.use()
    passthru = [parser.use()] if parser.accept(",") else []
    parser.region()
    parser.attr_dict()
    parser.expect(":")
    parser.operand("mask", mask, parser.type())
    parser.results = types = parser.optional_arrow_types()
    parser.operands("passthru", passthru, types[: len(passthru)])


@implements("vector.mask")
class Mask(Bufferizable, RegionFlow, Rewrite):
    def make_implicit_terminator(self, op: Operation) -> Operation | None:
        blocks = op.regions[0].blocks if op.regions else []
        if not blocks or not blocks[0].ops or blocks[0].terminator:
            return None
        return implicit_terminator("vector.yield", blocks[0], blocks[0].ops[0].results)

    def sources(self, value: Value, facts: Facts) -> Sequence[Link]:
        end = facts.implicit_terminator(value.op) or next(reversed(value.op.children), None)
        if end is None or len(end.operands) != len(value.op.results):
            raise InvalidIR("the masked op does not give these results")
        return [Link(end.operands[value.index], value)]

    def verify(self, op: Operation, decisions: Decisions) -> None:
        for masked in () if decisions.facts.options.test_analysis_only else op.children:
            for operand in masked.operands:
                if operand.is_tensor and not decisions.in_place(operand):
                    raise Refusal(
                        op, f"{operand.name} would have to be copied, which vector.mask does not allow"
                    )

    admits_new_ops = False

    def write(self, op: Operation, out: Writer) -> None:
        if not all(result.is_tensor for result in op.results):
            raise Refusal(op, "vector.mask is rewritten only if all its results are tensors or none is")
        out.rewrite_regions()
        out.keep(has_results=False)
        for result in op.results:
            out.bind(result, out.contents(value_of(self.sources(result, out.facts)[0].operand)))


@implements("vector.yield")
class Yield(Yielding, Rewrite):
    def write(self, op: Operation, out: Writer) -> None:
        out.keep(operands=[])


@checks("vector.create_mask")
def check_create_mask(op: Operation) -> Iterator[str]:
    mask = ranked(op.results[0])
    if len(op.operands) != max(mask.rank, 1):
        yield f"is given {counted(len(op.operands), 'bound')}, but {mask} needs {max(mask.rank, 1)}"
