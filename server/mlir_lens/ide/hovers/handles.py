"""The hover on a transform handle: the payload ops that it matches, and who reads or consumes it."""

from collections.abc import Iterator

from mlir_lens.ide.markdown import code, line_link, prose
from mlir_lens.interfaces.transforms import Handle
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.refactor.transform.interpreter import Interpreter, consumes
from mlir_lens.refactor.transform.running import rewriter_for, stop_message
from mlir_lens.refactor.transform.sequences import is_entry_point
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.printing.statements import first_line_of
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.text.display import counted
from mlir_lens.workspace.document import Document

_MOST_LISTED = 12
_VERBS = {True: "consumes", False: "only reads", None: "may read or consume"}


def handle_hover(document: Document, sequence: Operation, item: Operand | Value) -> Iterator[str]:
    """Nothing for a name that is not defined."""
    value = item.value if isinstance(item, Operand) else item
    if value is None or value.type is None:
        return
    yield f"{code(value.name)} : {code(value.type.text)}"
    survey = Interpreter(chunk_of(sequence).module)
    stops = [*filter(None, survey.steps(sequence))]
    if isinstance(item, Operand):
        yield f"{code(item.op.name)} {_VERBS[consumes(item)]} it."
        yield from (prose(f"{it.message}.", document.uri) for it in stops if it.operand is item)
    elif value.uses:
        uses = sorted(value.uses, key=lambda use: use.op.span)[:_MOST_LISTED]
        yield "\n".join(f"- {_mention(document, use.op)} {_VERBS[consumes(use)]} it." for use in uses)
    if value in survey.defined:
        yield from _listing(survey.defined[value], document)
    elif is_entry_point(sequence):
        yield from _after_edits(document, sequence, value)


def _mention(document: Document, op: Operation) -> str:
    symbol = f" {code('@' + op.symbol)}" if op.symbol else ""
    where = "around this part of the file" if op.is_root else f"on {line_link(document.uri, op.line)}"
    return f"{code(op.name)}{symbol} {where}"


def _listing(ops: Handle, document: Document, rewriter: Rewriter | None = None) -> Iterator[str]:
    """Ops that earlier steps made have no line in the file, so they are shown by their text."""

    def shown(op: Operation) -> str:
        if rewriter is None:
            return _mention(document, op)
        return code(op.name if op.is_root else first_line_of(op, rewriter.tree))

    when = " after the steps before it" if rewriter else ""
    yield f"It matches {counted(len(ops), 'payload op')}{when}{':' if ops else '.'}"
    more = [f"… and {len(ops) - _MOST_LISTED:,} more"] if ops[_MOST_LISTED:] else []
    yield "\n".join(f"- {text}" for text in [*map(shown, ops[:_MOST_LISTED]), *more])


def _after_edits(document: Document, sequence: Operation, value: Value) -> Iterator[str]:
    try:
        rewriter = rewriter_for(document, sequence)
        for stop in rewriter.steps(sequence):
            if value in rewriter.defined:
                yield from _listing(rewriter.defined[value], document, rewriter.rewriter)
                return
            if stop:
                raise Declined(stop_message(stop))
    except Declined as refusal:
        yield prose(f"What it matches is not known. {refusal}", document.uri)
