"""The structured ops. Each reads an operand only if its payload uses it."""

from collections.abc import Iterator, Sequence

from mlir_lens.dialects.common.checks import permutation_faults, ranked, same_elements, show_sizes, stated
from mlir_lens.dialects.linalg.indexing import check_indexing
from mlir_lens.interfaces.bufferizable import Access, Decisions, DestinationStyle, Facts, Refusal
from mlir_lens.interfaces.effects import Effect, MemoryEffects
from mlir_lens.interfaces.subsets import Subset, SubsetInsertion
from mlir_lens.interfaces.verification import ContextChecks, RegionContract, Types, checks
from mlir_lens.ir.attributes import (
    AffineMapAttr,
    ArrayAttr,
    DenseArrayAttr,
    DialectAttr,
    IntegerAttr,
    StringAttr,
    integers,
    keyword_of,
)
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand, Operation, Region
from mlir_lens.ir.terms import surely_differ
from mlir_lens.ir.types import DialectType, MemRefType, ShapedType, TensorType, Type
from mlir_lens.syntax.parser import OpParser, syntax
from mlir_lens.text.display import counted


def _named(names: str) -> list[str]:
    return [f"linalg.{name}" for name in names.split()]


_ELEMENTWISE = _named(
    "abs add ceil copy div div_unsigned elementwise erf exp fill fill_rng_2d floor log max min mul negf powf "
    "reciprocal round rsqrt select sqrt square sub tanh"
)
_ACCUMULATING = _named(
    "batch_matmul batch_matvec batch_mmt4d batch_reduce_matmul batch_vecmat contract conv_1d conv_1d_ncw_fcw "
    "conv_1d_nwc_wcf conv_2d conv_2d_nchw_fchw conv_2d_nchw_fchw_q conv_2d_ngchw_fgchw conv_2d_ngchw_gfchw "
    "conv_2d_ngchw_gfchw_q conv_2d_nhwc_fhwc conv_2d_nhwc_fhwc_q conv_2d_nhwc_hwcf conv_2d_nhwc_hwcf_q "
    "conv_2d_nhwgc_gfhwc conv_2d_nhwgc_gfhwc_q conv_3d conv_3d_ncdhw_fcdhw conv_3d_ndhwc_dhwcf "
    "conv_3d_ndhwc_dhwcf_q depthwise_conv_1d_ncw_cw depthwise_conv_1d_nwc_wc depthwise_conv_1d_nwc_wcm "
    "depthwise_conv_2d_nchw_chw depthwise_conv_2d_nhwc_hwc depthwise_conv_2d_nhwc_hwc_q "
    "depthwise_conv_2d_nhwc_hwcm depthwise_conv_2d_nhwc_hwcm_q depthwise_conv_3d_ncdhw_cdhw "
    "depthwise_conv_3d_ndhwc_dhwc depthwise_conv_3d_ndhwc_dhwcm dot matmul matvec mmt4d "
    "quantized_batch_matmul quantized_matmul vecmat"
)
_POOLING = _named(
    "pooling_nchw_max pooling_nchw_sum pooling_ncw_max pooling_ncw_sum pooling_ndhwc_max pooling_ndhwc_min "
    "pooling_ndhwc_sum pooling_nhwc_max pooling_nhwc_max_unsigned pooling_nhwc_min pooling_nhwc_min_unsigned "
    "pooling_nhwc_sum pooling_nwc_max pooling_nwc_max_unsigned pooling_nwc_min pooling_nwc_min_unsigned "
    "pooling_nwc_sum"
)


def _read_ins_and_outs(parser: OpParser) -> list[Type]:
    """The op's first operand group is its inputs and its second its outputs, whose types are returned."""
    if parser.accept("<"):
        parser.attr_dict()
        parser.expect(">")
    parser.attr_dict()
    types: list[Type] = []
    for word, declared in zip(("ins", "outs"), parser.definition.operands, strict=False):
        types = []
        if parser.accept(word):
            parser.expect("(")
            types = parser.typed_operands(declared.name)
            parser.expect(")")
    if not types and not parser.peek("{"):
        parser.expected("'outs'")
    return types


@syntax(*_ELEMENTWISE, *_ACCUMULATING, *_POOLING)
def read_named(parser: OpParser) -> None:
    while name := parser.accept_keyword("kind", "indexing_maps"):
        parser.expect("=")
        bare = name == "kind" and parser.peek("<")
        parser.attributes[name] = (
            DialectAttr("linalg.elementwise_kind", parser.bracketed()) if bare else parser.attribute()
        )
    _read_ins_and_outs(parser)
    parser.attr_dict()
    parser.results = parser.optional_arrow_types()


@syntax("linalg.generic")
def read_generic(parser: OpParser) -> None:
    parser.attributes.update(getattr(parser.attribute(), "entries", {}))
    _read_ins_and_outs(parser)
    parser.attr_dict_with_keyword("attrs", "=")
    parser.region()
    parser.results = parser.optional_arrow_types()


def _read_with_tensor_results(parser: OpParser, numbers: str | None) -> None:
    parser.results = [type_ for type_ in _read_ins_and_outs(parser) if type_.is_tensor]
    if numbers:
        parser.expect(numbers, "=")
        parser.attributes[numbers] = DenseArrayAttr(parser.delimited("[]", parser.integer))


@syntax("linalg.transpose", "linalg.broadcast")
def read_rearrangement(parser: OpParser) -> None:
    _read_with_tensor_results(parser, parser.definition.attributes[0].name)
    parser.attr_dict()


@syntax("linalg.map", "linalg.reduce")
def read_with_payload(parser: OpParser) -> None:
    """The payload is one op's name in braces, or a region with its arguments before it."""
    short = parser.accept("{")
    if short:
        parser.attributes["payload"] = StringAttr(parser.keyword())
        parser.dictionary()
        parser.expect("}")
    _read_with_tensor_results(parser, "dimensions" if parser.definition.name == "linalg.reduce" else None)
    parser.attr_dict()
    if not short:
        parser.region(parser.delimited("()", parser.typed_argument))


@syntax("linalg.yield")
def read_yield(parser: OpParser) -> None:
    uses = parser.uses()
    parser.attr_dict()
    if uses:
        parser.expect(":")
        parser.operands("values", uses, parser.types())


class Structured(DestinationStyle, MemoryEffects):
    destination = "outputs"

    def implicit_payload_uses(self, operand: Operand) -> bool:
        return True

    def reads(self, operand: Operand) -> bool:
        regions = operand.op.regions
        if not regions:
            return self.implicit_payload_uses(operand)
        arguments = regions[0].arguments
        return operand.index < len(arguments) and bool(arguments[operand.index].uses)

    def effects(self, op: Operation) -> Sequence[Effect]:
        buffers = [operand for operand in op.operands if isinstance(operand.type, MemRefType)]
        outputs = op.segment(self.destination)
        return [
            # MLIR reports a read of every input, even of one that the payload ignores.
            *(
                Effect("read", use, full_region=True)
                for use in buffers
                if use not in outputs or self.reads(use)
            ),
            *(Effect("write", operand, full_region=True) for operand in buffers if operand in outputs),
        ]

    def access(self, operand: Operand, facts: Facts) -> Access:
        if len(operand.op.results) != len(operand.op.segment(self.destination)):
            return Access(self.reads(operand), operand.role == self.destination)
        return super().access(operand, facts)

    def verify(self, op: Operation, decisions: Decisions) -> None:
        if any(isinstance(operand.type, MemRefType) for operand in op.operands):
            raise Refusal(op, f"{op.name} has both tensors and memrefs as operands")


@implements(*_ACCUMULATING)
class Accumulating(Structured):
    pass


@implements("linalg.reduce")
class Reduce(Structured):
    destination = "inits"


@implements(*_POOLING)
class Pooling(Structured):
    def implicit_payload_uses(self, operand: Operand) -> bool:
        # The second input only gives the size of the window.
        return operand.index != 1


def _is_sparse(operand: Operand) -> bool:
    encoding = operand.type.encoding if isinstance(operand.type, TensorType) else None
    return isinstance(encoding, DialectAttr) and encoding.name == "sparse_tensor.encoding"


@implements(*_ELEMENTWISE)
class Elementwise(Structured):
    def implicit_payload_uses(self, operand: Operand) -> bool:
        return operand.role != self.destination

    def is_indexed_plainly(self, operand: Operand) -> bool:
        maps = operand.op.attributes.get("indexing_maps")
        own = maps.items[operand.index] if isinstance(maps, ArrayAttr) else None
        return own is None or (isinstance(own, AffineMapAttr) and own.is_identity)

    def is_elementwise(self, read: Operand, write: Operand) -> bool:
        plain = self.is_indexed_plainly(read) and self.is_indexed_plainly(write)
        return plain and not any(map(_is_sparse, read.op.operands))


@implements("linalg.copy")
class Copy(SubsetInsertion):
    def inserted(self, op: Operation) -> tuple[Operand, Subset]:
        return op.operands[0], Subset(op.operands[1], None)


@implements("linalg.generic")
class Generic(Elementwise):
    def is_elementwise(self, read: Operand, write: Operand) -> bool:
        loops = read.op.attributes["iterator_types"]
        parallel = isinstance(loops, ArrayAttr) and all(
            keyword_of(loop) == "parallel" for loop in loops.items
        )
        return parallel and super().is_elementwise(read, write)


@implements("linalg.map")
class Map(Elementwise):
    destination = "init"

    def reads(self, operand: Operand) -> bool:
        return operand.role != self.destination and super().reads(operand)


@implements("linalg.transpose", "linalg.broadcast")
class Rearrangement(Elementwise):
    destination = "init"

    def is_indexed_plainly(self, operand: Operand) -> bool:
        order = integers(operand.op.attributes.get("permutation"))
        return order == sorted(order) and not integers(operand.op.attributes.get("dimensions"))


checks("linalg.generic", *_ELEMENTWISE, *_ACCUMULATING, *_POOLING)(check_indexing)


def _outputs(op: Operation) -> Sequence[Operand]:
    return op.segment("outputs") or op.segment("inits") or op.segment("init") or op.segment("output")


@checks("linalg.generic", "linalg.softmax", *_ELEMENTWISE, *_ACCUMULATING, *_POOLING)
def check_results(op: Operation) -> Iterator[str]:
    outputs = [*map(stated, _outputs(op))]
    tensors = [type_ for type_ in outputs if type_.is_tensor]
    if any(isinstance(type_, DialectType) for type_ in outputs):
        return
    if len(tensors) != len(op.results):
        yield f"has {counted(len(tensors), 'tensor')} in 'outs', but {counted(len(op.results), 'result')}"
    for tensor, result in zip(tensors, map(stated, op.results), strict=True):
        if surely_differ(tensor, result):
            yield f"writes into {tensor}, so its result cannot be {result}"


def _elements(operands: Sequence[Operand]) -> Types:
    """A vector is passed whole, and a dialect's type may or may not be shaped."""
    types = [*map(stated, operands)]
    return [
        None if isinstance(it, DialectType) else it.element if isinstance(it, TensorType | MemRefType) else it
        for it in types
    ]


@implements("linalg.generic", "linalg.reduce", "linalg.map")
class Payload(RegionContract):
    counterpart = "output element"
    adds_terminator = False

    def entry_types(self, region: Region) -> Types:
        op = region.op
        # Up to MLIR 21, the payload of linalg.map has no argument for the init.
        is_old = op.name == "linalg.map" and len(region.arguments) == len(op.operands) - 1
        return _elements(op.operands[: len(op.operands) - is_old])

    def yielded_types(self, region: Region) -> Types:
        return _elements(_outputs(region.op))


@checks("linalg.map", kind=ContextChecks)
def check_map(op: Operation) -> Iterator[str]:
    *inputs, init = map(ranked, op.operands)
    for other in inputs:
        if other.shape != init.shape:
            yield f"needs operands of one shape, but has {other} and {init}"


@checks("linalg.transpose")
def check_transpose(op: Operation) -> Iterator[str]:
    source, init = map(ranked, op.operands)
    yield from same_elements(source, init)
    yield from permutation_faults(integers(op.attributes["permutation"]), source, init)


def _dimension_faults(op: Operation, larger: ShapedType, smaller: ShapedType) -> Iterator[str]:
    listed = integers(op.attributes["dimensions"])
    rest = tuple(size for at, size in enumerate(larger.shape) if at not in listed)
    if len(rest) + len(listed) != larger.rank or rest != smaller.shape:
        yield f"needs {larger} without the dimensions {show_sizes(listed)} to have the shape of {smaller}"


@checks("linalg.broadcast")
def check_broadcast(op: Operation) -> Iterator[str]:
    return _dimension_faults(op, ranked(op.operands[1]), ranked(op.operands[0]))


@checks("linalg.reduce")
def check_reduce(op: Operation) -> Iterator[str]:
    return _dimension_faults(op, ranked(op.operands[0]), ranked(op.operands[-1]))


@checks("linalg.yield", "linalg.index", kind=ContextChecks)
def check_in_payload(op: Operation) -> Iterator[str]:
    parent = op.block.region.op
    if parent.shape.understood and parent.shape.definition and not parent.has("LinalgStructuredInterface"):
        yield f"belongs directly in the payload of a linalg op, not in '{parent.name}'"
    loops, wanted = parent.attributes["iterator_types"], op.attributes["dim"]
    if isinstance(loops, ArrayAttr) and isinstance(wanted, IntegerAttr) and wanted.value >= len(loops.items):
        yield f"asks for loop {wanted.value}, but '{parent.name}' has {counted(len(loops.items), 'loop')}"
