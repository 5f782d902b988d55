"""The places in other files that `loc(…)` names."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mlir_lens.ide.targets import aliases_of
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.terms import MAX_NESTING
from mlir_lens.syntax.lexical import unquote
from mlir_lens.syntax.tokens import tokens_in
from mlir_lens.text.positions import Position, Span
from mlir_lens.workspace.document import Document

_MOST_PLACES = 50


class FilePlace(NamedTuple):
    path: Path
    span: Span


def is_location_alias(statement: Operation) -> bool:
    alias = statement.parsed.alias
    return alias is not None and alias.text.startswith("loc")


def places_in(document: Document, span: Span, folders: Sequence[Path]) -> list[FilePlace]:
    """The places in files that exist, with aliases followed. A callee comes before its caller."""
    places: dict[FilePlace, None] = {}
    for name, place in named_places(document, span, set()):
        if path := _find_file(name, document.path, folders):
            places[FilePlace(path, place)] = None
        if len(places) == _MOST_PLACES:
            break
    return [*places]


def named_places(document: Document, span: Span, followed: set[str]) -> Iterator[tuple[str, Span]]:
    lines = document.buffer.lines
    aliases = aliases_of(document.source.chunk_at(span.start.line))
    texts = [token.text for token in tokens_in(lines, span)]
    for index, text in enumerate(texts):
        if text in aliases and text not in followed and len(followed) < MAX_NESTING:
            followed.add(text)
            yield from named_places(document, aliases[text].span, followed)
        elif text[0] == '"' and (place := _place_after_name(texts[index + 1 : index + 9])):
            yield unquote(text), place


def _place_after_name(texts: list[str]) -> Span | None:
    """From `:3`, `:3:5`, `:3:5 to :9` or `:3:5 to 4:9`."""
    match [int(text) if text.isdecimal() and len(text) < 10 else text for text in texts]:
        case [":", int(line), ":", int(column), "to", int(last_line), ":", int(last_column), *_]:
            return Span(_position(line, column), _position(last_line, last_column))
        case [":", int(line), ":", int(column), "to", ":", int(last_column), *_]:
            return Span(_position(line, column), _position(line, last_column))
        case [":", int(line), ":", int(column), *_]:
            return Span(_position(line, column), _position(line, column))
        case [":", int(line), *_]:
            return Span(_position(line, 0), _position(line, 0))
    return None


def _position(line: int, column: int) -> Position:
    return Position(max(line - 1, 0), max(column - 1, 0))


def _find_file(name: str, beside: Path | None, folders: Sequence[Path]) -> Path | None:
    """A relative path starts where the compiler ran: most likely in a folder around this file."""
    # Merely asking for a network path makes Windows log in to its host.
    if name.replace("\\", "/").startswith("//"):
        return None
    near = [*beside.parents] if beside else []
    starts = [Path()] if os.path.isabs(name) else [*near[:1], *folders, *near[1:]]
    return next(
        (Path(os.path.normpath(start / name)) for start in starts if os.path.isfile(start / name)), None
    )
