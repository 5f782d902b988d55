"""The custom syntax and the result types of SPIR-V's ops on memory, composites and numbers."""

from mlir_lens.dialects.common.clauses import colon_type
from mlir_lens.dialects.common.names import prefixed
from mlir_lens.dialects.common.type_parameters import body_of, cursor_on, inner_type, unwraps
from mlir_lens.ir.attributes import StringAttr, integers
from mlir_lens.ir.types import DialectType, FunctionType, Type, VectorType
from mlir_lens.syntax.formats.hooks import Slot, directive
from mlir_lens.syntax.lexical import ReadError
from mlir_lens.syntax.parser import OpParser, Use, syntax

_ATOMICS = """
    And CompareExchange CompareExchangeWeak Exchange IAdd IDecrement IIncrement ISub Or SMax SMin UMax UMin
    Xor"""
_UNIFORM_COMPOSITES = ("spirv.array", "spirv.rtarray", "spirv.matrix", "spirv.coopmatrix", "spirv.arm.tensor")

unwraps(
    "spirv.EXT.AtomicFAdd",
    *prefixed("spirv.Atomic", _ATOMICS),
    operand="pointer",
    name="spirv.ptr",
    into=("value", "comparator"),
)
unwraps("spirv.Image", operand="sampled_image", name="spirv.sampled_image")


@directive("ImageOperands", "spirv")
def image_operands(parser: OpParser, kinds: Slot) -> None:
    if parser.accept("["):
        kinds.attribute = StringAttr(parser.string())
        parser.expect("]")


def _read_access(parser: OpParser, prefix: str = "") -> None:
    """`["Aligned", 4]`, or nothing."""
    if parser.accept("["):
        parser.attributes[f"{prefix}memory_access"] = StringAttr(parser.string())
        if parser.accept(","):
            parser.attributes[f"{prefix}alignment"] = parser.attribute()
        parser.expect("]")


def _read_pointee(parser: OpParser, **pointers: tuple[str, Use]) -> Type:
    """The type that ends an access. Each pointer comes with its storage class."""
    parser.attr_dict()
    pointee = colon_type(parser)
    parser.attr_dict()
    for group, (storage, use) in pointers.items():
        parser.operand(group, use, DialectType("spirv.ptr", f"{pointee.text}, {storage}"))
    return pointee


@syntax("spirv.Load")
def read_load(parser: OpParser) -> None:
    pointer = parser.string(), parser.use()
    _read_access(parser)
    parser.results = [_read_pointee(parser, ptr=pointer)]


@syntax("spirv.Store", "spirv.INTEL.SubgroupBlockWrite")
def read_store(parser: OpParser) -> None:
    pointer = parser.string(), parser.use()
    parser.expect(",")
    value = parser.use()
    _read_access(parser)
    parser.operand("value", value, _read_pointee(parser, ptr=pointer))


@syntax("spirv.CopyMemory")
def read_copy_memory(parser: OpParser) -> None:
    target = parser.string(), parser.use()
    parser.expect(",")
    source = parser.string(), parser.use()
    _read_access(parser)
    if parser.accept(","):
        _read_access(parser, "source_")
    _read_pointee(parser, target=target, source=source)


def _member(parser: OpParser, composite: Type | None, index: int) -> Type | None:
    if isinstance(composite, VectorType):
        return composite.element
    if isinstance(composite, DialectType) and composite.name in _UNIFORM_COMPOSITES:
        return inner_type(parser, composite, composite.name, after=r"(?:\s*[\d?]+\s*x)*")
    members = cursor_on(parser, "".join((body_of(composite, "spirv.struct") or "").partition("(")[1:]))

    def decorated() -> Type:
        type_ = members.type()
        if members.peek("["):
            members.bracketed()
        return type_

    try:
        return dict(enumerate(members.delimited("()", decorated))).get(index)
    except ReadError:
        return None


@syntax("spirv.CompositeExtract")
def read_extract(parser: OpParser) -> None:
    use = parser.use()
    indices = parser.attributes["indices"] = parser.attribute()
    type_: Type | None = colon_type(parser)
    parser.operand("composite", use, type_)
    for index in integers(indices):
        type_ = _member(parser, type_, index)
    parser.results = [type_]


@syntax("spirv.CompositeInsert")
def read_insert(parser: OpParser) -> None:
    uses = parser.uses()
    parser.attributes["indices"] = parser.attribute()
    member = colon_type(parser)
    parser.expect("into")
    parser.results = [parser.type()]
    parser.split_into_groups(uses, [member, *parser.results])


@syntax("spirv.IAddCarry", "spirv.ISubBorrow", "spirv.SMulExtended", "spirv.UMulExtended")
def read_extended_arithmetic(parser: OpParser) -> None:
    parser.attr_dict()
    uses = parser.uses()
    parser.results = [pair := colon_type(parser)]
    parser.split_into_groups(uses, [_member(parser, pair, 0)] * len(uses))


@syntax("spirv.GL.FClamp", "spirv.GL.SClamp", "spirv.GL.UClamp", "spirv.GL.Fma")
def read_of_one_type(parser: OpParser) -> None:
    uses = parser.uses()
    parser.attr_dict()
    type_ = colon_type(parser)
    signature = type_ if isinstance(type_, FunctionType) else FunctionType([type_] * len(uses), [type_])
    parser.split_into_groups(uses, signature.inputs)
    parser.results = signature.results
