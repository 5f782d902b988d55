"""A warning wherever One-Shot Bufferize would silently change what a program computes."""

from collections.abc import Iterator

from mlir_lens.analysis.bufferization import units_of
from mlir_lens.analysis.confinement import confined
from mlir_lens.analysis.miscompile.records import Miscompile
from mlir_lens.ide.findings.diagnostic import Diagnostic, Related
from mlir_lens.ir.nodes import Operation
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.syntax.layout import name_span, span_of
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.miscompiles import miscompiles_of


def miscompile_diagnostics(document: Document, chunk: Chunk) -> Iterator[Diagnostic]:
    for unit in units_of(chunk.module):
        with confined(unit):
            yield from map(_diagnostic, miscompiles_of(document, unit))


def _diagnostic(found: Miscompile) -> Diagnostic:
    related = [
        Related(name_span(place) if isinstance(place, Operation) else span_of(place), caption)
        for place, caption in found.related
    ]
    message = f"One-Shot Bufferize would miscompile this: {found.message}"
    return Diagnostic(span_of(found.at), "warning", "miscompile", message, related)
