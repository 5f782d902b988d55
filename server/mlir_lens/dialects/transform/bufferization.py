"""The transform ops of the bufferization extension."""

from collections.abc import Iterator

from mlir_lens.dialects.common.enums import enum_case
from mlir_lens.interfaces.options import LayoutOption, Options
from mlir_lens.interfaces.transforms import Handle, Payload, Stop, Transform
from mlir_lens.ir.attributes import is_true, keyword_of
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operation

_LAYOUTS: dict[str, LayoutOption] = {
    "InferLayoutMap": "infer-layout-map",
    "IdentityLayoutMap": "identity-layout-map",
    "FullyDynamicLayoutMap": "fully-dynamic-layout-map",
}
_COPY_OPS = ("memref.copy", "linalg.copy")


def _flag(op: Operation, name: str) -> bool:
    return is_true(op.attributes.get(name))


def options_of(op: Operation) -> Options:
    """Those of a `one_shot_bufferize`. MLIR 22 accepts `check_parallel_regions` and does not act on it."""
    name = enum_case(op, "function_boundary_type_conversion")
    return Options(
        allow_return_allocs_from_loops=_flag(op, "allow_return_allocs_from_loops"),
        allow_unknown_ops=_flag(op, "allow_unknown_ops"),
        bufferize_function_boundaries=_flag(op, "bufferize_function_boundaries"),
        function_boundary_type_conversion=_LAYOUTS.get(name or "", "infer-layout-map"),
        print_conflicts=_flag(op, "print_conflicts"),
        test_analysis_only=_flag(op, "test_analysis_only"),
    )


@implements("transform.bufferization.one_shot_bufferize")
class OneShotBufferize(Transform):
    def faults(self, op: Operation, targets: Handle) -> Iterator[Stop]:
        copy_op, handle = op.attributes.get("memcpy_op"), op.operands[0]
        if copy_op and keyword_of(copy_op) not in _COPY_OPS:
            message = f"memcpy_op must be {' or '.join(_COPY_OPS)}, not {copy_op.text}"
            yield Stop(op, message, "transform-memcpy-op")
        for name in ("print_conflicts", "dump_alias_sets"):
            if _flag(op, name) and not _flag(op, "test_analysis_only"):
                yield Stop(op, f"{name} needs test_analysis_only")
        if _flag(op, "dump_alias_sets"):
            yield Stop(op, "dump_alias_sets is not supported, as it lists values by MLIR's own numbers")
        others = [target for target in targets if target.name != "builtin.module"]
        if wrong := next((target for target in others if not target.has("FunctionOpInterface")), None):
            message = f"only a function or a module can be bufferized, and {handle.name} matches {wrong.name}"
            yield Stop(op, message, "transform-target", handle)
        elif others and _flag(op, "bufferize_function_boundaries"):
            message = (
                f"bufferize_function_boundaries needs a module, and {handle.name} matches {others[0].name}"
            )
            yield Stop(op, message, "transform-function-boundaries", handle)

    def run(self, op: Operation, targets: Handle, payload: Payload) -> Handle:
        is_linalg = keyword_of(op.attributes.get("memcpy_op")) == "linalg.copy"
        return payload.bufferize(targets, options_of(op), "linalg.copy" if is_linalg else "memref.copy")


@implements("transform.bufferization.buffer_loop_hoisting")
class BufferLoopHoisting(Transform):
    def run(self, op: Operation, targets: Handle, payload: Payload) -> None:
        payload.hoist_allocations(targets)


@implements("transform.bufferization.eliminate_empty_tensors")
class EliminateEmptyTensors(Transform):
    def run(self, op: Operation, targets: Handle, payload: Payload) -> None:
        payload.eliminate_empties(targets)


@implements("transform.bufferization.empty_tensor_to_alloc_tensor")
class EmptyTensorToAllocTensor(Transform):
    def run(self, op: Operation, targets: Handle, payload: Payload) -> Handle | None:
        return payload.allocate_empties(targets)
