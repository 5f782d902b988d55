"""The ops whose regions run on the device."""

from mlir_lens.dialects.common.clauses import read_flag, read_symbol_definition
from mlir_lens.dialects.common.functions import FunctionBody, read_signature
from mlir_lens.dialects.gpu.host import ASYNC_TOKEN, read_dependencies
from mlir_lens.interfaces.control_flow import RegionFlow, nested_trips
from mlir_lens.interfaces.indices import constant
from mlir_lens.ir.attributes import IntegerAttr, SymbolRefAttr
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operation, Region
from mlir_lens.ir.parsed import Named
from mlir_lens.ir.types import I32, INDEX
from mlir_lens.syntax.parser import OpParser, syntax

_AXES = "XYZ"


def _read_attributions(parser: OpParser) -> list[Named]:
    """`workgroup(%a : type) private(%b : type)`: buffers that become further arguments of the region."""

    def attribution() -> Named:
        named = parser.typed_argument()
        parser.dictionary()
        parser.optional_location()
        return named

    workgroup = parser.delimited("()", attribution) if parser.accept("workgroup") else []
    parser.attributes["workgroup_attributions"] = IntegerAttr(len(workgroup))
    return workgroup + (parser.delimited("()", attribution) if parser.accept("private") else [])


@syntax("gpu.func")
def read_kernel(parser: OpParser) -> None:
    read_symbol_definition(parser)
    signature = read_signature(parser)
    if signature.type.inputs and not signature.arguments:
        parser.fail("the arguments of gpu.func need names")
    attributions = _read_attributions(parser)
    read_flag(parser, "kernel", "gpu.kernel")
    parser.attr_dict_with_keyword()
    parser.region(signature.arguments + attributions)


@implements("gpu.func")
class KernelBody(FunctionBody):
    def entry_types(self, region: Region) -> None:
        """The body also has an argument for each attributed buffer."""


def _read_sizes(parser: OpParser, operand_prefix: str) -> tuple[list[Named], list[Named]]:
    """`(%x, %y, %z) in (%nx = %a, %ny = %b, %nz = %c)`. Gives the identifiers and the sizes."""
    identifiers = parser.delimited("()", lambda: parser.argument(INDEX))
    if len(identifiers) != len(_AXES):
        parser.fail("expected a name for each of x, y and z")
    parser.expect("in")
    sizes = []
    for axis, before in zip(_AXES, "(,,", strict=True):
        parser.expect(before)
        sizes.append(parser.argument(INDEX))
        parser.expect("=")
        parser.operand(operand_prefix + axis, parser.use(), INDEX)
    parser.expect(")")
    return identifiers, sizes


@syntax("gpu.launch")
def read_launch(parser: OpParser) -> None:
    parser.results, dependencies = read_dependencies(parser)
    parser.operands("asyncDependencies", dependencies, ASYNC_TOKEN)
    # A stream can be given after release 22.
    if parser.accept("<"):
        parser.typed_operands("asyncObject")
        parser.expect(">")
    clusters, cluster_sizes = _read_sizes(parser, "clusterSize") if parser.accept("clusters") else ([], [])
    parser.expect("blocks")
    blocks, grid_sizes = _read_sizes(parser, "gridSize")
    parser.expect("threads")
    threads, block_sizes = _read_sizes(parser, "blockSize")
    if parser.accept("dynamic_shared_memory_size"):
        parser.operand("dynamicSharedMemorySize", parser.use(), I32)
    for name in ("module", "function"):
        if parser.accept(name):
            parser.expect("(")
            parser.attributes[name] = SymbolRefAttr([parser.symbol_name()])
            parser.expect(")")
    # A flag of the releases after 22.
    read_flag(parser, "cooperative", "cooperative")
    arguments = blocks + threads + grid_sizes + block_sizes + clusters + cluster_sizes
    parser.region(arguments + _read_attributions(parser))
    parser.attr_dict()


@implements("gpu.launch")
class Launch(RegionFlow):
    """Each thread of each block runs the region."""

    def repeats(self, op: Operation) -> bool:
        return True

    def is_parallel(self, op: Operation) -> bool:
        return True

    def trip_count(self, op: Operation) -> int | None:
        names = [prefix + axis for prefix in ("gridSize", "blockSize") for axis in _AXES]
        return nested_trips([constant(size) for name in names for size in op.segment(name)])
