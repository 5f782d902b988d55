"""The `expected-error` comments of a test that runs with `-verify-diagnostics`.

Our wording is not MLIR's, so a comment is matched by its line and its severity alone.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence

from mlir_lens.analysis.one_shot.decisions import unit_of
from mlir_lens.ide.findings.diagnostic import Diagnostic
from mlir_lens.lazy import lazy
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.syntax.layout import op_at, own_spans
from mlir_lens.syntax.lexical import OTHER_LANGUAGE, pattern
from mlir_lens.syntax.weights import LONG_LINE

EXPECTATION = pattern(
    r"expected-(error|warning|remark|note)(?:-re)? *(?:@([+-]\d{1,9}|above|below|unknown))? *\{\{"
)
# MLIR reports these on the op around the terminator, as often as on the terminator.
_ABOUT_ENDINGS = ("yield-mismatch", "return-mismatch", "missing-terminator", "misplaced-terminator")
# MLIR finds these while it parses, before it verifies anything.
FOUND_BY_PARSER = (
    "syntax",
    "misspelt-op",
    "undefined-value",
    "redefined-value",
    "type-mismatch",
    "undefined-block",
    "redefined-block",
    "undefined-alias",
    "redefined-alias",
    "cyclic-alias",
)


def is_expectation(line: str) -> bool:
    return len(line) < LONG_LINE and EXPECTATION.search(line) is not None


def _expectations(lines: Sequence[str]) -> Iterator[tuple[str, int]]:
    """Each severity, and the row that it is expected on."""
    found = {
        row: match
        for row, line in enumerate(lines)
        if len(line) < LONG_LINE and "expected-" in line and (match := EXPECTATION.search(line))
    }
    for row, match in found.items():
        severity, where = match.groups()
        if where in ("above", "below"):
            while row in found:
                row += 1 if where == "below" else -1
        elif where and where != "unknown":
            row += int(where)
        yield severity, row


class Expectations:
    """Those of one chunk, read when first needed."""

    def __init__(self, chunk: Chunk) -> None:
        self._chunk = chunk

    @lazy
    def _lines(self) -> defaultdict[str, set[int]]:
        lines = defaultdict(set)
        for severity, row in _expectations(self._chunk.lines):
            lines[severity].add(self._chunk.first_line + row)
        return lines

    def expects(self, diagnostic: Diagnostic) -> bool:
        """What is a warning to us, such as a refusal to bufferize, may be an error to a pass."""
        expected = self._lines["error"]
        if diagnostic.severity != "error":
            expected = expected | self._lines["warning"]
        return bool(expected) and not expected.isdisjoint(self.lines_about(diagnostic))

    def honoured(self, diagnostic: Diagnostic) -> Diagnostic:
        if diagnostic.severity in ("error", "warning") and self.expects(diagnostic):
            return diagnostic._replace(severity="hint", message=f"expected by the test: {diagnostic.message}")
        return diagnostic

    def honoured_errors(self, diagnostics: Sequence[Diagnostic]) -> Iterator[Diagnostic]:
        """MLIR stops at the error that a test expects, so tests often leave what follows it unfinished."""
        errors = [found for found in diagnostics if found.severity == "error"]
        unparsed = [found.span for found in errors if found.code in FOUND_BY_PARSER and self.expects(found)]
        for diagnostic in map(self.honoured, diagnostics):
            if diagnostic.severity != "error" or not self._lines["error"]:
                is_reached = True
            elif diagnostic.code in FOUND_BY_PARSER:
                is_reached = not unparsed or diagnostic.span < min(unparsed)
            else:
                is_reached = not unparsed and not self._follows_expected_error(diagnostic)
            if is_reached:
                yield diagnostic
            else:
                message = f"{diagnostic.message} (the test expects an error before MLIR gets here)"
                yield diagnostic._replace(severity="information", message=message)

    def _follows_expected_error(self, diagnostic: Diagnostic) -> bool:
        """Symbols are checked after all else in the module, and the rest in order within each function."""
        if diagnostic.code in ("undefined-symbol", "call-mismatch", "dominance"):
            return False
        start = diagnostic.span.start
        first = unit_of(op_at(self._chunk, start)).line
        return any(first <= line < start.line for line in self._lines["error"])

    def lines_about(self, diagnostic: Diagnostic) -> Iterator[int]:
        yield diagnostic.span.start.line
        yield from (related.span.start.line for related in diagnostic.related)
        op = op_at(self._chunk, diagnostic.span.start)
        for about in (op, op.parent) if diagnostic.code in _ABOUT_ENDINGS else (op,):
            for start, end in own_spans(about) if about and not about.is_root else ():
                yield from range(start.line, end.line + 1)
        if diagnostic.code == "syntax" and not op.is_root:
            # MLIR may notice only at the next token.
            yield op.span.end.line + 1


def within_split_files(chunk: Chunk, diagnostics: Sequence[Diagnostic]) -> Iterator[Diagnostic]:
    """A test for `split-file` holds several files, each after a line `//--- name`, and not all are MLIR."""
    lines = enumerate(chunk.lines if diagnostics else (), chunk.first_line)
    names = {number: line.rstrip() for number, line in lines if line.startswith("//--- ") and "." in line}
    starts = [-1, *names]
    for found in diagnostics:
        places = (found.span, *(related.span for related in found.related))
        own, *others = (starts[bisect_right(starts, span.start.line) - 1] for span in places)
        is_repeat = found.code.startswith("redefined-") and others != [own]
        if not is_repeat and not OTHER_LANGUAGE.fullmatch(names.get(own, "")):
            yield found
