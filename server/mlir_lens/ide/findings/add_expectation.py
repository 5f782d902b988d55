"""The quick fix that tells a lit test to expect a diagnostic."""

from collections.abc import Iterator
from functools import partial

from mlir_lens.ide.findings.collect import chunk_diagnostics
from mlir_lens.ide.findings.diagnostic import Diagnostic
from mlir_lens.ide.findings.lit import EXPECTATION, FOUND_BY_PARSER, is_expectation
from mlir_lens.ir.nodes import Operation
from mlir_lens.refactor.action import Action
from mlir_lens.syntax.chunk import Chunk, chunk_of
from mlir_lens.syntax.layout import name_span
from mlir_lens.text.buffer import indentation
from mlir_lens.text.edits import TextEdit, insert, merged
from mlir_lens.text.positions import Position, span_on_line
from mlir_lens.workspace.document import Document

# Actions are listed at every move of the cursor, and no lit test has a case that is longer.
_LONGEST_CHUNK = 3000
# A part of MLIR's own message, and of its note on the first related place. No text matches any message.
_WORDING: dict[str, tuple[str, str | None]] = {
    "undefined-value": ("use of undeclared SSA value name", None),
    "redefined-value": ("redefinition of SSA value", "previously defined here"),
    "type-mismatch": ("expects different type than prior uses", "prior use here"),
    "dominance": ("does not dominate this use", "operand defined"),
    "undefined-block": ("reference to an undefined block", None),
    "redefined-block": ("redefinition of block", None),
    "redefined-symbol": ("redefinition of symbol", "see existing symbol definition here"),
    "undefined-alias": ("alias", None),
    "redefined-alias": ("redefinition of", None),
    "misspelt-op": ("op", None),
    "wrong-parent": ("parent", None),
}


def expectation_offers(document: Document, op: Operation) -> Iterator[Action]:
    chunk = chunk_of(op)
    if len(chunk.lines) > _LONGEST_CHUNK:
        return
    for found in filter(None, chunk_diagnostics(document, chunk)):
        fails = found.severity == "error" or (
            found.code == "bufferization-failed" and found.severity != "hint"
        )
        if fails and document.op_at(found.span.start) is op:
            line, column = found.span.start
            build = partial(_edits, document, op, found)
            yield Action(f"Add expected-error for {found.code}", build, key=f"{line}:{column}")


def _blamed_line(op: Operation, found: Diagnostic) -> int:
    """MLIR's parser points at a token, and its verifier at an op."""
    if found.code in FOUND_BY_PARSER:
        return found.span.start.line
    # A terminator that is bound to certain parents leaves the comparing to them.
    is_left_to_parent = (
        found.code == "yield-mismatch" and op.parsed.definition and op.parsed.definition.parents
    )
    return name_span(op.block.region.op if is_left_to_parent else op).start.line


def _edits(document: Document, op: Operation, found: Diagnostic) -> list[TextEdit]:
    text, note = _WORDING.get(found.code, ("", None))
    wanted = [(_blamed_line(op, found), f"expected-error @below {{{{{text}}}}}")]
    if note and found.related:
        wanted.append((found.related[0].span.start.line, f"expected-note @below {{{{{note}}}}}"))
    lines, edits, added = document.buffer.lines, [], []
    for line, comment in wanted:
        above = line
        while above and lines[above - 1].lstrip().startswith("//") and is_expectation(lines[above - 1]):
            above -= 1
        # The first line may start with a byte order mark.
        start = Position(above, int(lines[above].startswith("\ufeff")))
        indent = indentation(lines[line]).lstrip("\ufeff")
        edits.append(insert(start, f"{indent}// {comment}{document.buffer.line_end}"))
        added.append(above)
    return merged([*edits, *_keep_offsets(chunk_of(op), added)])


def _keep_offsets(chunk: Chunk, added: list[int]) -> Iterator[TextEdit]:
    """Corrects each `@+N` and `@-N` that reaches across a new line."""
    for line, text in enumerate(chunk.lines, chunk.first_line):
        found = EXPECTATION.search(text) if is_expectation(text) else None
        if found and found[2] and found[2][0] in "+-":
            offset = int(found[2])
            if shift := sum((new <= line + offset) - (new <= line) for new in added):
                yield TextEdit(span_on_line(line, *found.span(2)), f"{offset + shift:+}")
