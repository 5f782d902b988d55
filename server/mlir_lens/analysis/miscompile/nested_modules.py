"""Without `bufferize-function-boundaries`, the pass rewrites a nested module but makes none of its copies."""

from collections.abc import Sequence

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.miscompile.records import Miscompile
from mlir_lens.analysis.one_shot.conflicts import Conflict, Unanalysed
from mlir_lens.ir.nodes import Operation


def copies_left_out(analysis: Bufferization, op: Operation) -> Sequence[Miscompile]:
    """For an op in a module below the one that the pass is run on."""
    decisions, found = analysis.decisions, []
    for use in (use for use in op.operands if use.is_tensor and decisions.gets_new_buffer(use)):
        cause = decisions.cause(use)
        if cause and not isinstance(cause, Unanalysed):
            message = (
                f"{use.name} needs a buffer of its own, but without bufferize-function-boundaries the pass "
                "inserts no copy in a nested module"
            )
            related = (
                [(cause.read, "the old contents are needed here")] if isinstance(cause, Conflict) else []
            )
            found.append(Miscompile("overwritten", use, message, use, related))
    return found
