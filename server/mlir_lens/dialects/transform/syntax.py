"""The custom syntax of transform ops."""

from mlir_lens.dialects.common.clauses import colon_type, read_symbol
from mlir_lens.dialects.common.directives import read_index_list
from mlir_lens.dialects.common.functions import FunctionBody, read_function
from mlir_lens.interfaces.verification import RegionContract
from mlir_lens.ir.attributes import (
    DYNAMIC,
    UNIT,
    ArrayAttr,
    Attribute,
    DenseArrayAttr,
    DialectAttr,
    DictionaryAttr,
    IntegerAttr,
)
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Region
from mlir_lens.syntax.formats.hooks import Slot, directive
from mlir_lens.syntax.parser import OpParser, syntax

syntax("transform.named_sequence")(read_function)


@syntax("transform.structured.split")
def read_split(parser: OpParser) -> None:
    target = parser.use()
    parser.expect("after")
    size = parser.use() if parser.at_use() else None
    parser.attributes["static_chunk_sizes"] = IntegerAttr(parser.integer() if size is None else DYNAMIC)
    parser.attr_dict()
    handle = colon_type(parser)
    parser.operand("target", target, handle)
    if size is not None:
        parser.expect(",")
        parser.operand("dynamic_chunk_sizes", size, parser.type())
    # Up to release 19, each half had a result of its own.
    parser.results = [handle] * (2 if parser.named_results == 2 else 1)


@directive("SequenceOpOperands", "transform")
def sequence_operands(parser: OpParser, root: Slot, root_type: Slot, extra: Slot, extra_types: Slot) -> None:
    if uses := parser.uses():
        parser.expect(":")
        types = parser.result_types() if parser.peek("(") else parser.types()
        root.uses, extra.uses = uses[:1], uses[1:]
        root_type.types, extra_types.types = [*types[:1]], [*types[1:]]


@directive("ForeachMatchSymbols", "transform")
def matchers_and_actions(parser: OpParser, matchers: Slot, actions: Slot) -> None:
    def pair() -> tuple[Attribute, Attribute]:
        matcher = read_symbol(parser)
        parser.expect("->")
        return matcher, read_symbol(parser)

    matchers.attribute, actions.attribute = map(ArrayAttr, zip(*parser.separated(pair), strict=True))


@directive("TransformMatchDims", "transform")
def match_dimensions(parser: OpParser, listed: Slot, inverted: Slot, every: Slot) -> None:
    if parser.accept("all"):
        every.attribute, listed.attribute = UNIT, DenseArrayAttr([])
    elif parser.accept("except"):
        inverted.attribute, listed.attribute = UNIT, DenseArrayAttr(parser.delimited("()", parser.integer))
    else:
        listed.attribute = DenseArrayAttr(parser.separated(parser.integer))


@directive("SemiFunctionType", "transform")
def semi_function_type(parser: OpParser, operand: Slot, results: Slot, *needs_result: Slot) -> None:
    """`(type) -> types`, or just the operand's type where the op can do without results."""
    if parser.peek("(") or needs_result:
        signature = parser.function_type()
        operand.types, results.types = [*signature.inputs], [*signature.results]
    else:
        operand.types = [parser.type()]


@directive("ContinuousTileSizeTypes", "transform")
@directive("MultitileSizesTypes", "transform")
def one_type_for_all_sizes(parser: OpParser, target: Slot, *sizes: Slot) -> None:
    signature = parser.function_type()
    if len(signature.results) != 1:
        parser.fail("expected one result type, which goes for all results")
    target.types = [*signature.inputs]
    for size in sizes:
        size.types = [*signature.results]


@directive("PackedOrDynamicIndexList", "transform")
def packed_or_listed(parser: OpParser, packed: Slot, values: Slot, numbers: Slot) -> None:
    if parser.accept("*"):
        parser.expect("(")
        packed.uses = [parser.use()]
        parser.expect(")")
    else:
        values.uses, numbers.attribute = read_index_list(parser)


@directive("AlternativesOpSelectedRegion", "transform")
def selected_region(parser: OpParser, number: Slot, parameter: Slot) -> None:
    if parser.at_use():
        parameter.uses = [parser.use()]
    else:
        number.attribute = IntegerAttr(parser.integer())


@directive("ApplyRegisteredPassOptions", "transform")
def pass_options(parser: OpParser, options: Slot, parameters: Slot) -> None:
    """A dictionary in which parameters may stand for attributes."""

    def value() -> Attribute:
        if parser.at_use():
            parameters.uses.append(parser.use())
            return DialectAttr("transform.param_operand", f"index = {len(parameters.uses) - 1} : i64")
        return ArrayAttr(parser.delimited("[]", value)) if parser.peek("[") else parser.attribute()

    def option() -> tuple[str, Attribute]:
        key = parser.string() if parser.peek('"') else parser.keyword()
        parser.expect("=")
        return key, value()

    options.attribute = DictionaryAttr(dict(parser.delimited("{}", option)))


@implements("transform.named_sequence")
class SequenceBody(FunctionBody):
    def terminator(self, region: Region) -> str:
        return "transform.yield"


implements("transform.sequence", "transform.alternatives")(RegionContract)
