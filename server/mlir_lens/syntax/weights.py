"""Steps over a model's weights, which can make one line megabytes long."""

from mlir_lens.syntax.lexical import pattern

LONG_LINE = 4000
_LONG_LITERAL = 200
_LITERAL_START = pattern(r'"|//|\b(?:dense|sparse|array)<')


def stretches(
    line: str, start: int = 0, end: int | None = None, long_line: int = LONG_LINE
) -> list[tuple[int, int]]:
    """The runs of columns that are left when long literals are cut out of a long line, or part of one."""
    end = len(line) if end is None else min(end, len(line))
    if end - start <= long_line:
        return [(start, end)]
    kept, column = [], start
    while (found := _LITERAL_START.search(line, column, end)) and found[0] != "//":
        if found[0] == '"':
            first, column = found.start(), _string_end(line, found.end())
        else:
            first = found.end()
            column = _find(line, '"', first, _find(line, ">", first, end))
        if column - first > _LONG_LITERAL:
            kept.append((start, first))
            start = column
    return [*kept, (start, end)]


def _find(line: str, character: str, start: int, end: int) -> int:
    """The character's first column, or else `end`."""
    column = line.find(character, start, end)
    return end if column < 0 else column


def _string_end(line: str, column: int) -> int:
    while (column := _find(line, '"', column, len(line))) < len(line):
        escapes = column
        while line[escapes - 1] == "\\":
            escapes -= 1
        if (column - escapes) % 2 == 0:
            return column + 1
        column += 1
    return column
