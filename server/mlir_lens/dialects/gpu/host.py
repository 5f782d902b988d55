"""The ops by which the host drives a device."""

from collections.abc import Iterator

from mlir_lens.dialects.common.clauses import read_flag, read_typed_use
from mlir_lens.interfaces.buffers import Copies
from mlir_lens.interfaces.functions import signature_of
from mlir_lens.interfaces.verification import SymbolUse, types_of
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.terms import joined, surely_differ
from mlir_lens.ir.types import INDEX, DialectType, Type
from mlir_lens.syntax.formats.hooks import Slot, directive
from mlir_lens.syntax.parser import OpParser, Use

ASYNC_TOKEN = DialectType("gpu.async.token")


def read_dependencies(parser: OpParser) -> tuple[list[Type | None], list[Use]]:
    """`async [%a, %b]`, either part optional. Gives the type of the op's token, if any, and the values."""
    if parser.peek("async") and not parser.named_results:
        parser.fail("an op that is 'async' needs a name for its token")
    token: list[Type | None] = [ASYNC_TOKEN] if parser.accept("async") else []
    return token, parser.uses_in("[]") if parser.peek("[") else []


@directive("AsyncDependencies", "gpu")
def async_dependencies(parser: OpParser, token: Slot, dependencies: Slot) -> None:
    token.types, dependencies.uses = read_dependencies(parser)


@directive("OffloadingHandler", "gpu")
def offloading_handler(parser: OpParser, handler: Slot) -> None:
    if parser.accept("<"):
        handler.attribute = parser.attribute()
        parser.expect(">")


@directive("LaunchDimType", "gpu")
def launch_size_type(parser: OpParser, sizes: Slot, cluster: Slot, *cluster_types: Slot) -> None:
    sizes.types = [parser.type() if parser.accept(":") else INDEX]
    for slot in cluster_types if cluster.uses else ():
        slot.types = [*sizes.types]


@directive("LaunchFuncOperands", "gpu")
def kernel_arguments(parser: OpParser, arguments: Slot, types: Slot) -> None:
    # A flag of the releases after 22.
    read_flag(parser, "cooperative", "cooperative")
    if parser.accept("args"):
        parser.delimited("()", lambda: read_typed_use(parser, arguments, types))


@implements("gpu.launch_func")
class KernelLaunch(SymbolUse):
    attribute = "kernel"

    def mismatches(self, op: Operation, target: Operation) -> Iterator[str]:
        # Once a kernel is lowered, its arguments no longer match one by one.
        if target.name == "gpu.func":
            passed, wanted = types_of(op.segment("kernelOperands")), signature_of(target).inputs
            if len(passed) != len(wanted) or any(map(surely_differ, passed, wanted)):
                yield f"passes ({', '.join(map(str, passed))}), but the kernel takes ({joined(wanted)})"


implements("gpu.memcpy")(Copies)
