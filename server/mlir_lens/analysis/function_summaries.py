"""What callers need to know of a function: its accesses, its aliases and its bufferized signature."""

from mlir_lens.analysis.buffer_types import BufferTypes
from mlir_lens.analysis.one_shot.decisions import OneShotDecisions
from mlir_lens.interfaces.bufferization_records import Callee, Refusal, Summary
from mlir_lens.interfaces.functions import argument_attributes, boundary_type, returns_of, signature_of
from mlir_lens.ir.attributes import keyword_of
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.ir.types import MemRefType, TensorType
from mlir_lens.pausing import checkpoint


def describe_callee(function: Operation, types: BufferTypes, summarize: bool, infer: bool) -> Callee | None:
    """Recursion leaves a function with no summary, and if mutual, with no inferred result layouts."""
    try:
        if not all(map(types.decisions.facts.is_well_formed, [function, *returns_of(function)])):
            return None
        signature, options = signature_of(function), types.decisions.facts.options
        arguments = [boundary_type(function, type_, options, n) for n, type_ in enumerate(signature.inputs)]
        results = [boundary_type(function, type_, options) for type_ in signature.results]
        if infer and options.function_boundary_type_conversion == "infer-layout-map":
            results = [
                type_ and _inferred_result(function, n, type_, types) for n, type_ in enumerate(results)
            ]
        summary = (
            _summary(function, types.decisions)
            if summarize and types.decisions.is_analysed(function)
            else None
        )
    except (Refusal, InvalidIR):
        return None
    return Callee(summary, tuple(arguments), tuple(results))


def _inferred_result(function: Operation, number: int, stated: MemRefType, types: BufferTypes) -> MemRefType:
    try:
        returned = {types.before_last_cast(op.operands[number], stated) for op in returns_of(function)}
    except Refusal:
        # It is reported in the function itself, and callers still have its summary.
        return stated
    return returned.pop() if len(returned) == 1 else stated


def _summary(function: Operation, decisions: OneShotDecisions) -> Summary:
    signature = signature_of(function)
    inputs = [number for number, type_ in enumerate(signature.inputs) if type_.is_tensor]
    outputs = [number for number, type_ in enumerate(signature.results) if type_.is_tensor]
    arguments = function.regions[0].arguments if function.regions else ()
    read, written = set(), set()
    for number in inputs:
        checkpoint()
        stated = keyword_of(argument_attributes(function, number).get("bufferization.access"))
        if "read" in stated if stated else not arguments or decisions.facts.is_read(arguments[number]):
            read.add(number)
        if "write" in stated if stated else not arguments or decisions.is_written(arguments[number]):
            written.add(number)
    if not arguments:
        return Summary(
            frozenset(read), frozenset(written), tuple((i, o) for i in inputs for o in outputs), ()
        )
    aliasing, equivalent = [], []
    # The members of an alias set are one list, so its first stands for it.
    sharing: dict[Value, list[int]] = {}
    for number in filter(lambda n: _is_ranked(arguments[n]), inputs):
        sharing.setdefault(decisions.aliases(arguments[number])[0], []).append(number)
    for output in outputs if sharing else ():
        returned = [
            value for op in returns_of(function) if _is_ranked(value := op.operands[output].value) and value
        ]
        for number in sorted({n for value in returned for n in sharing.get(decisions.aliases(value)[0], ())}):
            aliasing.append((number, output))
            if all(decisions.representative(value) is arguments[number] for value in returned):
                equivalent.append((number, output))
    return Summary(frozenset(read), frozenset(written), tuple(aliasing), tuple(equivalent))


def _is_ranked(value: Value | None) -> bool:
    return value is not None and isinstance(value.type, TensorType) and value.type.ranked
