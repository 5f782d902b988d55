"""The line that a pass manager prints above each dump of the IR, and the dumps that are no valid MLIR."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from mlir_lens.syntax.chunk import Chunk
from mlir_lens.syntax.tokens import code_end

_HEADER = re.compile(r"\ufeff?[ \t]*// (?:-----// IR Dump |\*\*\* IR Dump )(.{1,5000}?) (?://-----|\*\*\*)")
_ANCHOR = re.compile(r" \('[^']*' operation(?:: (@.*))?\)$")
_FAILED = re.compile(r" Failed(?= \(|:|$)")
# `CSE (cse)` up to MLIR 22, and `CSEPass: cse{options}` after it.
_FLAG = re.compile(r": ([\w-]+)(?:\{.*\})?$| \(([\w-]*)(?:\{.*\})?\)$")
_PRETTY_LOCATION = re.compile(
    r'#loc\d* = (?!loc\()|.*[})\w] (?:\[unknown\]|[^\s"(]+:\d+:\d+)\s*$|\} (?:"[^"]*"|<.*>)$'
)
_LONGEST_CHECKED = 2000


class Header(NamedTuple):
    """`name` is the pass's flag, or else its class. `symbol` is given where the dump has the whole module."""

    name: str
    is_before: bool = False
    has_failed: bool = False
    symbol: str = ""


def is_dump_header(line: str) -> bool:
    return _HEADER.match(line) is not None


def dump_header(chunk: Chunk) -> re.Match[str] | None:
    """For a chunk that a pass manager printed. Its group says when, as in "After CSE (cse)"."""
    return _HEADER.match(chunk.lines[0]) if chunk.lines else None


def read_header(line: str) -> Header | None:
    found = _HEADER.match(line)
    when, _, rest = found[1].partition(" ") if found else ("", "", "")
    if when not in ("Before", "After"):
        return None
    anchor = _ANCHOR.search(rest)
    rest, failures = _FAILED.subn("", rest[: anchor.start()] if anchor else rest, 1)
    if flag := _FLAG.search(rest):
        rest = flag[1] or flag[2] or rest[: flag.start()]
    return Header(rest, when == "Before", bool(failures), (anchor and anchor[1]) or "")


def unreadable_form(lines: Sequence[str]) -> str | None:
    """Why no parser can read these lines of a dump, if a printing flag is the cause."""
    closing = next((line for line in lines if line.startswith("}")), "")
    for line in (*lines[:3], closing):
        line = line[: code_end(line)] if len(line) < _LONGEST_CHECKED else ""
        if _PRETTY_LOCATION.match(line):
            return (
                "was printed with --mlir-pretty-debuginfo, which MLIR cannot read back; leave that flag out"
            )
        if line.endswith("{...}") or "{...} loc(" in line:
            return "was printed with --mlir-print-skip-regions, so it has no ops; leave that flag out"
    return None
