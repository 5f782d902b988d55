"""The options of One-Shot Bufferize. Each field is the option of that name, with its default."""

from typing import Literal, NamedTuple

from mlir_lens.ir import layouts
from mlir_lens.ir.attributes import Attribute
from mlir_lens.ir.types import MemRefType, ShapedType

LayoutOption = Literal["infer-layout-map", "identity-layout-map", "fully-dynamic-layout-map"]
Heuristic = Literal["bottom-up", "top-down", "bottom-up-from-terminators"]


class Options(NamedTuple):
    allow_return_allocs_from_loops: bool = False
    allow_unknown_ops: bool = False
    analysis_heuristic: Heuristic = "bottom-up"
    buffer_alignment: int = 64
    bufferize_function_boundaries: bool = False
    check_parallel_regions: bool = True
    copy_before_write: bool = False
    dialect_filter: tuple[str, ...] = ()
    function_boundary_type_conversion: LayoutOption = "infer-layout-map"
    must_infer_memory_space: bool = False
    no_analysis_func_filter: tuple[str, ...] = ()
    print_conflicts: bool = False
    test_analysis_only: bool = False
    unknown_type_conversion: LayoutOption = "fully-dynamic-layout-map"
    use_encoding_for_memory_space: bool = False

    def allows(self, op_name: str, is_boundary: bool = False) -> bool:
        """Whether the pass may bufferize such ops. `is_boundary` marks a project's own function ops."""
        dialect = op_name.partition(".")[0]
        if (is_boundary or dialect == "func") and not self.bufferize_function_boundaries:
            return False
        return not self.dialect_filter or dialect in self.dialect_filter


def converted(tensor: ShapedType, layout: LayoutOption, space: Attribute | None) -> MemRefType:
    convert = layouts.identity if layout == "identity-layout-map" else layouts.fully_dynamic
    return convert(tensor, space)
