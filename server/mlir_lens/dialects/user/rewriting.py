"""What becomes of a project's op when its function is bufferized.

One that only writes its destinations gets its memref form, if ODS allows that and we can spell it. Any other
goes on working on tensors, between `to_tensor` and `to_buffer`.
"""

from mlir_lens.interfaces.bufferization_records import Link
from mlir_lens.interfaces.rewriting import Rewrite, Writer
from mlir_lens.ir.attributes import UNIT
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.type_predicates import holds
from mlir_lens.rewrite import ops
from mlir_lens.rewrite.builder import Builder
from mlir_lens.rewrite.names import derived
from mlir_lens.syntax.parser import Syntax


class OnTensors(Rewrite):
    def write(self, op: Operation, out: Writer) -> None:
        out.leave()
        for block in (block for region in op.regions for block in region.blocks):
            for argument in (value for value in block.arguments if value.is_tensor and value.uses):
                out.bind(argument, _to_buffer(out.builder_within(block), argument, out))
        for result in (value for value in op.results if value.is_tensor):
            out.bind(result, self._buffer_for(result, out))

    def _buffer_for(self, result: Value, out: Writer) -> Value:
        """Where the analysis has a result in a certain buffer, later ops rely on finding it there."""
        link = _destination_of(result, out)
        if link:
            buffer = out.buffer(link.operand)
        elif out.owes("allocation") and not _sources(result, out):
            buffer = out.allocate(derived(result, "new"), out.type_of(result), _sizes(result, out))
        else:
            return _to_buffer(out.builder, result, out)
        if result.uses:
            operands = {"source": [result], "dest": [buffer]}
            out.builder.create("bufferization.materialize_in_destination", operands, (), {"writable": UNIT})
        return buffer


class InDestinations(OnTensors):
    def write(self, op: Operation, out: Writer) -> None:
        links = [_destination_of(result, out) for result in op.results]
        if not all(links) or not _has_memref_form(op, out):
            super().write(op, out)
            return
        out.keep(has_results=False)
        for link in filter(None, links):
            out.bind(link.value, out.buffer(link.operand))


def _sizes(tensor: Value, out: Writer) -> list[ops.Index]:
    shape = out.type_of(tensor).shape
    return [
        ops.dim(out.builder, tensor, out.index(number), derived(tensor, f"dim{number}"))
        if size is None
        else size
        for number, size in enumerate(shape)
    ]


def _sources(result: Value, out: Writer) -> list[Link]:
    model = out.facts.model(result.op)
    return [*model.sources(result, out.facts)] if model else []


def _destination_of(result: Value, out: Writer) -> Link | None:
    links = [link for link in _sources(result, out) if link.operand.op is result.op]
    is_written = len(links) == 1 and links[0].equivalent and out.facts.access(links[0].operand).writes
    return links[0] if is_written and links[0].operand.type == result.type else None


def _to_buffer(builder: Builder, tensor: Value, out: Writer) -> Value:
    return builder.value(
        "bufferization.to_buffer", [tensor], out.type_of(tensor), name=derived(tensor, "buffer")
    )


def _has_memref_form(op: Operation, out: Writer) -> bool:
    def new(use: Operand) -> Value:
        return out.buffer(use) if use.is_tensor else out.scalar(use)

    definition = op.parsed.definition
    assert definition
    if any(part.arity == "one" for part in definition.results) or any(it.is_tensor for it in op.arguments):
        return False
    for part in definition.operands:
        types = (new(use).type for use in op.segment(part.name) if use.is_tensor)
        if any(type_ and holds(part.accepts, type_) is False for type_ in types):
            return False
    is_printable = (
        Syntax not in op.parsed.interfaces and definition.format and not definition.format.directives()
    )
    if op.parsed.generic or is_printable:
        return True
    # A type in the text that we cannot tie to an operand may be that of a result.
    if any(use.is_tensor and use.stated_type is None for use in op.operands):
        return False
    return out.builder.rewriter.composer_for(op).retyped(op, "", [*map(new, op.operands)], []) is not None
