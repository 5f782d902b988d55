"""Edits that know which source line their text belongs to."""

from collections.abc import Iterable
from typing import NamedTuple

from mlir_lens.text.buffer import TextBuffer
from mlir_lens.text.edits import TextEdit, apply_edits
from mlir_lens.text.positions import Position


class Change(NamedTuple):
    """With no `origin`, the new lines stand for the replaced ones in turn."""

    edit: TextEdit
    origin: int | None = None


class Rewritten(NamedTuple):
    """`source_lines` has the source line of each line of `text`, both counted from 0."""

    text: str
    source_lines: list[int]
    # Why, if no part at all could be rewritten.
    failure: str = ""


def changed_text(buffer: TextBuffer, changes: Iterable[Change]) -> str:
    return apply_edits(buffer, [change.edit for change in changes])


def source_lines(buffer: TextBuffer, changes: Iterable[Change]) -> list[int]:
    """Each new line belongs where its line end does."""
    lines: list[int] = []
    done = Position(0, 0)
    for ((start, end), text), origin in sorted(changes, key=lambda change: change.edit.span):
        lines += range(done.line, start.line)
        for number in range(text.count("\n") + text.count("\r") - text.count("\r\n")):
            lines.append(min(start.line + number, end.line) if origin is None else origin)
        done = end
    return [*lines, *range(done.line, len(buffer.lines))]
