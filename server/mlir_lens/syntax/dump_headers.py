"""The line that a pass manager prints above each dump of the IR."""

import re

from mlir_lens.syntax.chunk import Chunk

_HEADER = re.compile(r"\ufeff?[ \t]*// (?:-----// IR Dump |\*\*\* IR Dump )(.{1,5000}?) (?://-----|\*\*\*)")


def is_dump_header(line: str) -> bool:
    return _HEADER.match(line) is not None


def dump_header(chunk: Chunk) -> re.Match[str] | None:
    """For a chunk that a pass manager printed. Its group says when, as in "After CSE (cse)"."""
    return _HEADER.match(chunk.lines[0]) if chunk.lines else None
