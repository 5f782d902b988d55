"""Warnings about memory bugs."""

from collections.abc import Iterator, Sequence

from mlir_lens.analysis.confinement import confined
from mlir_lens.analysis.memory.calls import functions_under
from mlir_lens.analysis.memory.fault import MemoryFault, Site
from mlir_lens.analysis.memory.faults import frees_anything, memory_faults
from mlir_lens.ide.findings.diagnostic import Diagnostic, Related
from mlir_lens.ir.nodes import Operation
from mlir_lens.pausing import checkpoint
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.syntax.layout import name_span, span_of
from mlir_lens.text.display import counted
from mlir_lens.text.positions import Span
from mlir_lens.workspace.document import Document

_MOST_RELATED = 20


def memory_diagnostics(document: Document, chunk: Chunk) -> Iterator[Diagnostic]:
    found: list[tuple[Operation, list[MemoryFault]]] = []
    frees = False
    for function in functions_under(chunk.root):
        checkpoint()
        with confined(function):
            found.append((function, memory_faults(function)))
            frees = frees or frees_anything(function)
    for function, faults in found:
        leaks = [] if frees else [fault for fault in faults if fault.code == "leak"]
        if leaks:
            yield _nothing_is_freed(function, leaks)
        yield from (_diagnostic(fault) for fault in faults if frees or fault.code != "leak")


def _span(site: Site) -> Span:
    return name_span(site) if isinstance(site, Operation) else span_of(site)


def _diagnostic(fault: MemoryFault) -> Diagnostic:
    related = [Related(_span(site), message) for site, message in fault.related[:_MOST_RELATED]]
    span = _span(fault.op if fault.code in ("leak", "alloca-in-loop") else fault.place)
    return Diagnostic(
        span, "hint" if fault.code == "dead-write" else "warning", fault.code, fault.message, related
    )


def _nothing_is_freed(function: Operation, leaks: Sequence[MemoryFault]) -> Diagnostic:
    """Such a file is most likely still to go through deallocation."""
    message = (
        f"nothing is freed yet, so @{function.symbol} leaves {counted(len(leaks), 'buffer')} behind; "
        "-buffer-deallocation-pipeline or `mlir-lens bufferize --dealloc` inserts the deallocs"
    )
    related = [Related(_span(leak.place), leak.message) for leak in leaks[:_MOST_RELATED]]
    return Diagnostic(name_span(leaks[0].op), "information", "leak", message, related)
