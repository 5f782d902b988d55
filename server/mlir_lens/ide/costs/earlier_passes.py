"""The IR as a RUN line hands it to bufferization, as far as we have its passes ourselves."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from mlir_lens.analysis.bufferization import Bufferization, bufferization_of, units_of
from mlir_lens.analysis.verify.broken import rests_on_broken_text
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.remembered import per_chunk
from mlir_lens.passes.cse import cse
from mlir_lens.passes.eliminate_empty_tensors import eliminate_empty_tensors
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.syntax.chunk import Chunk, chunk_of
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.run_lines import bufferizing_pipeline

_PASSES: dict[str, Callable[[Rewriter, Operation], object]] = {
    "cse": cse,
    "eliminate-empty-tensors": eliminate_empty_tensors,
}


class EarlierPasses(NamedTuple):
    applied: Sequence[str] = ()
    not_applied: Sequence[str] = ()


class Prepared(NamedTuple):
    """`twins` are the ops of a private copy, on the same lines. An op that a pass erased has none."""

    analysis: Bufferization
    twins: Mapping[Operation, Operation] | None = None

    def twin(self, op: Operation) -> Operation | None:
        return op if self.twins is None else self.twins.get(op)


def earlier_passes(document: Document, chunk: Chunk) -> EarlierPasses:
    """Those before bufferization in the RUN line whose options apply."""
    pipeline = bufferizing_pipeline(document.pipelines)
    if pipeline is None or document.choice(chunk).request.origin != "run-line":
        return EarlierPasses()
    names = [each.name for each in pipeline.before_bufferization]
    return EarlierPasses([*filter(_PASSES.__contains__, names)], [it for it in names if it not in _PASSES])


def prepared(document: Document, chunk: Chunk) -> Prepared:
    applied = earlier_passes(document, chunk).applied
    if not applied:
        return Prepared(document.analysis(chunk))
    # A new line of comment changes nothing in the tree, but it moves the ops of a copy.
    return _prepared(chunk.root, document, tuple(applied), document.revision)


def as_handed_over(document: Document, function: Operation) -> tuple[Bufferization, Operation]:
    """The analysis and the function that figures are to be taken from."""
    ready = prepared(document, chunk_of(function))
    twin = ready.twin(function)
    return (ready.analysis, twin) if twin else (document.analysis_of(function), function)


@per_chunk
def _prepared(root: Operation, document: Document, names: tuple[str, ...], _revision: int) -> Prepared:
    chunk, copy = chunk_of(root), document.copy()
    twin_chunk = copy.source.chunk_at(chunk.first_line)
    twins = dict(zip(root.walk(), twin_chunk.root.walk(), strict=False))
    rewriter, options = Rewriter(copy.buffer, copy.rewritten), document.choice(chunk).options
    functions = [it for it in units_of(twin_chunk.root) if it.regions and not rests_on_broken_text(it)]
    for name in names:
        for function in functions:
            _PASSES[name](rewriter, function)
    kept = {op: twin for op, twin in twins.items() if twin.is_root or not rewriter.is_erased(twin)}
    return Prepared(bufferization_of(twin_chunk.root, options), kept)
