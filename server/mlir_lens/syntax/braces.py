"""Mends unbalanced braces by indentation before reading, so that one costs a few lines and not the file."""

from typing import NamedTuple

from mlir_lens.syntax.lexical import (
    BRACE,
    LIKELY_START,
    brace_balance,
    code_of,
    next_token,
    skip_blank,
)

# Mending one brace may take a pass over the text. The reader copes with any that are left.
_MOST_MENDED = 20
# A longer line among the resources is a blob, which is not worth searching at each keystroke.
_WEIGHTS = 10_000


class BraceFault(NamedTuple):
    row: int
    column: int
    message: str


class _Opening(NamedTuple):
    row: int
    column: int
    indent: int


def mend_braces(lines: list[str], balance: int) -> tuple[list[str], list[BraceFault]]:
    """The lines with `balance` closing braces added, or opening ones added and stray ones dropped."""
    balance = max(-_MOST_MENDED, min(balance, _MOST_MENDED))
    mended, faults = lines.copy(), []
    stack: list[_Opening] = []

    def close(opening: _Opening, limit: int) -> None:
        row = _last_row_within(mended, opening, limit)
        mended[row] = f"{_without_comment(mended[row]).rstrip()} }}\n"
        faults.append(BraceFault(opening.row, opening.column, "this '{' is never closed"))

    in_resources = False
    for row, line in enumerate(lines):
        if len(faults) == abs(balance):
            return mended, faults
        in_resources = in_resources or line.startswith("{-#")
        if (in_resources and len(line) > _WEIGHTS) or ("{" not in line and "}" not in line):
            continue
        indent = skip_blank(line, 0)
        for brace in BRACE.finditer(code_of(line)):
            column = brace.start()
            if brace[0] == "{":
                stack.append(_Opening(row, column, _statement_indent(lines, row)))
                continue
            leads = column == indent
            if len(faults) < -balance and (not stack or (leads and indent > stack[-1].indent)):
                if leads and (header := _row_lacking_brace(lines, row, indent)) is not None:
                    code = _without_comment(mended[header]).rstrip()
                    mended[header] = f"{code} {{\n"
                    faults.append(BraceFault(header, len(code) - 1, "a '{' is missing after this"))
                else:
                    mended[row] = f"{mended[row][:column]} {mended[row][column + 1 :]}"
                    faults.append(BraceFault(row, column, "this '}' closes nothing"))
                continue
            while (
                leads
                and len(faults) < balance
                and len(stack) > 1
                and stack[-2].indent >= indent < stack[-1].indent
            ):
                close(stack.pop(), row)
            del stack[-1:]
    while stack and len(faults) < balance:
        close(stack.pop(), len(lines))
    return mended, faults


def _without_comment(line: str) -> str:
    return line[: len(code_of(line))]


def _row_lacking_brace(lines: list[str], closing: int, indent: int) -> int | None:
    """The end of the op above, if what lies between that and the closing brace is indented as its body."""
    header_end, in_header = None, False
    for row in range(closing - 1, -1, -1):
        line = lines[row]
        column = skip_blank(line, 0)
        if column == len(line):
            continue
        if in_header:
            header_end, in_header = row, False
        if column > indent or (column == indent and line[column] == "^"):
            in_header = LIKELY_START.match(line, column) is not None
        elif column < indent or line[column] != ")":
            is_open = header_end is not None and code_of(lines[header_end]).rstrip().endswith("{")
            return header_end if column == indent and not is_open else None
    return None


def _statement_indent(lines: list[str], row: int) -> int:
    """The indentation of the statement that `row` belongs to."""
    for earlier in range(row, max(row - 200, -1), -1):
        column = skip_blank(lines[earlier], 0)
        if LIKELY_START.match(lines[earlier], column):
            return column
    return skip_blank(lines[row], 0)


def _last_row_within(lines: list[str], opening: _Opening, limit: int) -> int:
    """The last line before the indentation falls back to that of the opening brace's statement."""
    last = opening.row
    depth = brace_balance(_without_comment(lines[last])[opening.column + 1 :])
    row, column = next_token(lines, last + 1, 0, limit)
    # A top-level op whose body is not indented at all has no such line.
    flush = opening.indent == column == 0
    while row < limit and (flush or depth > 0 or column > opening.indent or lines[row][column] == "^"):
        last, depth = row, depth + brace_balance(lines[row])
        row, column = next_token(lines, row + 1, 0, limit)
    return last
