"""Functions, calls and returns."""

from collections.abc import Iterator

from mlir_lens.dialects.common.blocks import WithBlocks
from mlir_lens.dialects.common.functions import FunctionBody, function_syntax
from mlir_lens.interfaces.bufferizable import Bufferizable, Decisions, Facts, TypeView
from mlir_lens.interfaces.bufferization_records import Access, Callee, Link, Refusal, unknown_access
from mlir_lens.interfaces.functions import (
    argument_attributes,
    boundary_type,
    has_tensor_signature,
    is_parameter,
    is_public,
    signature_attributes,
    signature_of,
)
from mlir_lens.interfaces.required import tensor_type
from mlir_lens.interfaces.rewriting import Rewrite, Writer
from mlir_lens.interfaces.verification import SymbolCall, SymbolUse, checks
from mlir_lens.ir.attributes import is_true
from mlir_lens.ir.interface import implements
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.terms import surely_differ
from mlir_lens.ir.types import FunctionType, MemRefType
from mlir_lens.rewrite.names import derived

function_syntax("func.func")

# They have done their work once the arguments are memrefs.
_SPENT = ("bufferization.writable", "bufferization.buffer_layout")


def _known(type_: MemRefType | None) -> MemRefType:
    if type_ is None:
        raise InvalidIR("the signature has no tensor there")
    return type_


@implements("func.func")
class Function(WithBlocks, Rewrite):
    is_checked_without_tensors = True

    def verify(self, op: Operation, decisions: Decisions) -> None:
        ends = [block.ops[-1] for region in op.regions for block in region.blocks if block.ops]
        if ends and all(end.parsed.understood and end.name != "func.return" for end in ends):
            raise Refusal(op, "a function that has a body needs a func.return to be bufferized")

    def read_only_reason(self, value: Value) -> str | None:
        stated = argument_attributes(value.op, value.index).get("bufferization.writable")
        forbidden = is_parameter(value) and stated is not None and not is_true(stated)
        return "is marked bufferization.writable = false" if forbidden else None

    def predicted_type(self, value: Value, view: TypeView) -> MemRefType:
        if not is_parameter(value):
            return super().predicted_type(value, view)
        return _known(boundary_type(value.op, tensor_type(value), view.facts.options, value.index))

    def layout_reason(self, value: Value, view: TypeView) -> str | None:
        if not is_parameter(value):
            return super().layout_reason(value, view)
        if "bufferization.buffer_layout" in argument_attributes(value.op, value.index):
            return f"the argument {value.name} states it in bufferization.buffer_layout"
        return (
            f"the argument {value.name} accepts any layout at the function boundary; "
            "function-boundary-type-conversion=identity-layout-map would change that"
        )

    def applies_without_tensor_values(self, op: Operation) -> bool:
        return has_tensor_signature(op)

    def write(self, op: Operation, out: Writer) -> None:
        old, callee = signature_of(op), out.signature(op)
        inputs, results = callee.argument_types, callee.result_types
        new = FunctionType(
            [memref or type_ for memref, type_ in zip(inputs, old.inputs, strict=True)],
            [memref or type_ for memref, type_ in zip(results, old.results, strict=True)],
        )
        arguments = [
            {name: value for name, value in argument_attributes(op, number).items() if name not in _SPENT}
            for number in range(len(inputs))
        ]
        out.keep(attributes=signature_attributes(op, new, arguments))


implements("func.func")(FunctionBody)


@checks("func.func")
def check_visibility(op: Operation) -> Iterator[str]:
    if not op.regions and is_public(op):
        yield "has no body, so it has to be 'private'"


@implements("func.return")
class Return(Bufferizable, Rewrite):
    def required_type(self, operand: Operand, view: TypeView) -> MemRefType | None:
        function = operand.op.block.region.op
        options = view.facts.options
        if options.function_boundary_type_conversion == "infer-layout-map":
            return None
        return boundary_type(function, signature_of(function).results[operand.index], options)

    def write(self, op: Operation, out: Writer) -> None:
        for operand, wanted in zip(op.operands, out.signature(op.block.region.op).result_types, strict=True):
            if wanted:
                buffer = source = out.buffer(operand)
                while source.type != wanted and (uncast := out.uncast(source)):
                    source = uncast
                if source.type != wanted:
                    source = out.cast(buffer, wanted, derived(operand.value, "cast"))
                out.hand(operand, source)
        out.keep()


def _callee(call: Operation, facts: Facts) -> Callee:
    callee = facts.callee(call)
    if callee is None:
        raise InvalidIR("the callee is not known")
    return callee


@implements("func.call")
class Call(Bufferizable, Rewrite, SymbolCall):
    targets = ("func.func",)

    def access(self, operand: Operand, facts: Facts) -> Access:
        summary = _callee(operand.op, facts).summary
        if summary is None:
            return unknown_access(operand)
        pairs = [pair for pair in summary.aliasing if pair[0] == operand.index]
        same = len(pairs) == 1 and pairs[0] in summary.equivalent
        links = [Link(operand, operand.op.results[result], same, same) for _, result in pairs]
        return Access(operand.index in summary.read, operand.index in summary.written, links)

    def predicted_type(self, value: Value, view: TypeView) -> MemRefType:
        return _known(_callee(value.op, view.facts).result_types[value.index])

    def required_type(self, operand: Operand, view: TypeView) -> MemRefType | None:
        return _callee(operand.op, view.facts).argument_types[operand.index]

    def layout_reason(self, value: Value, view: TypeView) -> str:
        return (
            f"{value.op.attributes['callee'].text} returns it in that layout; "
            "function-boundary-type-conversion=identity-layout-map would change that"
        )


@implements("func.constant")
class FunctionValue(SymbolUse):
    attribute = "value"
    targets = ("func.func",)

    def mismatches(self, op: Operation, target: Operation) -> Iterator[str]:
        if surely_differ(op.results[0].type, signature_of(target)):
            yield f"states the type {op.results[0].type}, but the function has {signature_of(target)}"
