"""Bufferizes a whole file, each chunk under its own options."""

from collections.abc import Sequence
from typing import NamedTuple

from mlir_lens.analysis.verify.chunks import verify
from mlir_lens.analysis.verify.faults import locate
from mlir_lens.interfaces.bufferization_records import Refusal
from mlir_lens.ir.nodes import Operation
from mlir_lens.pausing import checkpoint
from mlir_lens.refactor.action import Declined
from mlir_lens.refactor.bufferize.changes import Change, Rewritten, changed_text, source_lines
from mlir_lens.refactor.bufferize.engine import bufferize, passed_over
from mlir_lens.refactor.toolkit import editing
from mlir_lens.syntax.chunk import Chunk, chunk_of
from mlir_lens.syntax.layout import name_span
from mlir_lens.syntax.source import dump_header
from mlir_lens.text.positions import Position
from mlir_lens.workspace.document import Document


class Remark(NamedTuple):
    place: Position
    message: str


class Outcome(NamedTuple):
    """A chunk with an `obstacle` has no changes. `notes` are about what the pass leaves alone."""

    changes: list[Change]
    obstacle: Remark | None = None
    notes: tuple[Remark, ...] = ()


def require_valid(document: Document, ops: Sequence[Operation]) -> None:
    """The ops are of one chunk. Nothing can be proved of IR that is not valid."""
    for place, message in errors_in(document, chunk_of(ops[0])):
        if any(op.is_root or op.span.touches(place) for op in ops):
            raise Declined(f"Line {place.line + 1} is not valid: {message}.")


def errors_in(document: Document, chunk: Chunk) -> list[Remark]:
    faults = verify(chunk, document.analysis(chunk), dump_header(chunk) is not None)
    return sorted(Remark(locate(it.place or it.op).start, it.message) for it in faults if it.is_error)


def outcome_of(document: Document, chunk: Chunk) -> Outcome:
    options, _, rejected = document.choice(chunk)
    for request, message in rejected:
        return Outcome([], Remark(Position(request.line or 0, 0), f"in {request.description}, {message}"))
    if errors := errors_in(document, chunk):
        return Outcome([], errors[0])
    try:
        changes = bufferize(document, chunk.module, options, document.copy_op)
    except Refusal as refusal:
        return Outcome([], Remark(name_span(refusal.op).start, refusal.message))
    note = "with bufferize-function-boundaries, the pass leaves this nested module as it is"
    spared = [
        module
        for module in passed_over(chunk.module, options)
        if any(value.is_tensor for op in module.walk() for value in [*op.results, *op.arguments])
    ]
    return Outcome(changes, None, tuple(Remark(name_span(module).start, note) for module in spared))


def bufferized(document: Document) -> Rewritten:
    """A chunk that cannot be bufferized stays as it is, under a comment that says why."""
    changes: list[Change] = []
    failures = []
    for chunk in document.chunks:
        found, obstacle, notes = outcome_of(document, chunk)
        if chunk.statements:
            failures.append(f"line {obstacle.place.line + 1}: {obstacle.message}" if obstacle else "")
        remarks = [(document.op_at(note.place), note) for note in notes]
        if obstacle and chunk.statements:
            remarks.append((chunk.statements[0], obstacle))
        for op, ((line, _), message) in remarks:
            comment = f"// Not bufferized: line {line + 1}: {' '.join(message.split())}"
            changes.append(Change(editing.insert_before(document, op, [comment]), line))
        changes += found
    text = changed_text(document.buffer, changes)
    checkpoint()
    failure = failures[0] if failures and all(failures) else ""
    return Rewritten(text, source_lines(document.buffer, changes), failure)
