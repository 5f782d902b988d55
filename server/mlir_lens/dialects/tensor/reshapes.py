"""Ops that give the same elements another shape."""

from collections.abc import Sequence

from mlir_lens.dialects.common.checks import check_cast, check_collapse, check_expansion
from mlir_lens.dialects.common.sizes import CollapsedSizes, OutputShape, reassociation
from mlir_lens.interfaces.bufferizable import Decisions, TypeView
from mlir_lens.interfaces.bufferization_records import Transfer, relocation
from mlir_lens.interfaces.indices import SizedLike
from mlir_lens.interfaces.required import tensor_type
from mlir_lens.interfaces.rewriting import Rewrite, Writer
from mlir_lens.interfaces.standard_models import View
from mlir_lens.interfaces.verification import checks
from mlir_lens.ir import layouts
from mlir_lens.ir.interface import implements
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import MemRefType
from mlir_lens.rewrite.names import derived


@implements("tensor.cast")
class Cast(View, SizedLike, Rewrite):
    destination = "source"

    def predicted_type(self, value: Value, view: TypeView) -> MemRefType:
        source = view.of(value.op.operands[0])
        if not source.ranked:
            return layouts.fully_dynamic(tensor_type(value), source.space)
        return layouts.shaped_like(tensor_type(value), source.layout, source.space)

    def forwarded(self, result: Value) -> Operand:
        return result.op.operands[0]

    def layout_reason(self, value: Value, view: TypeView) -> str | None:
        source = value.op.operands[0]
        return (
            None if tensor_type(source).ranked else f"it is cast from {source.name}, whose rank is not known"
        )

    def write(self, op: Operation, out: Writer) -> None:
        buffer, result = out.buffer(op.operands[0]), op.results[0]
        if buffer.type != out.type_of(result):
            buffer = out.cast(buffer, out.type_of(result), out.name_for(result))
        out.bind(result, buffer)


@implements("tensor.expand_shape")
class Expand(View, OutputShape):
    def predicted_type(self, value: Value, view: TypeView) -> MemRefType:
        type_ = layouts.expanded(view.of(value.op.operands[0]), tensor_type(value), reassociation(value.op))
        if type_ is None:
            raise InvalidIR("the layout is not strided")
        return type_


class _MayCopy(View):
    """A view if the source's layout allows one, and else a view on a contiguous copy."""

    def view_type(self, value: Value, source: MemRefType) -> MemRefType | None:
        raise NotImplementedError

    def predicted_type(self, value: Value, view: TypeView) -> MemRefType:
        source = view.of(value.op.operands[0])
        return self.view_type(value, source) or layouts.identity(tensor_type(value), source.space)

    def transfers(self, op: Operation, decisions: Decisions, view: TypeView) -> Sequence[Transfer]:
        source = view.of(op.operands[0])
        if self.view_type(op.results[0], source):
            return ()
        return relocation(
            op, op.operands[0], f"{op.name} needs contiguous data, which {source.text} may not be"
        )


@implements("tensor.collapse_shape")
class Collapse(_MayCopy):
    # MLIR counts the copy that may be needed as a read.
    reads_source = True

    def view_type(self, value: Value, source: MemRefType) -> MemRefType | None:
        return layouts.collapsed(source, tensor_type(value), reassociation(value.op))


@implements("tensor.reshape")
class Reshape(_MayCopy):
    def view_type(self, value: Value, source: MemRefType) -> MemRefType | None:
        return layouts.identity(tensor_type(value), source.space) if layouts.is_contiguous(source) else None


@implements("tensor.expand_shape", "tensor.collapse_shape", "tensor.reshape")
class ReshapeRewrite(Rewrite):
    def write(self, op: Operation, out: Writer) -> None:
        if out.owes("allocation"):
            source = op.operands[0]
            strided = out.buffer(source)
            assert isinstance(strided.type, MemRefType)
            type_ = layouts.identity(strided.type, strided.type.space)
            contiguous = out.allocate(derived(source.value, "contiguous"), type_, out.sizes(source))
            out.copy(strided, contiguous)
            out.hand(source, contiguous)
        out.keep(op.name.replace("tensor.", "memref."))


checks("tensor.cast")(check_cast)
checks("tensor.collapse_shape")(check_collapse)
checks("tensor.expand_shape")(check_expansion)


implements("tensor.collapse_shape")(CollapsedSizes)
