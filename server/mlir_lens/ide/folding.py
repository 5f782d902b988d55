"""What can be folded: regions, blocks, long statements, runs of comments or aliases, and chunks."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from mlir_lens.ir.nodes import Operation
from mlir_lens.syntax.layout import statements_on
from mlir_lens.syntax.tokens import is_comment
from mlir_lens.text.buffer import lines_with
from mlir_lens.workspace.document import Document


class Fold(NamedTuple):
    """The line `first` stays in view, and the lines after it up to `last` are hidden."""

    first: int
    last: int
    kind: Literal["comment", "imports", "region"] | None = None


def folds(document: Document, limit: int | None = None) -> list[Fold]:
    """At most one starts on a line. Beyond `limit`, the shortest are left out."""
    lines = document.buffer.lines
    found: list[Fold] = []
    aliases: list[int] = []
    for op, line in statements_on(document.chunks_in_sight, 0, len(lines)):
        if not op.name and op.parsed.alias:
            aliases += range(line, line + op.height + 1)
        if op.height:
            found += _folds_of(op, line)
    found += (Fold(first, last, "imports") for first, last in _runs(aliases))
    comments = (
        number
        for number in lines_with("//", lines)
        if is_comment(lines[number]) and not document.source.splitting.is_marker(lines[number])
    )
    found += (Fold(first, last, "comment") for first, last in _runs(comments))
    for chunk in document.chunks[1:]:
        last = chunk.first_line + len(chunk.lines) - 1
        while last > chunk.first_line and (not lines[last] or lines[last].isspace()):
            last -= 1
        found.append(Fold(chunk.first_line, last, "region"))
    found.sort(key=lambda fold: fold.last - fold.first)
    longest = {fold.first: fold for fold in found if fold.last > fold.first}
    kept = sorted(longest.values(), key=lambda fold: fold.first - fold.last)[:limit]
    return sorted(kept, key=lambda fold: fold.first)


def _folds_of(op: Operation, line: int) -> Iterator[Fold]:
    if not op.regions:
        yield Fold(line, line + op.height)
    for region in op.regions:
        opening = line + region.offset
        # The closing brace stays in view, because its line may open the next region.
        last = opening + region.height - 1
        yield Fold(opening, last)
        for block in region.blocks:
            if block.label and block.ops and len(region.blocks) > 1:
                end = block.ops[-1].offset + block.ops[-1].height
                yield Fold(opening + block.label.offset, min(opening + end, last))


def _runs(numbers: Iterable[int]) -> list[tuple[int, int]]:
    """The first and last of each run of consecutive numbers."""
    runs: list[tuple[int, int]] = []
    for number in numbers:
        if runs and number <= runs[-1][1] + 1:
            runs[-1] = runs[-1][0], number
        else:
            runs.append((number, number))
    return runs
