"""Whether a function's signature can change: every way in and out of it has to be one that we can edit."""

from collections import Counter

from mlir_lens.analysis.memory.program import visible_callee
from mlir_lens.interfaces.functions import has_body, is_public, returns_of, signature_of
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.symbols import references_in, resolve
from mlir_lens.refactor.action import Declined
from mlir_lens.syntax.chunk import Chunk, chunk_of
from mlir_lens.syntax.lexical import symbol_name
from mlir_lens.syntax.marks import marks_on
from mlir_lens.text.positions import Span
from mlir_lens.workspace.document import Document


def is_function(op: Operation) -> bool:
    """The one kind of function whose syntax, with that of its calls and returns, we know how to edit."""
    return op.name == "func.func" and op.shape.understood


def is_module(op: Operation) -> bool:
    return op.name == "builtin.module"


def signature_note(function: Operation) -> str:
    """What a title adds where callers outside the file will have to change."""
    return " (changes its public signature)" if is_public(function) else ""


def editable_returns(function: Operation) -> list[Operation]:
    name = f"@{function.symbol}"
    if not has_body(function):
        raise Declined(f"{name} is only declared here, so its signature is not ours to change.")
    if function.shape.generic:
        raise Declined(f"{name} is in generic form; only a signature in custom form can be edited.")
    results = [*signature_of(function).results]
    for end in (block.ops[-1] for block in function.regions[0].blocks):
        if end.name == "func.return":
            if [use.value and use.value.type for use in end.operands] != results:
                raise Declined(f"The return on line {end.line + 1} does not match the signature.")
        elif not end.shape.successors and (
            end.operands or end.shape.definition is None or end.has("ReturnLike")
        ):
            raise Declined(f"{name} may end with {end.name} on line {end.line + 1}, which is not a return.")
    if returns := returns_of(function):
        return returns
    raise Declined(f"{name} never returns.")


def _symbol_mentions(document: Document, chunk: Chunk) -> dict[str, list[Span]]:
    """Kept for one revision, since a refactoring may ask about every function in turn."""
    kept = chunk.root.shape.derived
    stamp = chunk.revision, chunk.first_line
    if kept.get(_symbol_mentions, (None,))[0] != stamp:
        found: dict[str, list[Span]] = {}
        for line in [number for number, text in enumerate(chunk.lines, chunk.first_line) if "@" in text]:
            for text, span in marks_on(document.buffer.lines, line):
                if text[0] == "@":
                    found.setdefault(symbol_name(text), []).append(span)
        kept[_symbol_mentions] = stamp, found
    return kept[_symbol_mentions][1]  # type: ignore[no-any-return]


def ops_naming(document: Document, function: Operation) -> Counter[Operation]:
    """By the text, since an unknown op, an alias or a dialect's attribute may name the function too."""
    spans = _symbol_mentions(document, chunk_of(function)).get(function.symbol or "", ())
    return Counter(document.op_at(span.end._replace(column=span.end.column - 1)) for span in spans)


def editable_calls(document: Document, function: Operation) -> list[Operation]:
    calls, name = [], function.symbol
    for op, mentions in ops_naming(document, function).items():
        named = [reference.path for reference in references_in(op) if name in reference.path]
        others = sum(resolve(op, path) not in (function, None) for path in named)
        defines = op.shape.understood and not op.shape.generic and op.symbol == name
        if mentions <= others + defines:
            continue
        where = f"on line {op.line + 1}"
        if op.name != "func.call" or mentions > 1:
            raise Declined(f"@{name} is used by {op.name or 'an alias'} {where}, which is not a direct call.")
        if visible_callee(op) is not function:
            raise Declined(f"The call {where} does not match the signature of @{name}.")
        if "arg_attrs" in op.attributes or "res_attrs" in op.attributes:
            raise Declined(f"The call {where} has attributes on its arguments or results.")
        calls.append(op)
    return calls
