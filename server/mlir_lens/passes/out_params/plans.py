"""Which results of a function can become out-params, and what their callers then have to make."""

from collections.abc import Sequence
from typing import NamedTuple

from mlir_lens.interfaces.functions import is_parameter, signature_of
from mlir_lens.interfaces.required import value_of
from mlir_lens.ir.nodes import Operand, Operation
from mlir_lens.ir.types import MemRefType, ShapedType, TensorType
from mlir_lens.passes.out_params.result_sizes import KnownSize, dynamic_sizes
from mlir_lens.passes.out_params.returned_buffers import ReturnedBuffer, returned_buffer
from mlir_lens.passes.signatures.callers import editable_calls, editable_returns
from mlir_lens.rewrite.declined import Declined
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.workspace.document import Document


class OutParam(NamedTuple):
    """For the result `number`, which each return gives in `returned`. A tensor has no `buffer`."""

    number: int
    type: ShapedType
    sizes: Sequence[KnownSize]
    returned: Sequence[Operand]
    buffer: ReturnedBuffer | None = None

    @property
    def is_copied(self) -> bool:
        return self.buffer is None or not self.buffer.replaced


class Plan(NamedTuple):
    function: Operation
    calls: Sequence[Operation]
    out_params: Sequence[OutParam]


def convertible_results(function: Operation) -> list[int]:
    results = enumerate(signature_of(function).results)
    return [number for number, type_ in results if isinstance(type_, MemRefType | TensorType)]


def plan_for(document: Document, function: Operation) -> Plan:
    """A result that cannot be converted stays as it is. Raises Declined if that leaves nothing to do."""
    returns, out_params, refusals = editable_returns(function), [], []
    for number in convertible_results(function):
        returned = [end.operands[number] for end in returns]
        try:
            if returned[0].is_tensor:
                out_params.append(_for_tensor(document, function, returned))
            else:
                buffer = returned_buffer(returned)
                sizes = dynamic_sizes(returned, buffer.given, buffer.type)
                out_params.append(OutParam(number, buffer.type, sizes, returned, buffer))
        except Declined as refusal:
            refusals.append(refusal)
    if not out_params:
        raise refusals[0]
    return Plan(function, editable_calls(function), out_params)


def _for_tensor(document: Document, function: Operation, returned: Sequence[Operand]) -> OutParam:
    type_, name, number = returned[0].type, returned[0].name, returned[0].index
    assert isinstance(type_, TensorType)
    if not type_.ranked:
        raise Declined(f"{name} has no rank, so a caller cannot make a destination for it.")
    if type_.encoding:
        raise Declined(f"{name} has an encoding, and a plain copy may not be right for it.")
    if not document.choice(chunk_of(function)).options.bufferize_function_boundaries:
        raise Declined(
            "Without bufferize-function-boundaries, a function may not write to a tensor argument."
        )
    if len(returned) > 1:
        raise Declined("One-Shot Bufferize cannot materialize several returns in one destination.")
    if argument := _shared_argument(document, function, returned[0]):
        where = "is an argument" if argument == name else f"is already computed in {argument}"
        raise Declined(f"{name} {where}, so an out-param would only add a copy.")
    return OutParam(number, type_, dynamic_sizes(returned, returned, type_), returned)


def _shared_argument(document: Document, function: Operation, use: Operand) -> str | None:
    """The argument whose buffer the result will be. One-Shot's analysis is run only if there may be one."""
    analysis = document.analysis_of(function)
    found = [value_of(use)]
    seen = {*found}
    for value in found:
        if is_parameter(value):
            callee = analysis.as_callee(function)
            summary = callee.summary if callee else None
            if summary is None or (value.index, use.index) in summary.equivalent:
                return value.name
        sources = {link.operand.value for link in analysis.facts.sources(value) if link.equivalent}
        found += filter(None, sources - seen)
        seen.update(filter(None, sources))
    return None
