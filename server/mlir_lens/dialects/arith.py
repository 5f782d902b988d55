"""The arith ops that handle tensors, or that compute indices."""

from collections.abc import Iterator

from mlir_lens.dialects.common.integers import Compares, ComparesIntegers, Selects, computes
from mlir_lens.interfaces.bufferizable import Bufferizable, Decisions, Facts, TypeView
from mlir_lens.interfaces.bufferization_records import Access, Link, Refusal
from mlir_lens.interfaces.indices import Formula, IndexFormula
from mlir_lens.interfaces.required import stated, tensor_type
from mlir_lens.interfaces.rewriting import Rewrite, Writer, get_global
from mlir_lens.interfaces.standard_models import View
from mlir_lens.interfaces.type_conversion import common_type, default_space
from mlir_lens.interfaces.verification import checks
from mlir_lens.ir import layouts
from mlir_lens.ir.affine import Dim, combine
from mlir_lens.ir.interface import implements
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import I1, INDEX, MemRefType, Type, element_of
from mlir_lens.rewrite.printing.printer import OpPrinter, prints
from mlir_lens.syntax.parser import OpParser, syntax


@implements("arith.constant")
class Constant(Bufferizable, Rewrite):
    def read_only_reason(self, value: Value) -> str:
        return "is a constant"

    def buffer_type(self, value: Value, view: TypeView) -> MemRefType:
        tensor = tensor_type(value)
        return layouts.identity(tensor, default_space(view.facts.options, tensor, value.op))

    def write(self, op: Operation, out: Writer) -> None:
        result, type_ = op.results[0], out.type_of(op.results[0])
        out.bind(result, get_global(out.constant_global(type_), type_, out.name_for(result), out))


@implements("arith.index_cast")
class IndexCast(View, Rewrite):
    def buffer_type(self, value: Value, view: TypeView) -> MemRefType:
        return view.of(value.op.operands[0]).with_element(tensor_type(value).element)


def _widths(op: Operation) -> tuple[Type, Type, int]:
    """The element types of a cast, and how many bits it gains."""
    source, result = element_of(stated(op.operands[0])), element_of(stated(op.results[0]))
    if source.bits is None or result.bits is None:
        raise InvalidIR("the width is not known")
    return source, result, result.bits - source.bits


@checks("arith.index_cast", "arith.index_castui")
def check_index_cast(op: Operation) -> Iterator[str]:
    source, result, _ = _widths(op)
    if (source == INDEX) == (result == INDEX):
        yield f"casts between index and an integer, not from {source} to {result}"


@syntax("arith.select")
def read_select(parser: OpParser) -> None:
    uses = parser.uses()
    parser.attr_dict()
    parser.expect(":")
    types = parser.types()
    if len(uses) != 3 or len(types) > 2:
        parser.fail("arith.select takes a condition and two values")
    parser.split_into_groups(uses, [types[0] if types[1:] else I1, types[-1], types[-1]])
    parser.results = types[-1:]


@prints("arith.select")
def print_select(out: OpPrinter) -> str:
    condition, chosen, _ = out.op.flat_operands
    types = out.types([chosen] if condition.type == I1 else [condition, chosen])
    return f" {out.all_uses()}{out.dictionary()} : {types}"


@implements("arith.select")
class Select(Bufferizable, Rewrite):
    def access(self, operand: Operand, facts: Facts) -> Access:
        return Access(links=(Link(operand, operand.op.results[0], definite=False),))

    def predicted_type(self, value: Value, view: TypeView) -> MemRefType:
        types = [*map(view.of, value.op.operands[1:])]
        common = common_type(value, types)
        # An inferred call result can be less static than its tensor, and MLIR keeps the first one's shape.
        return layouts.shaped_like(types[0], common.layout, common.space)

    def required_type(self, operand: Operand, view: TypeView) -> MemRefType:
        return self.predicted_type(operand.op.results[0], view)

    def layout_reason(self, value: Value, view: TypeView) -> str | None:
        first, second = value.op.operands[1:]
        differ = view.of(first) != view.of(second)
        return f"{first.name} and {second.name} have different layouts in arith.select" if differ else None

    def verify(self, op: Operation, decisions: Decisions) -> None:
        if op.operands[0].type != I1 and not decisions.facts.options.test_analysis_only:
            raise Refusal(op, "arith.select is bufferized only with a single i1 as its condition")


@implements("arith.addi", "arith.subi", "arith.muli")
class IndexArithmetic(IndexFormula):
    def formula(self, op: Operation) -> Formula | None:
        if op.results[0].type != INDEX:
            return None
        second = combine("*", Dim(1), -1) if op.name == "arith.subi" else Dim(1)
        return Formula(combine("*" if op.name == "arith.muli" else "+", Dim(0), second), op.operands, 2)


@checks("arith.extf", "arith.extsi", "arith.extui")
def check_extension(op: Operation) -> Iterator[str]:
    source, result, gained = _widths(op)
    if gained <= 0:
        yield f"has to widen, but {result} is not wider than {source}"


@checks("arith.truncf", "arith.trunci")
def check_truncation(op: Operation) -> Iterator[str]:
    source, result, gained = _widths(op)
    if gained >= 0:
        yield f"has to narrow, but {result} is not narrower than {source}"


@checks("arith.bitcast")
def check_bitcast(op: Operation) -> Iterator[str]:
    source, result, gained = _widths(op)
    if gained:
        yield f"has to keep the width, but {source} and {result} differ in it"


computes(
    "arith",
    signed="addi=add subi=sub muli=mul divsi=div floordivsi=floordiv ceildivsi=ceildiv remsi=rem minsi=min "
    "maxsi=max andi=and ori=or xori=xor index_cast=cast extsi=cast trunci=cast",
    unsigned="divui=div ceildivui=ceildiv remui=rem minui=min maxui=max index_castui=cast extui=cast",
)
implements("arith.cmpi")(ComparesIntegers)
implements("arith.cmpf")(Compares)
implements("arith.select")(Selects)
