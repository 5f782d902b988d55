"""What stands for each value in the memref program, and the bridges between tensors and memrefs."""

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.interfaces.bufferization_records import Refusal
from mlir_lens.interfaces.required import tensor_type, value_of
from mlir_lens.ir.nodes import Block, Operand, Operation, Value
from mlir_lens.passes.bufferize.draft import Draft
from mlir_lens.rewrite import ops
from mlir_lens.rewrite.names import derived, stem_of


class Values:
    def __init__(self, analysis: Bufferization, draft: Draft) -> None:
        self._analysis = analysis
        self._draft = draft
        self.replacements: dict[Value, Value] = {}
        # The tensors that remain or are made again, although they have a buffer.
        self.tensors: dict[Value, Value] = {}
        # The values whose names the memref program defines.
        self.named: set[Value] = set()
        self.cast_from: dict[Value, Value] = {}
        self._indices: dict[tuple[Block, int], Value] = {}

    def buffer_of(self, value: Value) -> Value:
        if value not in self.replacements:
            if self._analysis.facts.model(value.op):
                raise Refusal(value.op, f"{value.name} is used before it is defined")
            builder, type_ = self._draft.after_definition(value), self._analysis.types.made(value)
            buffer = builder.value("bufferization.to_buffer", [value], type_, name=derived(value, "buffer"))
            self.replacements[value], self.tensors[value] = buffer, value
        return self.replacements[value]

    def unchanged(self, operand: Operand) -> Value:
        """For the operand of an op that takes what it took before."""
        value = value_of(operand)
        replacement = self.replacements.get(value)
        if replacement is None or not value.is_tensor:
            return replacement or value
        if value not in self.tensors:
            is_free = value not in self.named and "#" not in value.name
            name = value.name if is_free else derived(value, "tensor")
            builder = self._draft.after_definition(value)
            self.tensors[value] = ops.to_tensor(builder, replacement, tensor_type(value), name)
        return self.tensors[value]

    def take_name(self, result: Value) -> str:
        """The result's own name, if a single value can have it."""
        name = result.name
        if "#" in name:
            return f"{stem_of(result, 'result')}_{name.partition('#')[2]}"
        self.named.add(result)
        return name or "buffer"

    def note_index(self, block: Block, number: int, constant: Value) -> None:
        self._indices.setdefault((block, number), constant)

    def index_before(self, op: Operation, number: int) -> Value | None:
        """A constant that has been seen or made, and that `op` can use."""
        while (op.block, number) not in self._indices:
            op = op.block.region.op
            if op.has("IsolatedFromAbove") or not (op.parsed.understood and op.parsed.definition):
                return None
        return self._indices[op.block, number]
