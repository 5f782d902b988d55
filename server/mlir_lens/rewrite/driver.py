"""Applies patterns to ops until none applies."""

from collections.abc import Callable, Iterable, Sequence

from mlir_lens.ir.nodes import Operation
from mlir_lens.pausing import checkpoint
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.rewriter import Rewriter

# Rewrites the op or leaves it alone. Raising Declined takes back what it has done.
Pattern = Callable[[Rewriter, Operation], object]


def apply_patterns(rewriter: Rewriter, ops: Iterable[Operation], patterns: Sequence[Pattern]) -> int:
    """Tries each op in turn, and again when it or a neighbour changes. Returns how many patterns applied.

    No pattern may undo the work of another.
    """
    pending, applied = dict.fromkeys(reversed([*ops])), 0
    while pending:
        checkpoint()
        op, _ = pending.popitem()
        for pattern in () if rewriter.is_erased(op) else patterns:
            mark, sources = rewriter.mark, [use.value.op for use in op.operands if use.value]
            try:
                with rewriter.attempt():
                    pattern(rewriter, op)
            except Declined:
                continue
            if rewriter.mark != mark:
                applied += 1
                changed = [it for it in rewriter.changed_since(mark) if not it.has("IsolatedFromAbove")]
                pending.update(dict.fromkeys(it for it in (*sources, *changed, op) if not it.is_root))
                break
    return applied
