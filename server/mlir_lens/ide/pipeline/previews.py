"""The payload after a transform script, with its costs as comments."""

from mlir_lens.ide.costs.lenses import functions_in
from mlir_lens.ide.pipeline.costs import costs_after, headline_after
from mlir_lens.pipeline.following.followed import Followed


def annotated(followed: Followed) -> list[str]:
    """The lines of the analysed IR. The reasons for copies name the lines of this text."""
    analysed = followed.analysed
    notes: dict[int, list[str]] = {}
    for function in (it for chunk in analysed.chunks for it in functions_in(chunk)):
        notes[function.line] = [headline_after(followed, function)]
    for op, is_copy, hint in costs_after(followed, 0, len(analysed.buffer.lines)):
        notes.setdefault(op.line, []).append(hint.label + f" {hint.tooltip}" * is_copy)
    return [
        f"{line.rstrip()}  // {'; '.join(notes[number])}\n" if number in notes else line
        for number, line in enumerate(analysed.buffer.lines)
    ]
