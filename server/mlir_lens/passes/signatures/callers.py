"""Whether a function's signature can change: every way in and out of it has to be one that we can edit."""

from mlir_lens.analysis.memory.program import visible_callee
from mlir_lens.analysis.symbol_users import ops_naming
from mlir_lens.interfaces.functions import (
    called_function,
    has_body,
    is_public,
    is_variadic,
    returns_of,
    signature_of,
)
from mlir_lens.ir.attributes import TypeAttr
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.symbols import references_in, resolve
from mlir_lens.ir.types import FunctionType
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.printing.printer import Printing


def is_function(op: Operation) -> bool:
    """Whether the op has a signature that we can write."""
    if not op.has("FunctionOpInterface") or not (op.interface(Printing) or op.parsed.generic):
        return False
    stated = op.attributes.get("function_type")
    return isinstance(stated, TypeAttr) and isinstance(stated.value, FunctionType) and not is_variadic(op)


def is_module(op: Operation) -> bool:
    return op.name == "builtin.module"


def signature_note(function: Operation) -> str:
    """What a title adds where callers outside the file will have to change."""
    return " (changes its public signature)" if is_public(function) else ""


def editable_returns(function: Operation) -> list[Operation]:
    name = f"@{function.symbol}"
    if not has_body(function):
        raise Declined(f"{name} is only declared here, so its signature is not ours to change.")
    results = [*signature_of(function).results]
    for end in (block.ops[-1] for block in function.regions[0].blocks if block.ops):
        if end.has("ReturnLike") and end.name.partition(".")[0] == function.name.partition(".")[0]:
            if [use.value and use.value.type for use in end.operands] != results:
                raise Declined(f"The return on line {end.line + 1} does not match the signature.")
        elif not end.parsed.successors and (
            end.operands or end.parsed.definition is None or end.has("ReturnLike")
        ):
            raise Declined(f"{name} may end with {end.name} on line {end.line + 1}, which is not a return.")
    if returns := returns_of(function):
        return returns
    raise Declined(f"{name} never returns.")


def direct_calls(function: Operation) -> list[Operation]:
    """Raises Declined if the function is used in any other way."""
    calls, name = [], function.symbol
    for op, mentions in ops_naming(function).items():
        named = [reference.path for reference in references_in(op) if name in reference.path]
        if mentions <= sum(resolve(op, path) not in (function, None) for path in named):
            continue
        where = f"on line {op.line + 1}"
        if not op.has("CallOpInterface") or mentions > 1 or called_function(op) is not function:
            raise Declined(f"@{name} is used by {op.name or 'an alias'} {where}, which is not a direct call.")
        if has_body(function) and visible_callee(op) is not function:
            raise Declined(f"The call {where} does not match the signature of @{name}.")
        calls.append(op)
    return calls


def editable_calls(function: Operation) -> list[Operation]:
    calls = direct_calls(function)
    for call in calls:
        if "arg_attrs" in call.attributes or "res_attrs" in call.attributes:
            raise Declined(f"The call on line {call.line + 1} has attributes on its arguments or results.")
    return calls
