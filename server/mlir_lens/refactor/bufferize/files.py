"""Bufferizes a whole file, each chunk under its own options."""

from typing import NamedTuple

from mlir_lens.analysis.verify.chunks import chunk_faults
from mlir_lens.analysis.verify.faults import locate
from mlir_lens.interfaces.bufferization_records import Refusal
from mlir_lens.interfaces.rewriting import host_of
from mlir_lens.ir.nodes import Operation
from mlir_lens.passes.bufferize.engine import bufferize, passed_over
from mlir_lens.pausing import checkpoint
from mlir_lens.rewrite.edits import Change, changes, source_lines
from mlir_lens.rewrite.printing.lines import Lines
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.syntax.dump_headers import dump_header
from mlir_lens.syntax.layout import name_span
from mlir_lens.text.edits import apply_edits
from mlir_lens.text.positions import Position
from mlir_lens.workspace.document import Document


class Remark(NamedTuple):
    place: Position
    message: str
    # The op above which a view says it.
    op: Operation | None = None


class Outcome(NamedTuple):
    """A chunk with an `obstacle` is left as it is. `notes` tell what was left alone, or done unlike MLIR."""

    obstacle: Remark | None = None
    notes: tuple[Remark, ...] = ()


class Rewritten(NamedTuple):
    """`source_lines` has the source line of each line of `text`, both counted from 0."""

    text: str
    source_lines: list[int]
    # Why, if no part at all could be rewritten.
    failure: str = ""


def errors_in(document: Document, chunk: Chunk) -> list[Remark]:
    faults = chunk_faults(chunk, dump_header(chunk) is not None)
    return sorted(Remark(locate(it.place or it.op).start, it.message) for it in faults if it.is_error)


def obstacle_in(document: Document, chunk: Chunk) -> Remark | None:
    """Options that cannot be read, or the first error."""
    for request, message in document.choice(chunk).rejected:
        return Remark(Position(request.line or 0, 0), f"in {request.description}, {message}")
    return next(iter(errors_in(document, chunk)), None)


def bufferize_chunk(rewriter: Rewriter, document: Document, chunk: Chunk) -> Outcome:
    if obstacle := obstacle_in(document, chunk):
        return Outcome(obstacle)
    options = document.choice(chunk).options

    def place_of(op: Operation) -> Position:
        return op.span.start if op.is_root or rewriter.is_new(op) else name_span(op).start

    try:
        avoided = bufferize(rewriter, chunk.module, options, document.copy_op)
    except Refusal as refusal:
        return Outcome(Remark(place_of(refusal.op), refusal.message))
    note = "with bufferize-function-boundaries, the pass leaves this nested module as it is"
    spared = [
        module
        for module in passed_over(chunk.module, options)
        if any(value.is_tensor for op in module.walk() for value in [*op.results, *op.arguments])
    ]
    notes = [Remark(place_of(module), note, module) for module in spared]
    for wrong in avoided:
        message = f"a copy is added here that MLIR leaves out: with MLIR, {wrong.message}"
        notes.append(
            Remark(
                place_of(wrong.at.op), message, None if rewriter.is_new(wrong.at.op) else host_of(wrong.at.op)
            )
        )
    return Outcome(None, tuple(notes))


def bufferized(document: Document) -> Rewritten:
    """A chunk that cannot be bufferized stays as it is, under a comment that says why."""
    document = document.copy()
    rewriter, lines = Rewriter(document.buffer, document.rewritten), Lines(document.buffer)
    made: list[Change] = []
    failures = []
    for chunk in document.chunks:
        first = next(iter(chunk.statements), None)
        obstacle, notes = bufferize_chunk(rewriter, document, chunk)
        if first:
            failures.append(f"line {obstacle.place.line + 1}: {obstacle.message}" if obstacle else "")
        remarks = [("Note", note) for note in notes]
        for kind, ((line, _), message, op) in (
            [("Not bufferized", obstacle._replace(op=first))] if obstacle else remarks
        ):
            comment = f"// {kind}: line {line + 1}: {' '.join(message.split())}"
            made += [Change(edit, line) for edit in lines.insert_before(op, [comment])] if op else []
    made += changes(rewriter)
    text = apply_edits(document.buffer, [change.edit for change in made])
    checkpoint()
    failure = failures[0] if failures and all(failures) else ""
    return Rewritten(text, source_lines(document.buffer, made), failure)
