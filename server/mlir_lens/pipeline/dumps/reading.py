"""Finds the dumps in a log, or in the folder that `--mlir-print-ir-tree-dir` fills."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from mlir_lens.lazy import lazy
from mlir_lens.pausing import checkpoint
from mlir_lens.syntax.dump_headers import Header, read_header, unreadable_form
from mlir_lens.syntax.lexical import ALIAS_HEAD, STRING, SYMBOL, brace_balance, pattern, symbol_name, unquote
from mlir_lens.syntax.splitting import DEFAULT_MARKER
from mlir_lens.text.files import UnreadableError, read_lines

# CI services also store the escape character as a sign or as `^[`.
_COLOUR = re.compile(r"(?:\x1b|\u241b|\^\[)\[[\d;]*[A-Za-z]")
_HEADER_START = pattern(r"// (?:-----//|\*\*\*) IR Dump ")
_LONGEST_PREFIX = 300
_OP = pattern(rf'(?:(module)\b|(\w+\.[\w$.]+)(?=[\s(]|$)|"([\w$.]+)"\()(?:(?: +\w+)* +({SYMBOL}))?')
_GENERIC_SYMBOL = pattern(rf"\bsym_name = ({STRING})")
_COUNTERS = pattern(r"(?:\d{1,9}_)+")
MODULE = "builtin.module"


class Scope(NamedTuple):
    """The op that a dump shows."""

    op_name: str
    symbol: str | None


class Dump:
    """`line` is the header's, and `path` its file in a tree. Rows count from the line after the header."""

    def __init__(self, header: Header, title: str, log: Sequence[str], line: int, end: int) -> None:
        self.header = header
        self.title = title
        self.line = line
        self.path: Path | None = None
        self._log = log
        self._end = end
        self._prefix = _prefix_of(
            _plain(log[line]), [_plain(it) for it in log[line + 1 : min(line + 4, end)]]
        )

    @lazy
    def scope(self) -> Scope:
        for line in self._cleaned():
            if found := _OP.match(line):
                name = MODULE if found[1] else found[2] or found[3]
                if found[3] and (symbol := _GENERIC_SYMBOL.search(line)):
                    return Scope(name, unquote(symbol[1]))
                return Scope(name, found[4] and symbol_name(found[4]))
        return Scope(MODULE, None)

    @property
    def lines(self) -> list[str]:
        """The IR, without what the tool or the job printed after it."""
        return self._body[0]

    @property
    def problem(self) -> str | None:
        """Why the dump cannot be read, to follow "A dump"."""
        lines, is_closed = self._body
        if cause := unreadable_form(lines):
            return cause
        return "is empty" if not lines else None if is_closed else "is cut off before its end"

    @lazy
    def _body(self) -> tuple[list[str], bool]:
        lines: list[str] = []
        depth = end = 0
        first_op: re.Match[str] | None = None
        for line in self._cleaned():
            # The tool prints this between the outputs for a split file. It would split the dump too.
            line = "\n" if line.lstrip().startswith(DEFAULT_MARKER) else line
            if depth <= 0 and line.strip() and not line.lstrip().startswith("//"):
                op = _OP.match(line)
                is_trailer = line.startswith("{-#") or (len(lines) == end and ALIAS_HEAD.match(line))
                # With both streams in one log, the tool's own output follows the last dump.
                if first_op and not is_trailer and not (op and not op[1] and not first_op[1]):
                    break
                if not (op or is_trailer or ALIAS_HEAD.match(line)):
                    # Such as a warning from another thread. An empty line keeps the rows right.
                    line = "\n"
                first_op = first_op or op
            depth += brace_balance(line)
            lines.append(line)
            if not line.isspace():
                end = len(lines)
        return lines[:end], depth <= 0

    def _cleaned(self) -> Iterator[str]:
        for number in range(self.line + 1, self._end):
            line = _plain(self._log[number])
            if self._prefix and (found := self._prefix.match(line)):
                line = line[found.end() :]
            yield line if line.endswith("\n") and not line.endswith("\r\n") else line.rstrip("\r\n") + "\n"


def _plain(line: str) -> str:
    return _COLOUR.sub("", line) if "\x1b" in line or "\u241b" in line or "^[[" in line else line


def _prefix_of(header: str, following: Sequence[str]) -> re.Pattern[str] | None:
    """What a CI service puts before each line: that which precedes the header, with any numbers."""
    start = _HEADER_START.search(header)
    prefix = header[: start.start() if start else 0].lstrip("\ufeff")
    if not prefix or len(prefix) > _LONGEST_PREFIX:
        return None
    # The header's line may have more before it than the others do.
    for end in (len(prefix), *(found.end() for found in reversed([*re.finditer(r"\s+", prefix)]))):
        words, blanks = prefix[:end].rstrip(), prefix[len(prefix[:end].rstrip()) : end]
        parts = re.split(r" *\d+", words)
        candidate = re.compile(r" *\d+".join(map(re.escape, parts)) + rf"(?:{re.escape(blanks)}|[ \t]*$)")
        if any(candidate.match(line.rstrip("\r\n")) for line in following if line.strip()):
            return candidate
    return None


def dumps_in(log: Sequence[str]) -> list[Dump]:
    starts = []
    for number, line in enumerate(log):
        if "IR Dump " in line:
            checkpoint()
            text = _plain(line)
            if (found := _HEADER_START.search(text)) and (header := read_header(text[found.start() :])):
                starts.append((number, header, text[found.start() :].rstrip()))
    ends = (end for _, end in pairwise([*(number for number, _, _ in starts), len(log)]))
    return [
        Dump(header, title, log, line, end) for (line, header, title), end in zip(starts, ends, strict=True)
    ]


def tree_around(file: Path) -> Path | None:
    """The folder of the outermost module, if this is a file of a tree. It has a counter for each level."""
    counters = _COUNTERS.match(file.name)
    depth = counters[0].count("_") if counters else 0
    top = file.parents[depth - 1] if 0 < depth <= len(file.parents) else None
    return top if top and top.name.startswith("builtin_module_") else None


def dumps_in_tree(folder: Path) -> list[Dump]:
    """Each file's name starts with a counter for each level, which gives the order of the passes."""
    counted = ((found[0], it) for it in folder.rglob("*.mlir") if (found := _COUNTERS.match(it.name)))
    dumps = []
    for _, file in sorted(([*map(int, text.split("_")[:-1])], it) for text, it in counted):
        try:
            found_here = dumps_in(read_lines(file))
        except UnreadableError as error:
            raise UnreadableError(f"{file.relative_to(folder)}: {error}") from None
        for dump in found_here:
            dump.path = file
        dumps += found_here
    return dumps
