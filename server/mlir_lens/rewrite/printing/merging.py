"""Gives freshly printed text the spelling, layout and comments of the text that it replaces."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from mlir_lens.ir.attributes import DictionaryAttr
from mlir_lens.rewrite.printing.entries import with_entries, written_entries
from mlir_lens.rewrite.printing.forms import Piece, Pieces
from mlir_lens.syntax.lexical import symbol_name
from mlir_lens.syntax.terms import Terms
from mlir_lens.syntax.tokens import code_end
from mlir_lens.text.buffer import indentation, line_length, split_lines

_CLOSERS = (")", "]", ",")
# Gives the same for two SSA names that stand for one value.
Naming = Callable[[Piece], Hashable]


class _Word(NamedTuple):
    gap: str
    piece: Piece
    # Equal for two words that mean the same.
    key: Hashable


def merged(old: Pieces, old_name: Naming, new: Pieces, new_name: Naming, terms: Terms) -> list[Piece]:
    """Means what `new` does."""
    return _Merge([*_words(old, old_name, terms)], [*_words(new, new_name, terms)], terms).pieces()


def _words(pieces: Pieces, name: Naming, terms: Terms) -> Iterator[_Word]:
    gap = ""
    for piece in pieces:
        if piece.kind == "gap":
            gap += piece.text
            continue
        key: Hashable = piece.text
        if piece.kind in ("use", "argument"):
            key = name(piece)
        elif piece.kind == "symbol":
            key = f"@{symbol_name(piece.text)}"
        elif piece.kind in ("type", "attribute") and piece.text[0] not in "<(":
            key = terms.type(piece.text) if piece.kind == "type" else terms.attribute(piece.text)
        yield _Word(gap, piece, key)
        gap = ""


def _opcodes(old: Sequence[_Word], new: Sequence[_Word]) -> Iterator[tuple[str, int, int, int, int]]:
    if [word.piece.kind for word in old] == [word.piece.kind for word in new]:
        yield "replace", 0, len(old), 0, len(new)
        return
    yield from SequenceMatcher(None, [word.key for word in old], [word.key for word in new]).get_opcodes()


def _has_line_end(text: str) -> bool:
    return "\n" in text or "\r" in text


def _comments_in(text: str) -> str:
    """Each with the blank before it and the line end after it."""
    lines = [line for line in split_lines(text) if "//" in line[code_end(line) :]]
    return "".join(line[code_end(line) :] for line in lines if _has_line_end(line))


class _Merge:
    def __init__(self, old: list[_Word], new: list[_Word], terms: Terms) -> None:
        self._old, self._new, self._terms = old, new, terms
        self._out: list[Piece] = []
        # The gap before the next word that stays, where it is not that word's own.
        self._next_gap: str | None = None

    def pieces(self) -> list[Piece]:
        for _, start, end, new_start, new_end in _opcodes(self._old, self._new):
            if end - start == new_end - new_start:
                for old, new in zip(self._old[start:end], self._new[new_start:new_end], strict=True):
                    self._keep(old, new)
            else:
                self._splice(start, end, new_start, new_end)
        if self._next_gap:
            self._out.append(Piece("gap", self._next_gap))
        return self._out

    def _emit(self, gap: str, piece: Piece) -> None:
        self._out += [Piece("gap", gap), piece] if gap else [piece]

    def _keep(self, old: _Word, new: _Word) -> None:
        gap, self._next_gap = old.gap if self._next_gap is None else self._next_gap, None
        if old.key == new.key:
            self._emit(gap, new.piece._replace(text=old.piece.text))
        elif (
            isinstance(old.key, DictionaryAttr)
            and isinstance(new.key, DictionaryAttr)
            and old.piece.text[0] == "{"
        ):
            before, after = old.key.entries, new.key.entries
            changes: dict[str, str | None] = dict.fromkeys(before.keys() - after.keys())
            written = written_entries(new.piece.text)
            changes |= {name: text for name, text in written.items() if before.get(name) != after[name]}
            self._emit(gap, new.piece._replace(text=with_entries(old.piece.text, changes)))
        else:
            is_alike = old.piece.kind == new.piece.kind != "punctuation"
            self._emit(gap if is_alike or _has_line_end(gap) else new.gap, new.piece)
            if comments := _comments_in(old.piece.text):
                self._out.append(Piece("gap", comments))

    def _splice(self, start: int, end: int, new_start: int, new_end: int) -> None:
        gone, come = self._old[start:end], self._new[new_start:new_end]
        following = self._old[end].gap if end < len(self._old) else ""
        printed = self._new[new_end] if new_end < len(self._new) else None
        if not gone and come[0].piece.text == "," and (line_start := self._line_start_of_item(start)):
            following = self._append_on_own_lines(come, line_start, following)
            come = []
        for number, word in enumerate(come):
            takes_over = not number and gone and _has_line_end(gone[0].gap)
            self._emit(gone[0].gap if takes_over else word.gap, word.piece)
            gone = [gone[0]._replace(gap=""), *gone[1:]] if takes_over else gone
        comments = "".join(_comments_in(word.gap) + _comments_in(word.piece.text) for word in gone)
        breaks = [gap for gap in (*(word.gap for word in gone), following) if _has_line_end(gap)]
        if comments:
            last_line = indentation(split_lines(breaks[-1])[-1]) if breaks else ""
            self._next_gap = comments + _comments_in(following) + last_line * bool(printed)
        elif _has_line_end(following):
            self._next_gap = following
        elif breaks and printed and printed.piece.text not in _CLOSERS:
            self._next_gap = breaks[0]
        else:
            self._next_gap = printed.gap if printed else ""

    def _line_start_of_item(self, end: int) -> str:
        """The line end and indentation before the list's last item, if that starts a line."""
        for index in range(end - 1, 0, -1):
            if self._old[index - 1].piece.text in (",", "("):
                *earlier, last = split_lines(self._old[index].gap)
                return earlier[-1][line_length(earlier[-1]) :] + last if earlier else ""
        return ""

    def _append_on_own_lines(self, come: Sequence[_Word], line_start: str, following: str) -> str:
        """The comment after the last item stays on its line. Returns the rest of the gap that follows."""
        first_line = split_lines(following)[0]
        comment = first_line[: line_length(first_line)] if "//" in first_line else ""
        self._emit("", come[0].piece)
        self._emit(comment + line_start, come[1].piece)
        for previous, word in pairwise(come[1:]):
            self._emit(line_start if previous.piece.text == "," else word.gap, word.piece)
        return following[len(comment) :]
