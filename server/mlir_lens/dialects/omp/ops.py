"""The OpenMP ops that have no declarative format."""

from mlir_lens.dialects.common.clauses import colon_type, read_flag, read_operands_in_parentheses
from mlir_lens.ir.attributes import DenseArrayAttr, IntegerAttr, TypeAttr
from mlir_lens.ir.parsed import Named
from mlir_lens.ir.types import I64, INDEX, DialectType
from mlir_lens.syntax.parser import OpParser, syntax

_LOOP_HANDLE = DialectType("omp.cli")


@syntax("omp.loop_nest")
def read_loop_nest(parser: OpParser) -> None:
    names = parser.delimited("()", lambda: parser.use("argument"))
    type_ = colon_type(parser)
    parser.expect("=")
    parser.operands("loop_lower_bounds", parser.uses_in("()"), [type_] * len(names))
    parser.expect("to")
    parser.operands("loop_upper_bounds", parser.uses_in("()"), [type_] * len(names))
    read_flag(parser, "inclusive", "loop_inclusive")
    parser.expect("step")
    parser.operands("loop_steps", parser.uses_in("()"), [type_] * len(names))
    if parser.accept("collapse"):
        parser.expect("(")
        parser.attributes["collapse_num_loops"] = IntegerAttr(parser.integer())
        parser.expect(")")
    if parser.accept("tiles"):
        parser.attributes["tile_sizes"] = DenseArrayAttr(parser.delimited("()", parser.integer))
    parser.region([Named(name, type_) for name in names])
    parser.attr_dict()


@syntax("omp.canonical_loop")
def read_canonical_loop(parser: OpParser) -> None:
    if parser.peek("("):
        parser.operands("cli", parser.uses_in("()"), _LOOP_HANDLE)
    counter = parser.typed_argument()
    parser.expect("in", "range")
    parser.operands("tripCount", parser.uses_in("()"), [counter.type])
    parser.region([counter])
    parser.attr_dict()


@syntax("omp.unroll_heuristic")
def read_unroll_heuristic(parser: OpParser) -> None:
    parser.operands("applyee", parser.uses_in("()"), [_LOOP_HANDLE])
    if parser.accept("->"):
        parser.expect("(", ")")
    parser.attr_dict()


@syntax("omp.target_allocmem")
def read_target_allocmem(parser: OpParser) -> None:
    parser.operand("device", parser.use(), colon_type(parser))
    parser.expect(",")
    parser.attributes["in_type"] = TypeAttr(parser.type())
    if parser.peek("("):
        read_operands_in_parentheses(parser, "typeparams")
    if parser.accept(","):
        parser.operands("shape", parser.uses(), INDEX)
    parser.attr_dict()
    parser.results = [I64]
