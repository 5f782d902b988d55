"""The custom syntax and the result types of SMT terms."""

from contextlib import suppress

from mlir_lens.dialects.common.clauses import colon_type
from mlir_lens.dialects.common.type_parameters import body_of, cursor_on
from mlir_lens.ir.types import DialectType, Type
from mlir_lens.syntax.formats.hooks import infers_types
from mlir_lens.syntax.formats.reading import Reading
from mlir_lens.syntax.lexical import ReadError
from mlir_lens.syntax.parser import OpParser, syntax


def _width(vector: Type | None) -> int:
    """0 if it is not known."""
    body = (body_of(vector, "smt.bv") or "").strip()
    return int(body) if body.isdecimal() else 0


def _bit_vector(width: int) -> Type | None:
    return DialectType("smt.bv", str(width)) if width > 0 else None


@syntax("smt.eq", "smt.distinct")
def read_comparison(parser: OpParser) -> None:
    uses = parser.uses()
    parser.attr_dict()
    parser.operands("inputs", uses, colon_type(parser))
    parser.results = [DialectType("smt.bool")]


@syntax("smt.int.constant")
def read_integer_constant(parser: OpParser) -> None:
    parser.attributes["value"] = parser.attribute(typed=False)
    parser.attr_dict()
    parser.results = [DialectType("smt.int")]


@syntax("smt.bv.constant")
def read_bit_vector_constant(parser: OpParser) -> None:
    value = parser.attributes["value"] = parser.attribute()
    parser.attr_dict()
    parser.results = [value.type]


@syntax("smt.bv.repeat")
def read_repeat(parser: OpParser) -> None:
    count = parser.integer()
    parser.expect("times")
    use = parser.use()
    parser.attr_dict()
    parser.operand("input", use, vector := colon_type(parser))
    parser.results = [_bit_vector(count * _width(vector))]


@infers_types("smt.bv.concat")
def infer_concatenation(op: Reading) -> None:
    widths = [_width(op.type_of(name)) for name in ("lhs", "rhs")]
    op.infer("result", _bit_vector(sum(widths)) if all(widths) else None)


@infers_types("smt.array.select")
def infer_select(op: Reading) -> None:
    array = cursor_on(op.parser, body_of(op.type_of("array"), "smt.array") or "")
    with suppress(ReadError):
        array.expect("[")
        op.infer("index", array.type())
        array.expect("->")
        op.infer("result", array.type())


@infers_types("smt.apply_func")
def infer_application(op: Reading) -> None:
    function = cursor_on(op.parser, body_of(op.type_of("func"), "smt.func") or "")
    with suppress(ReadError):
        op.infer("args", function.delimited("()", function.type))
        op.infer("result", function.type())
