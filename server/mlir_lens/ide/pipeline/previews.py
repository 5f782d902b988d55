"""The payload after a transform script, with its costs as comments."""

from mlir_lens.ide.costs.hints import inlay_hints
from mlir_lens.ide.costs.lenses import cost_headline, functions_in
from mlir_lens.pipeline.following.followed import Followed
from mlir_lens.text.positions import Position, Span


def annotated(followed: Followed) -> list[str]:
    """The lines of the analysed IR. The reasons for copies name the lines of this text."""
    analysed = followed.analysed
    notes: dict[int, list[str]] = {}
    for function in (it for chunk in analysed.chunks for it in functions_in(chunk)):
        notes[function.line] = [cost_headline(analysed, function)]
    for hint in inlay_hints(analysed, Span(Position(0, 0), analysed.buffer.end)):
        if not hint.is_type:
            reason = (
                f": {hint.tooltip}" if hint.label.startswith("copy") and "folds" not in hint.label else ""
            )
            notes.setdefault(hint.position.line, []).append(hint.label + reason)
    return [
        f"{line.rstrip()}  // {'; '.join(notes[number])}\n" if number in notes else line
        for number, line in enumerate(analysed.buffer.lines)
    ]
