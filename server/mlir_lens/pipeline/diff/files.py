"""Compares two files, chunk by chunk."""

from collections.abc import Hashable, Iterator
from itertools import pairwise, zip_longest
from typing import NamedTuple

from mlir_lens.pipeline.diff.changes import Changes, Counts
from mlir_lens.pipeline.diff.listing import Line, listing
from mlir_lens.pipeline.diff.matching import Program, ops_of
from mlir_lens.pipeline.diff.sequences import aligned
from mlir_lens.pipeline.totals import Totals, functions_of, totals_of
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.text.buffer import LINE_ENDS
from mlir_lens.workspace.document import Document


class CostChange(NamedTuple):
    """A function that one side lacks costs nothing there. Broken text has the figures `None`."""

    function: str
    old: Totals | None
    new: Totals | None


class FileDiff:
    def __init__(self, old: Document, new: Document) -> None:
        self._old, self._new = old, new
        self.parts = [Changes(Program(was), Program(now)) for was, now in _chunk_pairs(old, new)]

    @property
    def counts(self) -> Counts:
        return Counts(*map(sum, zip(*(part.counts for part in self.parts), strict=True)))

    def lines(self) -> Iterator[Line]:
        """Their rows are lines of the files."""
        for part in self.parts:
            for line in listing(part):
                yield line._replace(
                    row=line.row + (part.old if line.sign == "-" else part.new).chunk.first_line
                )

    def old_text(self) -> str:
        """The old side in the new one's names and layout, for an editor to show beside it."""
        lines, pieces, done = self._new.buffer.lines, [], 0
        for line in self.lines():
            if line.sign == "-":
                pieces.append(f"{line.text}\n")
            else:
                # A chunk with no ops is in no part.
                pieces += lines[done : line.row + (line.sign == " ")]
                done = line.row + 1
        pieces += lines[done:]
        return "".join(
            [it if it.endswith(LINE_ENDS) or not it else f"{it}\n" for it in pieces[:-1]] + pieces[-1:]
        )

    def cost_changes(self) -> Iterator[CostChange]:
        for part in self.parts:
            olds, news = functions_of(part.old.chunk), functions_of(part.new.chunk)
            for name in news | olds if any(part.counts) else ():
                was = totals_of(self._old, olds[name]) if name in olds else Totals()
                now = totals_of(self._new, news[name]) if name in news else Totals()
                if was != now and (not (was and now) or now.since(was)):
                    yield CostChange(name, was, now)


def _chunk_pairs(old: Document, new: Document) -> Iterator[tuple[Chunk, Chunk]]:
    """Chunks are known by their text, else by their symbols, else by their order."""

    def keys(chunk: Chunk) -> tuple[Hashable, ...]:
        symbols = (op.symbol for op in (chunk.module, *chunk.module.children) if op.name)
        return None, frozenset(filter(None, symbols)), "".join(chunk.lines)

    olds, news = ([it for it in side.chunks if ops_of(it.root.regions[0].blocks[0])] for side in (old, new))
    same = aligned([*map(keys, olds)], [*map(keys, news)])
    for (a, b), (a_end, b_end) in pairwise([(-1, -1), *same, (len(olds), len(news))]):
        if a >= 0:
            yield olds[a], news[b]
        for was, now in zip_longest(olds[a + 1 : a_end], news[b + 1 : b_end]):
            yield was or Chunk([], 0, old.project.catalog), now or Chunk([], 0, new.project.catalog)
