"""What one statement says by itself, for a hover in a function that is not analysed yet."""

from mlir_lens.ide.hovers.hover import Hover
from mlir_lens.ide.markdown import code
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.syntax.layout import name_at, op_at
from mlir_lens.syntax.lexical import brace_balance, next_statement
from mlir_lens.syntax.tokens import tokens_on
from mlir_lens.text.display import shortened
from mlir_lens.text.positions import Position
from mlir_lens.workspace.document import Document

# Fewer lines are read and analysed before anyone would notice.
_LARGE = 1000
_LONGEST_STATEMENT = 100
_NOTE = "*This function is still being analysed.*"


def is_large_at(document: Document, position: Position) -> bool:
    return len(document.source.chunk_at(position.line).lines) > _LARGE


def is_unread_at(document: Document, position: Position) -> bool:
    """Whether the full hover would first have to read much."""
    chunk = document.source.chunk_at(position.line)
    if not chunk.is_read:
        return True
    op = op_at(chunk, position, read=False)
    return not op.is_read and op.height > _LARGE


def brief_hover(document: Document, position: Position) -> Hover | None:
    """It reads only the statement that starts on the cursor's line."""
    lines = document.buffer.lines
    under = (it for it in tokens_on(lines, position.line) if it.span.touches(position))
    token = next((it for it in under if it.kind not in ("punctuation", "comment", "number")), None)
    if token is None:
        return None
    op = op_at(Chunk(_statement_at(lines, position.line), position.line, document.project.catalog), position)
    found = name_at(op, position) if token.kind == "value" and not op.parsed.problem else None
    said = code(shortened(token.text))
    if found and (type_ := found[0].type):
        said += f" : {code(type_.text)}"
    return Hover(f"{said}\n\n{_NOTE}", token.span)


def _statement_at(lines: list[str], first: int) -> list[str]:
    depth, limit = 0, min(first + _LONGEST_STATEMENT, len(lines))
    for row in range(first, limit):
        depth += brace_balance(lines[row])
        if depth <= 0 and next_statement(lines, row + 1, limit):
            return lines[first : row + 1]
    return lines[first : first + 1]
