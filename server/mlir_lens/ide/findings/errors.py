"""The verifier's faults as diagnostics."""

from collections.abc import Iterator

from mlir_lens.analysis.verify.chunks import chunk_faults
from mlir_lens.analysis.verify.faults import Fault, locate
from mlir_lens.ide.findings.diagnostic import Diagnostic, Related, Severity
from mlir_lens.pausing import checkpoint
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.syntax.dump_headers import dump_header
from mlir_lens.workspace.document import Document


def _faults(document: Document, chunk: Chunk) -> list[Fault]:
    chunks = document.chunks
    # What precedes the first dump is the start of the log.
    is_dump = any(map(dump_header, chunks[:2] if chunk is chunks[0] else [chunk]))
    return chunk_faults(chunk, is_dump)


def error_diagnostics(document: Document, chunk: Chunk) -> Iterator[Diagnostic]:
    faults = _faults(document, chunk)
    if any(fault.code == "syntax" for fault in faults):
        from mlir_lens.ide.pipeline.notes import instead_of_errors

        if (note := instead_of_errors(document, chunk)) is not None:
            yield from note
            return
    for fault in faults:
        yield diagnostic_for(fault)
        checkpoint()


def diagnostic_for(fault: Fault) -> Diagnostic:
    related = [Related(locate(place), message) for place, message in fault.notes]
    severity: Severity = (
        "error" if fault.is_error else "hint" if fault.code == "outdated-op" else "information"
    )
    return Diagnostic(locate(fault.place or fault.op), severity, fault.code, fault.message, related)
