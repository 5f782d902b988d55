"""Globals that hold tensors, and the tokens that order their uses."""

from collections.abc import Sequence

from mlir_lens.dialects.common.functions import FunctionBody, function_syntax
from mlir_lens.interfaces.bufferizable import Bufferizable, Decisions, Facts, TypeView
from mlir_lens.interfaces.bufferization_records import Access, Refusal, Transfer
from mlir_lens.interfaces.required import tensor_type, value_of
from mlir_lens.interfaces.rewriting import Rewrite, Writer, get_global
from mlir_lens.interfaces.unseen_accesses import LoadsGlobal, StoresGlobal
from mlir_lens.ir import layouts
from mlir_lens.ir.attributes import TypeAttr, is_true, keyword_of
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import MemRefType, TensorType
from mlir_lens.rewrite import ops
from mlir_lens.syntax.formats.hooks import Slot, directive
from mlir_lens.syntax.parser import OpParser

function_syntax("ml_program.func", "ml_program.subgraph")


def _held_tensor(op: Operation) -> TensorType | None:
    stated = op.attributes.get("type")
    return stated.value if isinstance(stated, TypeAttr) and isinstance(stated.value, TensorType) else None


implements("ml_program.func")(FunctionBody)


@implements("ml_program.global")
class Global(Bufferizable, Rewrite):
    is_checked_without_tensors = True

    def verify(self, op: Operation, decisions: Decisions) -> None:
        rewrites = not decisions.facts.options.test_analysis_only
        if rewrites and _held_tensor(op) and "value" not in op.attributes:
            raise Refusal(op, "a global needs an initial value to be bufferized")

    def applies_without_tensor_values(self, op: Operation) -> bool:
        return _held_tensor(op) is not None

    def write(self, op: Operation, out: Writer) -> None:
        tensor = _held_tensor(op)
        assert tensor and op.symbol is not None
        visibility = keyword_of(op.attributes.get("sym_visibility")) or "public"
        type_, is_constant = layouts.identity(tensor, None), not is_true(op.attributes.get("is_mutable"))
        ops.global_buffer(out.builder, op.symbol, type_, op.attribute("value"), visibility, is_constant)


@implements("ml_program.global_load")
class GlobalLoad(Bufferizable, LoadsGlobal, Rewrite):
    def read_only_reason(self, value: Value) -> str:
        return "is the contents of a global"

    def buffer_type(self, value: Value, view: TypeView) -> MemRefType:
        return layouts.identity(tensor_type(value), None)

    def write(self, op: Operation, out: Writer) -> None:
        result = op.results[0]
        out.bind(result, get_global(op.attribute("global"), out.type_of(result), out.name_for(result), out))


@implements("ml_program.global_store")
class GlobalStore(Bufferizable, StoresGlobal, Rewrite):
    def access(self, operand: Operand, facts: Facts) -> Access:
        return Access(writes=True)

    def transfers(self, op: Operation, decisions: Decisions, view: TypeView) -> Sequence[Transfer]:
        return [Transfer("copy", op, op.operands[0], "it is stored into a global")]

    def write(self, op: Operation, out: Writer) -> None:
        stored = value_of(op.operands[0])
        target = get_global(
            op.attribute("global"), layouts.identity(tensor_type(stored), None), "global", out
        )
        out.copy(out.buffer(op.operands[0]), target)


@directive("TypedInitialValue", "ml_program")
def typed_initial_value(parser: OpParser, type_: Slot, value: Slot) -> None:
    if parser.accept("("):
        value.attribute = parser.attribute()
        parser.expect(")")
    parser.expect(":")
    type_.attribute = TypeAttr(parser.type())


@directive("TokenOrdering", "ml_program")
def token_ordering(parser: OpParser, consumed: Slot, produced: Slot) -> None:
    parser.expect("ordering", "(")
    if parser.accept("("):
        parser.expect(")")
    else:
        consumed.uses = parser.separated(parser.use)
    parser.expect("->")
    produced.types = [parser.type()]
    parser.expect(")")
