"""The miscompiles of a function under the options and the pipeline that apply to it."""

from mlir_lens.analysis.miscompile.nested_modules import copies_left_out
from mlir_lens.analysis.miscompile.records import Miscompile
from mlir_lens.analysis.miscompile.search import miscompiles_in
from mlir_lens.analysis.refusals import refusals_at
from mlir_lens.ir.nodes import Operation
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.run_lines import bufferizing_pipeline


def miscompiles_of(document: Document, unit: Operation) -> list[Miscompile]:
    """Where the pass stops, it gives no wrong program."""
    analysis = document.analysis_of(unit)
    found = miscompiles_in(analysis, unit)
    if gets_no_copies(document, unit):
        found = [*found, *analysis.survey(unit, copies_left_out)]
    is_refused = bool(found) and bool(analysis.survey(unit, refusals_at))
    return [] if is_refused else found


def gets_no_copies(document: Document, unit: Operation) -> bool:
    """A transform script or a nested pipeline may run the pass on the nested module itself."""
    chunk = chunk_of(unit)
    options, request, _ = document.choice(chunk)
    if unit.parent is chunk.module or options.bufferize_function_boundaries or options.test_analysis_only:
        return False
    pipeline = bufferizing_pipeline(document.pipelines) if request.origin == "run-line" else None
    is_nested = pipeline and pipeline.bufferization and len(pipeline.bufferization.anchors) > 1
    return not is_nested and request.origin not in ("transform-op", "dump-header", "reproducer")
