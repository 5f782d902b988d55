"""Finds symbols by name in the open documents and in the `.mlir` files of some folders.

Files on disk are only scanned for lines that start a definition. Reading them would take too long.
"""

import heapq
import os
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from mlir_lens.dialects.catalog import builtin_catalog
from mlir_lens.ide.matching import matcher, rank
from mlir_lens.ide.outline import SymbolKind, flattened, kind_for, outline
from mlir_lens.pausing import checkpoint
from mlir_lens.syntax.lexical import STRING, SYMBOL, WORD, symbol_name
from mlir_lens.syntax.statements import find_definition
from mlir_lens.syntax.tolerant import REFERRING_OP
from mlir_lens.text.display import printable, shortened
from mlir_lens.text.positions import Span, span_on_line
from mlir_lens.workspace.document import Document

MOST_MATCHES = 300
_MOST_FILES = 20_000
_MOST_FOLDERS = 50_000
_LARGEST_FILE = 256 * 1024**2
_CUSTOM = rf'(?P<op>{WORD})(?:[ \t]++(?:\w++|"\w++"))*+[ \t]++(?P<name>{SYMBOL})'
_GENERIC = rf'"(?P<generic>{WORD})"\(\)[^\n]{{0,2000}}?\bsym_name[ \t]*=[ \t]*(?P<string>{STRING})'
_DEFINITION = rf"[ \t]*+(?:{_CUSTOM}|{_GENERIC})(?=(?P<rest>[^\r\n]{{0,2000}}+))".encode()
_ON_FIRST_LINE = re.compile(rb"(?:\xef\xbb\xbf)?" + _DEFINITION)
# A literal first character lets the search run through weights at the speed of memory.
_ON_LATER_LINE = re.compile(rb"\n" + _DEFINITION)


class Match(NamedTuple):
    """For a file that is not open, `line` has the text in which `span` counts its columns."""

    name: str
    kind: SymbolKind
    container: str
    source: Document | Path
    span: Span
    line: str = ""


class SymbolIndex:
    """Remembers each file's symbols until its size or time changes."""

    def __init__(self) -> None:
        self._files: dict[str, tuple[tuple[int, int], list[Match]]] = {}

    def search(
        self, query: str, documents: Callable[[], Sequence[Document]], folders: Sequence[Path]
    ) -> list[Match]:
        """The best matches: by the whole name, then its start, a part of it, and its letters in order."""
        wanted = query.strip().removeprefix("@")[:200]
        matches = matcher(wanted)
        opened = {str(document.path) for document in documents()}
        found: list[Match] = []
        seen: set[str] = set()
        for path in _files_in(folders):
            if path not in seen and path not in opened and len(seen) < _MOST_FILES:
                seen.add(path)
                found += [match for match in self._symbols_of(path) if matches(match.name)]
            checkpoint()
        self._files = {path: known for path, known in self._files.items() if path in seen}
        # Last, and with no pause, so that no edit can make these stale.
        current = [
            Match(entry.name, entry.kind, container, document, entry.name_span)
            for document in documents()
            for entry, container in flattened(outline(document))
            if entry.kind != "dump" and matches(entry.name)
        ]
        return heapq.nsmallest(MOST_MATCHES, current + found, key=lambda match: rank(match.name, wanted))

    def _symbols_of(self, path: str) -> list[Match]:
        try:
            status = os.stat(path)
            stamp = status.st_mtime_ns, status.st_size
            if path not in self._files or self._files[path][0] != stamp:
                self._files[path] = stamp, _scan(Path(path)) if 0 < status.st_size <= _LARGEST_FILE else []
        except OSError:
            return []
        return self._files[path][1]


def _files_in(folders: Sequence[Path]) -> Iterator[str]:
    for folder in folders:
        for parent, inner, names in islice(os.walk(folder), _MOST_FOLDERS):
            inner[:] = sorted(name for name in inner if not name.startswith(".") and name != "node_modules")
            checkpoint()
            yield from (os.path.join(parent, name) for name in sorted(names) if name.endswith(".mlir"))


def _scan(path: Path) -> list[Match]:
    data = path.read_bytes()
    matches, line, counted = [], 0, 0
    for found in filter(None, [_ON_FIRST_LINE.match(data), *_ON_LATER_LINE.finditer(data)]):
        group = "name" if found["name"] else "string"
        token, rest = (found[part].decode(errors="replace") for part in (group, "rest"))
        if kind := _kind((found["op"] or found["generic"]).decode(), rest):
            line += data.count(b"\n", counted, found.end())
            counted = found.end()
            text = found[0].decode(errors="replace").lstrip("\n\ufeff")
            name = printable(shortened(symbol_name("@" + token.removeprefix("@")))).strip() or '""'
            matches.append(
                Match(name, kind, "", path, span_on_line(line, len(text) - len(token), len(text)), text)
            )
    return matches


def _kind(op_name: str, rest: str) -> SymbolKind | None:
    """`None` if the op only refers to the symbol. `rest` follows the symbol on its line."""
    has_body = rest.rstrip().endswith("{")
    definition = find_definition(builtin_catalog(), op_name, "func")
    if definition is None:
        defines = has_body or not (rest.startswith("::") or REFERRING_OP.search(op_name))
        return kind_for(op_name, None, has_body) if defines else None
    is_symbol = not definition.traits.isdisjoint(("Symbol", "SymbolOpInterface"))
    return kind_for(op_name, definition.traits, has_body) if is_symbol else None
