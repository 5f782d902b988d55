"""The custom syntax of Intel's GPU ops."""

from mlir_lens.dialects.common.directives import read_index_list
from mlir_lens.syntax.formats.hooks import Slot, directive
from mlir_lens.syntax.parser import OpParser


@directive("OptionalDynamicIndexList", "xegpu")
def optional_offsets(parser: OpParser, values: Slot, numbers: Slot) -> None:
    if parser.peek("["):
        values.uses, numbers.attribute = read_index_list(parser)
