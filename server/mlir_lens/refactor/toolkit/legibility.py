"""Whether the text around an op reads cleanly. Nothing can be proved about text that does not."""

from weakref import WeakKeyDictionary

from mlir_lens.ir.nodes import Operation
from mlir_lens.refactor.action import Declined
from mlir_lens.syntax.chunk import Chunk, chunk_of

# A model is one function of many thousand ops, and actions are listed at every move of the cursor.
_KNOWN: WeakKeyDictionary[Chunk, tuple[tuple[int, int], dict[int, str | None]]] = WeakKeyDictionary()


def isolated_around(op: Operation) -> Operation:
    """The function, module or other op that is isolated from above, and is `op` or holds it."""
    return next(outer for outer in (op, *op.ancestors()) if outer.has("IsolatedFromAbove"))


def require_legible(op: Operation) -> None:
    chunk, unit = chunk_of(op), isolated_around(op)
    state = (chunk.revision, chunk.first_line)
    if chunk not in _KNOWN or _KNOWN[chunk][0] != state:
        _KNOWN[chunk] = (state, {})
    # Ops lead back to their chunk, so holding one here would keep the chunk alive.
    flaws = _KNOWN[chunk][1]
    if id(unit) not in flaws:
        flaws[id(unit)] = "The braces of this file do not match." if chunk.brace_faults else _flaw_in(unit)
    if flaw := flaws[id(unit)]:
        raise Declined(flaw)


def _flaw_in(unit: Operation) -> str | None:
    ops = [unit]
    for op in ops:
        if op.shape.problem:
            return f"There is a syntax error on line {op.line + 1}."
        for region in op.regions:
            for block in region.blocks:
                if block.label and block.label.shape.problem:
                    return f"There is a syntax error on line {region.line + block.label.offset + 1}."
                ops += block.ops
    if chunk_of(unit).reader.scopes.has_undefined:
        for use in (use for op in ops for use in op.operands if use.value is None):
            return f"{use.name} on line {use.op.line + 1} is not defined."
    return None
