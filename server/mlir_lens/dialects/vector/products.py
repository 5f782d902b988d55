"""Contractions and outer products."""

from collections.abc import Iterator

from mlir_lens.dialects.common.indexing_maps import check_loop_attributes, map_faults
from mlir_lens.interfaces.required import stated
from mlir_lens.interfaces.verification import checks
from mlir_lens.ir.attributes import DialectAttr, DictionaryAttr
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.types import VectorType
from mlir_lens.syntax.parser import OpParser, syntax


@syntax("vector.contract")
def read_contraction(parser: OpParser) -> None:
    trait = parser.attribute(typed=False) if parser.at_attribute() else None
    if isinstance(trait, DictionaryAttr):
        parser.attributes.update(trait.entries)
    elif not isinstance(trait, DialectAttr):
        parser.expected("a dictionary with 'indexing_maps' and 'iterator_types'")
    lhs = parser.use()
    parser.expect(",")
    rhs = parser.use()
    parser.expect(",")
    accumulator = parser.use()
    parser.attr_dict()
    parser.expect(":")
    parser.operand("lhs", lhs, parser.type())
    parser.expect(",")
    # MLIR ignores any further types.
    parser.operand("rhs", rhs, parser.types()[0])
    parser.expect("into")
    parser.results = [parser.type()]
    parser.operand("acc", accumulator, parser.results[0])


checks("vector.contract")(check_loop_attributes)


@checks("vector.contract")
def check_contraction(op: Operation) -> Iterator[str]:
    return map_faults(op, [it.shape if isinstance(it, VectorType) else () for it in map(stated, op.operands)])


@syntax("vector.outerproduct")
def read_outer_product(parser: OpParser) -> None:
    lhs = parser.use()
    parser.expect(",")
    rhs = parser.use()
    accumulator = [parser.use()] if parser.accept(",") else []
    parser.attr_dict()
    parser.expect(":")
    left = parser.type_of(VectorType, "a vector type")
    parser.expect(",")
    right = parser.type()
    factors = [left, right] if isinstance(right, VectorType) else [left]
    result = VectorType(
        [size for factor in factors for size in factor.shape[:1]],
        left.element,
        [scales for factor in factors for scales in factor.scalable[:1]],
    )
    parser.operand("lhs", lhs, left)
    parser.operand("rhs", rhs, right)
    parser.operands("acc", accumulator, result)
    parser.results = [result]
