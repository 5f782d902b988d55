"""Runs the script at the cursor from start to end, or not at all."""

from mlir_lens.interfaces.transforms import Stop
from mlir_lens.ir.nodes import Operation
from mlir_lens.refactor.bufferize.files import errors_in
from mlir_lens.refactor.transform.interpreter import Interpreter
from mlir_lens.refactor.transform.rewriter import RewritingInterpreter
from mlir_lens.refactor.transform.sequences import is_entry_point, sequence_around, sequences_in
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.edits import text_edits
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.text.buffer import TextBuffer
from mlir_lens.text.edits import TextEdit, apply_edits
from mlir_lens.text.positions import Position
from mlir_lens.workspace.document import Document


def script_edits(document: Document, cursor: Position) -> list[TextEdit]:
    """What the script makes of the file. Raises Declined if any step fails."""
    sequence = _sequence_for(document, cursor)
    chunk = chunk_of(sequence)
    rewriter = rewriter_for(document, sequence)
    # Going through without edits first finds most faults at no cost.
    for interpreter in (Interpreter(chunk.module), rewriter):
        for stop in filter(None, interpreter.steps(sequence)):
            raise Declined(stop_message(stop))
    return text_edits(rewriter.rewriter)


def transformed(document: Document, cursor: Position) -> TextBuffer:
    return TextBuffer(apply_edits(document.buffer, script_edits(document, cursor)))


def rewriter_for(document: Document, sequence: Operation) -> RewritingInterpreter:
    """Raises Declined unless the IR is valid."""
    chunk = chunk_of(sequence)
    for place, message, _ in errors_in(document, chunk):
        raise Declined(f"Line {place.line + 1} is not valid: {message}.")
    return RewritingInterpreter(document, chunk)


def stop_message(stop: Stop) -> str:
    return f"The script stops on line {stop.op.line + 1}: {stop.message}."


def _sequence_for(document: Document, cursor: Position) -> Operation:
    """The one around the cursor, or else the first of its chunk."""
    around = sequence_around(document.op_at(cursor))
    for sequence in [*filter(None, [around]), *sequences_in(document.source.chunk_at(cursor.line))]:
        if is_entry_point(sequence):
            return sequence
    raise Declined("There is no @__transform_main here, and no transform.sequence that starts at the module.")
