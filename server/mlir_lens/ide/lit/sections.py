"""Which CHECK lines are about which function. Tests put them above it, in it or below it."""

import re
from collections.abc import Sequence

from mlir_lens.analysis.bufferization import units_of
from mlir_lens.ide.lit.checks import checks_of
from mlir_lens.ir.attributes import show_name
from mlir_lens.ir.nodes import Operation
from mlir_lens.syntax.chunk import Chunk, chunk_of
from mlir_lens.syntax.filecheck import Directive, checkers_of, directives_in
from mlir_lens.syntax.tokens import is_comment
from mlir_lens.syntax.weights import LONG_LINE
from mlir_lens.workspace.document import Document

_NAMES_FUNCTION = re.compile(r"(?:^|func\b[^@]*?|\s(?=@))@?([\w$.]+)\s*(?:\(|$|\{\{)")
_MOST_CANDIDATES = 8
_DEFINES_ALIAS = re.compile(r"(?:[#!]\S*|\[\[\S*\]\]) *=")


def top_level_op(op: Operation) -> Operation:
    return [op, *op.ancestors()][-2]


def function_around(op: Operation) -> Operation | None:
    return next((it for it in (op, *op.ancestors()) if it.symbol and it.has("FunctionOpInterface")), None)


def within(chunk: Chunk, directives: Sequence[Directive]) -> list[Directive]:
    return [it for it in directives if 0 <= it.line - chunk.first_line < len(chunk.lines)]


def defines_alias(directive: Directive) -> bool:
    return _DEFINES_ALIAS.match(directive.text) is not None


def section_of(document: Document, function: Operation, directives: Sequence[Directive]) -> list[Directive]:
    """From the line that names the function to the one that names the next. `directives` are one run's."""
    chunk, lines = chunk_of(function), document.buffer.lines
    directives = within(chunk, directives)
    functions = {show_name(op.symbol): op for op in units_of(chunk.root) if op.symbol}
    named = [_function_named(directive, functions) for directive in directives]
    starts = [index for index, name in enumerate(named) if name == show_name(function.symbol or "")]
    if not starts:
        above = function.line
        while above > chunk.first_line and is_comment(lines[above - 1]):
            above -= 1
        return [it for it in directives if above <= it.line <= function.span.end.line]
    first = min(starts, key=lambda index: abs(directives[index].line - function.line))
    following = range(first + 1, len(directives))
    end = next((n for n in following if named[n] or directives[n].kind == "LABEL"), len(directives))
    # What stands just before the next function's first line, such as its aliases, is about that one.
    while first + 1 < end < len(directives) and _leads_up_to(lines, directives[end - 1], directives[end]):
        end -= 1
    return directives[first:end]


def _function_named(directive: Directive, functions: dict[str, Operation]) -> str | None:
    """A label may give only the start of the name."""
    is_header = directive.kind == "LABEL" or re.match(
        r"(?:\w+\.)?func\b(?!\.\w)|func\.func|@", directive.text
    )
    found = _NAMES_FUNCTION.search(directive.text) if is_header and directive.kind != "NOT" else None
    if found is None or found[1] in functions:
        return found and found[1]
    longer = [
        name for name in functions if name.startswith(found[1]) and functions[name].line > directive.line
    ]
    return longer[0] if longer else None


def _leads_up_to(lines: Sequence[str], directive: Directive, following: Directive) -> bool:
    has_code_between = any(
        it.strip() and not is_comment(it) for it in lines[directive.line + 1 : following.line]
    )
    is_adjacent = not has_code_between and all(map(str.strip, lines[directive.line : following.line]))
    return defines_alias(directive) or (is_adjacent and directive.text.startswith("module"))


def function_checked_on(document: Document, line: int) -> Operation | None:
    """The function that the CHECK line on this line is about."""
    if "//" not in document.buffer.lines[line][:LONG_LINE]:
        return None
    checks, chunk = checks_of(document), document.source.chunk_at(line)
    runs = (within(chunk, checks.seen_by(checker)) for checker in checks.checkers)
    directives = next((run for run in runs if any(it.line == line for it in run)), [])
    functions = [op for op in units_of(chunk.root) if op.symbol] if directives else []
    for function in sorted(functions, key=lambda op: abs(op.line - line))[:_MOST_CANDIDATES]:
        if any(it.line == line for it in section_of(document, function, directives)):
            return function_around(function)
    return None


def has_checks(document: Document, op: Operation) -> bool:
    """Whether an edit of the op may outdate CHECK lines."""
    if not document.source.script.run_lines:
        return False
    function = function_around(op)
    if function is None:
        prefixes = {prefix for checker in checkers_of(document.source.script) for prefix in checker.prefixes}
        return bool(directives_in(chunk_of(op).lines, prefixes))
    checks = checks_of(document)
    return any(section_of(document, function, checks.seen_by(checker)) for checker in checks.checkers)
