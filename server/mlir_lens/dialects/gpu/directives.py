"""The pieces of syntax that the gpu dialect's formats leave to C++."""

from mlir_lens.ir.attributes import UNIT
from mlir_lens.ir.types import INDEX, DialectType, Type
from mlir_lens.syntax.formats.attribute_forms import read_attribute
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


@directive("AllReduceOperation", "gpu")
def reduction_kind(parser: OpParser, kind: Slot) -> None:
    if parser.peek_keyword():
        declared = next(it for it in parser.definition.attributes if it.name == kind.name)
        kind.attribute = read_attribute(parser, declared)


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
    def argument() -> None:
        arguments.uses.append(parser.use())
        parser.expect(":")
        types.types.append(parser.type())

    read_cooperative(parser)
    if parser.accept("args"):
        parser.delimited("()", argument)


def read_cooperative(parser: OpParser) -> None:
    """A flag of the releases after 22."""
    if parser.accept("cooperative"):
        parser.attributes["cooperative"] = UNIT
