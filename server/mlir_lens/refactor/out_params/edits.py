"""The edits that carry out a plan for out-params."""

from mlir_lens.interfaces.functions import result_attributes, returns_of
from mlir_lens.interfaces.required import value_of
from mlir_lens.ir.attributes import DictionaryAttr
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.types import ComplexType, FloatType, IndexType, IntegerType
from mlir_lens.refactor.out_params.plans import OutParam, Plan
from mlir_lens.refactor.out_params.result_sizes import SizesAtCall
from mlir_lens.refactor.toolkit.names import is_defined_once
from mlir_lens.refactor.toolkit.signatures import SignatureChange
from mlir_lens.refactor.toolkit.statements import buffer_copy, materialization
from mlir_lens.syntax.layout import tokens
from mlir_lens.text.edits import TextEdit
from mlir_lens.workspace.document import Document

RESULT_MARK = "bufferize.result"
_LINALG_ELEMENTS = (IntegerType, IndexType, FloatType, ComplexType)


def edits_for(document: Document, plan: Plan, marked: bool) -> list[TextEdit]:
    function, calls, out_params = plan
    change = SignatureChange(document, function, calls, {out.number for out in out_params if out.buffer})
    for call in calls:
        for number in sorted(change.dropped):
            change.take_name_of(call.results[number])
    names = [_name_parameter(change, out) for out in out_params]
    change.add_parameters([_parameter(change, *pair, marked) for pair in zip(out_params, names, strict=True)])
    for place, end in enumerate(returns_of(function)):
        for out, name in zip(out_params, names, strict=True):
            change.insert_before(end, _filling(change, out, name, place))
    change.remove_spent_casts(
        [use for out in out_params if out.buffer for use in out.returned if use not in out.buffer.given]
    )
    for call in calls:
        _edit_call(change, plan, call)
    return change.edits()


def _name_parameter(change: SignatureChange, out: OutParam) -> str:
    """One that takes the place of an allocation takes its name too."""
    replaced = out.buffer.replaced if out.buffer else ()
    keeps_name = len(replaced) == 1 and is_defined_once(replaced[0])
    name = replaced[0].name if keeps_name else change.names(change.function).fresh("out")
    for value in replaced:
        change.stand_ins[value] = name
        change.remove(value.op)
    return name


def _parameter(change: SignatureChange, out: OutParam, name: str, marked: bool) -> str:
    parts = [f"{name}:", change.type_text(change.function, out.number, out.type)]
    attributes = [moved] if out.buffer and (moved := change.result_attributes(out.number)) else []
    if marked and not (attributes and RESULT_MARK in result_attributes(change.function, out.number)):
        attributes.append(RESULT_MARK)
    if attributes:
        parts.append(f"{{{', '.join(attributes)}}}")
    if out.buffer and out.buffer.replaced:
        found = tokens(out.buffer.replaced[0].op)
        parts += [change.document.buffer.slice(token.span) for token in found if token.kind == "location"]
    return " ".join(parts)


def _filling(change: SignatureChange, out: OutParam, name: str, place: int) -> list[str]:
    """What the function's return number `place` has to do first."""
    type_ = change.type_text(change.function, out.number, out.type)
    if out.buffer is None:
        use, result = out.returned[place], change.names(change.function).fresh("result")
        change.replace_operand(use, result)
        return [materialization(result, change.spelling(value_of(use)), name, type_)]
    if out.buffer.replaced:
        return []
    source, freed = value_of(out.buffer.given[place]), out.buffer.freed[place]
    copy_op = change.document.copy_op if isinstance(out.type.element, _LINALG_ELEMENTS) else "memref.copy"
    freed_type = change.type_text(change.function, out.number, freed.type)
    return [
        buffer_copy(copy_op, change.spelling(source), type_, name, type_),
        f"memref.dealloc {change.spelling(freed)} : {freed_type}",
    ]


def _edit_call(change: SignatureChange, plan: Plan, call: Operation) -> None:
    names, passed, types = change.names(call), [], []
    at_call = SizesAtCall(call, names, change.spelling)
    for out in plan.out_params:
        result, type_ = call.results[out.number], change.type_text(call, out.number, out.type)
        sizes = ", ".join(at_call.names_of(out.sizes))
        is_result = out.buffer and result.type == out.type
        name = change.spelling(result) if is_result else names.derived(result, "out")
        if out.buffer is None:
            at_call.statements.append(f"{name} = tensor.empty({sizes}) : {type_}")
        else:
            attributes = f" {DictionaryAttr(out.buffer.attributes).text}" if out.buffer.attributes else ""
            at_call.statements.append(f"{name} = memref.alloc({sizes}){attributes} : {type_}")
            if not is_result:
                wanted = change.type_text(call, out.number, result.type)
                at_call.statements.append(
                    f"{change.spelling(result)} = memref.cast {name} : {type_} to {wanted}"
                )
        passed.append(name)
        types.append(type_)
    change.insert_before(call, at_call.statements)
    change.add_operands(call, passed, types)
