"""Definitions, references and highlights."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mlir_lens.ide.buffer_highlights import HighlightKind, shared_buffer
from mlir_lens.ide.lit.variables import variable_at
from mlir_lens.ide.source_locations import FilePlace, is_location_alias, places_in
from mlir_lens.ide.targets import (
    AliasTarget,
    LocationTarget,
    OpTarget,
    ValueTarget,
    definition_of,
    occurrences_of,
    target_at,
)
from mlir_lens.ir.types import MemRefType
from mlir_lens.text.positions import Position, Span, span_on_line
from mlir_lens.workspace.document import Document


class Definitions(NamedTuple):
    """Places in other files, and one in the document."""

    files: list[FilePlace]
    own: Span | None


def definitions(document: Document, position: Position, folders: Sequence[Path] = ()) -> Definitions | None:
    """`folders` are the workspace's, where a location's relative path may start."""
    if variable := variable_at(document, position):
        earlier = [it.span for it in variable.definitions if it.span <= variable.at_cursor.span]
        return Definitions([], earlier[-1] if earlier else None)
    target = target_at(document, position)
    if target is None:
        return None
    if isinstance(target, OpTarget) and (definition := target.op.parsed.definition) and definition.source:
        path, line = definition.source
        place = FilePlace(Path(os.path.abspath(path)), span_on_line(line, 0, 0))
        return Definitions([place] if os.path.isfile(path) else [], None)
    is_location = isinstance(target, LocationTarget) or (
        isinstance(target, AliasTarget) and is_location_alias(target.statement)
    )
    files = places_in(document, target.span, folders) if is_location else []
    return Definitions(files, definition_of(document, target))


def references(document: Document, position: Position, with_definition: bool) -> list[Span]:
    if variable := variable_at(document, position):
        return [it.span for it in variable.occurrences if with_definition or not it.is_definition]
    target = target_at(document, position)
    if target is None:
        return []
    left_out = None if with_definition else definition_of(document, target)
    return [span for span in occurrences_of(document, target) if span != left_out]


def highlights(document: Document, position: Position) -> list[tuple[Span, HighlightKind]]:
    """A definition counts as a write and a use as a read, except where the kinds tell of a buffer."""
    if variable := variable_at(document, position):
        return [(it.span, "write" if it.is_definition else "read") for it in variable.occurrences]
    target = target_at(document, position)
    if target is None:
        return []
    if isinstance(target, ValueTarget) and document.settings.highlight_shared_buffer:
        value = target.value
        if value.is_tensor or isinstance(value.type, MemRefType):
            found = dict(shared_buffer(document, value))
            if target.use is None and "#" in value.name:
                for span in occurrences_of(document, target):
                    found.setdefault(span, "text")
            return sorted(found.items())
    definition = definition_of(document, target)
    return [(span, "write" if span == definition else "read") for span in occurrences_of(document, target)]
