"""MLIR's tokens as patterns, and scans that need no grammar. No token spans lines."""

import re

STRING = r'"[^"\\\r\n]*+(?:\\.[^"\\\r\n]*+)*+"'
# Scans treat an unclosed string as ending with its line, so that it costs no other line.
ANY_STRING = STRING + "?"
SUFFIX = r"(?:\d+|[A-Za-z$._-][\w$.-]*+)"
WORD = r"[A-Za-z_][\w$.]*+"
VALUE = rf"%{SUFFIX}(?:#\d+)?"
SYMBOL = rf"@(?:{WORD}|{STRING})"
NUMBER = r"0x[0-9a-fA-F]+|\d+(?:\.\d*(?:[eE][-+]?\d+)?)?"
_RESULTS = rf"%{SUFFIX}(?:\s*:\s*\d+)?(?:\s*,\s*%{SUFFIX}(?:\s*:\s*\d+)?)*+\s*=\s*"
_OP_NAME = rf"(?:[A-Za-z_]\w*+\.[\w$.]++(?!\s*=|<[^{{])|{STRING}\s*\()"


def pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.ASCII)


VALUE_NAME = pattern(f"({VALUE})")
RESULTS = pattern(_RESULTS)
ALIAS_HEAD = pattern(rf"([#!]{SUFFIX})\s*=(?!=)")
_match_blank = pattern(r"[\s\ufeff\0]*+(?://.*+\s*+)?").match
# A line that starts like this cannot continue the op before it.
CERTAIN_START = pattern(rf"{_RESULTS}(?:{_OP_NAME}|call\b)|\{{-#")
# If an op could end before a line that starts like this, it does.
LIKELY_START = pattern(
    rf"[}}^]|(?:{_RESULTS})?(?:{_OP_NAME}|(?:return|call|module|yield)\b)|[#!]{SUFFIX}\s*=|\{{-#"
)
_match_indented_start = pattern(rf" *+(?={LIKELY_START.pattern})").match
# The line at which LLVM's `split-file` starts a file that is not MLIR.
OTHER_LANGUAGE = pattern(r"//--- \S+\.(?!mlir$)\w+")
BRACE = pattern(r"[{}]")
_ENDS_BRACKETS = pattern(rf"{CERTAIN_START.pattern}|{_OP_NAME}\s*%")
_MOST_OPEN_BEFORE_AN_OP = 32
_STRING_OR_COMMENT = pattern(rf"{ANY_STRING}|//.*+")
_BRACKET = pattern(rf"{ANY_STRING}|->|<=|//|[][(){{}}<>]")
_IN_DIALECT_BODY = pattern(rf"{ANY_STRING}|[#!]{SUFFIX}<|->|//|[<>]")
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_ESCAPE = re.compile(rb"\\([0-9a-fA-F]{2}|.)")


class ReadError(Exception):
    """Text that is not what the grammar wants there. Rows count from the start of the chunk."""

    def __init__(self, message: str, row: int = 0, start: int = 0, end: int = 0) -> None:
        super().__init__(message)
        self.message = message
        self.row = row
        self.start = start
        self.end = end


def skip_blank(line: str, column: int) -> int:
    """The column of the next token, or the line's length."""
    return _match_blank(line, column).end()  # type: ignore[union-attr]


def next_token(lines: list[str], row: int, column: int, limit: int) -> tuple[int, int]:
    """Where the next token starts, or `(limit, 0)`."""
    while row < limit:
        line = lines[row]
        column = _match_blank(line, column).end()  # type: ignore[union-attr]
        if column < len(line):
            return row, column
        row, column = row + 1, 0
    return limit, 0


def starts_statement(lines: list[str], row: int, column: int, limit: int) -> bool:
    """Whether the token found by `next_token` is likely to start a statement or end a region."""
    return row >= limit or LIKELY_START.match(lines[row], column) is not None


def next_statement(lines: list[str], row: int, limit: int) -> tuple[int, int] | None:
    """Where the first token from `row` on stands, if it is likely to start a statement or end a region."""
    if row < limit and (indent := _match_indented_start(lines[row])):
        return row, indent.end()
    row, column = next_token(lines, row, 0, limit)
    return (row, column) if starts_statement(lines, row, column, limit) else None


def slashes_masked(line: str) -> str:
    """The line with `/ ` for each `//` that starts no comment, as in `#dialect.url<https://host>`."""
    slashes = line.find("//")
    if slashes < 0 or line.find("<", 0, slashes) < 0 or line.find(">", slashes) < 0:
        return line
    depth = start = 0
    for found in _IN_DIALECT_BODY.finditer(line):
        mark = found[0]
        if mark[0] in "#!" or (depth and mark == "<"):
            start = start if depth else found.end()
            depth += 1
        elif mark == "//" and not depth:
            break
        elif mark == ">" and depth:
            depth -= 1
            if not depth and "//" in (body := line[start : found.start()]):
                line = line[:start] + body.replace("//", "/ ") + line[found.start() :]
    return line


def code_of(line: str) -> str:
    """The line with its strings blanked out and its comment cut off. Columns stay as they are."""
    if '"' not in line and "//" not in line:
        return line
    return _STRING_OR_COMMENT.sub(
        lambda found: '"' * len(found[0]) if found[0][0] == '"' else "", slashes_masked(line)
    )


def brace_balance(line: str) -> int:
    if "{" not in line and "}" not in line:
        return 0
    if '"' in line or "//" in line:
        line = _STRING_OR_COMMENT.sub("", slashes_masked(line))
    return line.count("{") - line.count("}")


def skip_brackets(lines: list[str], row: int, column: int, limit: int) -> tuple[int, int]:
    """The place after the bracket that closes the one at the given place."""
    opening = (row, column)
    expected: list[str] = []
    while row < limit:
        line = lines[row]
        for found in _BRACKET.finditer(line, column):
            start = found.start()
            character = line[start]
            if character == "/" and slashes_masked(line)[start + 1] == "/":
                break
            if expected and (found.end() - start > 1 or character == '"'):
                continue
            if character in _CLOSERS:
                expected.append(_CLOSERS[character])
            elif character == expected[-1]:
                expected.pop()
                if not expected:
                    return row, start + 1
            elif character != ">":
                limit = row
                break
        row, column = next_token(lines, row + 1, 0, limit)
        # Or each of a long run of unclosed statements would scan all those after it.
        ending = LIKELY_START if len(expected) > _MOST_OPEN_BEFORE_AN_OP else _ENDS_BRACKETS
        if row < limit and ending.match(lines[row], column) and lines[row][column] not in "}^":
            break
    row, column = opening
    raise ReadError(f"this '{lines[row][column]}' is never closed", row, column, column + 1)


def unquote(literal: str) -> str:
    def unescape(found: re.Match[bytes]) -> bytes:
        code = found[1]
        return bytes([int(code, 16)]) if len(code) == 2 else {b"n": b"\n", b"t": b"\t"}.get(code, code)

    body = literal[1:-1]
    if "\\" not in body:
        return body
    return _ESCAPE.sub(unescape, body.encode("utf-8", "replace")).decode("utf-8", "replace")


def symbol_name(token: str) -> str:
    """`f` for `@f` or `@"f"`."""
    return unquote(token[1:]) if token.startswith('@"') else token[1:]
