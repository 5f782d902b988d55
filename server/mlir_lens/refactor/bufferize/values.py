"""What stands for each value in the new text, and the bridges between tensors and memrefs."""

from functools import cached_property

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.interfaces.bufferization_records import Refusal
from mlir_lens.interfaces.required import tensor_type
from mlir_lens.interfaces.rewriting import Buffer
from mlir_lens.ir.nodes import Block, Operand, Operation, Value
from mlir_lens.ir.terms import Term, is_abbreviated
from mlir_lens.refactor.bufferize.draft import Draft
from mlir_lens.refactor.toolkit.names import Names, stem_of
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.syntax.lexical import pattern


def spell(term: Term, op: Operation) -> str:
    """The term's text, with the aliases that `op` uses for its parts."""
    spelled: dict[Term, str] = op.shape.derived.setdefault(spell, {})
    if term not in spelled:
        text = term.text
        if op.shape.aliases_used and "<" in text:
            terms = chunk_of(op).reader.terms
            parts = [getattr(term, part, None) for part in ("element", "layout", "space", "encoding")]
            names = {terms.alias(name): name for name in sorted(op.shape.aliases_used)}
            text = _with_aliases(term, [part for part in parts if part], names) or text
        if is_abbreviated(text):
            raise Refusal(op, f"a type of {op.name} is too long to be written out; give its parts aliases")
        spelled[term] = text
    return spelled[term]


def _with_aliases(term: Term, parts: list[Term], names: dict[Term | None, str]) -> str | None:
    head = pattern(r"(?:tensor|memref)<(?:(?:\d+|[?*])x)*").match(term.text)
    if term in names or not head or names.keys().isdisjoint(parts):
        return names.get(term)
    return f"{head[0]}{', '.join(names.get(part, part.text) for part in parts)}>"


def to_tensor(name: str, buffer: Buffer, value: Value) -> str:
    types = f"{spell(buffer.type, value.op)} to {spell(tensor_type(value), value.op)}"
    return f"{name} = bufferization.to_tensor {buffer.name} : {types}"


class Values:
    """For one function, or for all of a module that has values of its own."""

    def __init__(self, analysis: Bufferization, draft: Draft, scope: Operation) -> None:
        self._analysis = analysis
        self._draft = draft
        self._scope = scope
        self.buffers: dict[Value, Buffer] = {}
        # The tensors that remain or are made again, although they have a buffer.
        self.tensors: dict[Value, str] = {}
        # The values whose names the new text defines.
        self.named: set[Value] = set()
        self._indices: dict[tuple[Block, int], str] = {}

    @cached_property
    def names(self) -> Names:
        return Names(self._scope)

    def buffer_of(self, value: Value) -> Buffer:
        if value not in self.buffers:
            if self._analysis.facts.model(value.op):
                raise Refusal(value.op, f"{value.name} is used before it is defined")
            buffer = Buffer(self.names.derived(value, "buffer"), self._analysis.types.made(value))
            types = f"{spell(tensor_type(value), value.op)} to {spell(buffer.type, value.op)}"
            self._draft.after_definition(value).append(
                f"{buffer.name} = bufferization.to_buffer {value.name} : {types}"
            )
            self.buffers[value], self.tensors[value] = buffer, value.name
        return self.buffers[value]

    def unchanged(self, operand: Operand) -> str:
        """The name for the operand of an op that takes what it took before."""
        value = operand.value
        if value not in self.buffers or value is None:
            return operand.name
        buffer = self.buffers[value]
        if not value.is_tensor:
            return buffer.name
        if value not in self.tensors:
            is_free = value not in self.named and "#" not in value.name
            name = self.tensors[value] = value.name if is_free else self.names.derived(value, "tensor")
            self._draft.after_definition(value).append(to_tensor(name, buffer, value))
        return self.tensors[value]

    def take_name(self, result: Value) -> str:
        """The result's own name, if a statement before its op can have it."""
        name = result.name
        if "#" in name:
            return self.names.fresh(f"{stem_of(result, 'result')}_{name.partition('#')[2]}")
        inner = result.op.walk() if result.op.regions else ()
        if not name or any(name in region.names for op in inner for region in op.regions):
            return self.names.derived(result, "buffer")
        self.named.add(result)
        return name

    def note_index(self, block: Block, number: int, name: str) -> None:
        self._indices.setdefault((block, number), name)

    def index_before(self, op: Operation, number: int) -> str | None:
        """A constant that has been seen or written, and that `op` can use."""
        while (op.block, number) not in self._indices:
            op = op.block.region.op
            if op.has("IsolatedFromAbove") or not (op.shape.understood and op.shape.definition):
                return None
        return self._indices[op.block, number]
