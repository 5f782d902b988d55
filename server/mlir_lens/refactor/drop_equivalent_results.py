"""Drop results that are just an argument.

Where every return gives back one and the same argument, the result goes and each caller uses the value that
it passed. The argument may travel through loops and branches, and a memref may be cast once, which the
callers then do. A tensor that was updated is a new value and stays, even if it will share the argument's
buffer. Every use of the function has to be a direct call.

Before:

    $0func.func private @clear(%m: memref<8xf32>, %zero: f32) -> memref<8xf32> {
      linalg.fill ins(%zero : f32) outs(%m : memref<8xf32>)
      return %m : memref<8xf32>
    }
    func.func @caller(%buffer: memref<8xf32>, %zero: f32, %i: index) -> f32 {
      %cleared = call @clear(%buffer, %zero) : (memref<8xf32>, f32) -> memref<8xf32>
      %x = memref.load %cleared[%i] : memref<8xf32>
      return %x : f32
    }

After:

    func.func private @clear(%m: memref<8xf32>, %zero: f32) {
      linalg.fill ins(%zero : f32) outs(%m : memref<8xf32>)
      return
    }
    func.func @caller(%buffer: memref<8xf32>, %zero: f32, %i: index) -> f32 {
      call @clear(%buffer, %zero) : (memref<8xf32>, f32) -> ()
      %x = memref.load %buffer[%i] : memref<8xf32>
      return %x : f32
    }
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from mlir_lens.analysis.memory.program import memory_of
from mlir_lens.interfaces.buffers import is_memref
from mlir_lens.interfaces.functions import has_body, is_parameter, returns_of, signature_of
from mlir_lens.interfaces.required import value_of
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.scopes import lookup
from mlir_lens.refactor.action import Declined, Offer
from mlir_lens.refactor.toolkit.callers import editable_calls, editable_returns, is_function, signature_note
from mlir_lens.refactor.toolkit.signatures import SignatureChange, before_cast
from mlir_lens.text.edits import TextEdit
from mlir_lens.workspace.document import Document


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    if not is_function(op) or not has_body(op):
        return
    numbers, returns = range(len(signature_of(op).results)), returns_of(op)
    found = {number: _argument_behind([end.operands[number] for end in returns]) for number in numbers}
    arguments = {number: argument for number, argument in found.items() if argument}
    if not arguments:
        return
    named = " and ".join(dict.fromkeys(argument.name for argument in arguments.values()))
    subject = "result of @{} that is" if len(arguments) == 1 else "results of @{} that are"
    title = f"Drop the {subject.format(op.symbol)} just {named}"
    try:
        editable_returns(op)
        calls = editable_calls(document, op)
    except Declined as refusal:
        yield Offer(title, reason=str(refusal))
    else:
        build = partial(_edits, document, op, calls, arguments)
        joins = any(argument.is_tensor for argument in arguments.values())
        yield Offer(title + signature_note(op), build, joins_tensors=joins)


def _argument_behind(returned: Sequence[Operand]) -> Value | None:
    """The argument that all these operands are. Only control flow may lie between, and a last cast."""
    found = [*dict.fromkeys(value_of(before_cast(use)) for use in returned)]
    seen = {*found}
    for value in found:
        if is_parameter(value):
            continue
        memory = memory_of(value.op)
        incoming = memory.incoming(value)
        is_control_flow = value.is_argument or value.op.regions or value.op.has("SelectLikeOpInterface")
        # Only for memrefs does the analysis promise to know every way in.
        if not (is_memref(value) and is_control_flow and incoming and memory.sole_origin(value)):
            return None
        for handover in incoming:
            source = value_of(handover.operand)
            if handover.relation != "same" or source.type != value.type:
                return None
            if source not in seen:
                seen.add(source)
                found.append(source)
    arguments = [*filter(is_parameter, found)]
    return arguments[0] if len(arguments) == 1 else None


def _edits(
    document: Document, function: Operation, calls: Sequence[Operation], arguments: Mapping[int, Value]
) -> list[TextEdit]:
    change = SignatureChange(document, function, calls, arguments)
    casts = []
    for call in calls:
        for number, argument in arguments.items():
            result, passed = call.results[number], value_of(call.operands[argument.index])
            if result.type != argument.type and result.uses:
                casts.append((change.take_name_of(result), passed, result))
            elif any(lookup(use.op.block.region, passed.name) is not passed for use in result.uses):
                raise Declined(f"{passed.name} means another value where {result.name} is used.")
            else:
                change.stand_ins[result] = passed
    for name, passed, result in casts:
        types = " to ".join(change.type_text(result.op, result.index, v.type) for v in (passed, result))
        change.insert_before(result.op, [f"{name} = memref.cast {change.spelling(passed)} : {types}"])
    returned = [end.operands[number] for end in returns_of(function) for number in arguments]
    change.remove_spent_casts([use for use in returned if before_cast(use) is not use])
    return change.edits()
