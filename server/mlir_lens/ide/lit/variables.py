"""Definition, references, hover and rename for FileCheck's variables, and symbols in CHECK lines."""

import re
from collections import defaultdict
from typing import NamedTuple

from mlir_lens.ide.lit.checks import checks_of
from mlir_lens.ide.lit.sections import top_level_op
from mlir_lens.ide.markdown import code, code_block, line_link
from mlir_lens.ir.attributes import show_name
from mlir_lens.ir.nodes import Operation, walk
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.syntax.filecheck import Variable
from mlir_lens.text.display import counted, printable, shortened
from mlir_lens.text.positions import Position, Span, span_on_line
from mlir_lens.workspace.document import Document


class CheckVariable(NamedTuple):
    """The one at the cursor, with all that must keep one name. Each prefix may have its own definition."""

    at_cursor: Variable
    occurrences: list[Variable]

    @property
    def definitions(self) -> list[Variable]:
        return [variable for variable in self.occurrences if variable.is_definition]


def variable_at(document: Document, position: Position) -> CheckVariable | None:
    line = document.buffer.lines[position.line]
    if line.find("[[", 0, position.column + 1) < 0 or line.find("//", 0, position.column) < 0:
        return None
    checks = checks_of(document)
    on_line = (
        it for directive in checks.directives if directive.line == position.line for it in directive.variables
    )
    start = next((variable for variable in on_line if variable.span.touches(position)), None)
    if start is None:
        return None
    tied = defaultdict(list)
    for use, definition in checks.bindings():
        if definition and use.name == start.name:
            tied[use].append(definition)
            tied[definition].append(use)
    reached, seen = [start], {start}
    for variable in reached:
        reached += [other for other in dict.fromkeys(tied[variable]) if other not in seen]
        seen.update(tied[variable])
    return CheckVariable(start, sorted(reached, key=lambda variable: variable.span))


def describe_variable(document: Document, found: CheckVariable) -> str:
    name, uses = found.at_cursor.name, len(found.occurrences) - len(found.definitions)
    if not found.definitions:
        return f"FileCheck variable {code(name)}, which no line above defines"
    parts = [f"FileCheck variable {code(name)}, used {counted(uses, 'time')}"]
    for line in (it.span.start.line for it in found.definitions if it != found.at_cursor):
        text = document.buffer.lines[line].strip()
        parts += [f"Defined on {line_link(document.uri, line)}:", code_block(printable(shortened(text)))]
    return "\n\n".join(parts)


def why_not_rename(document: Document, found: CheckVariable, name: str) -> str | None:
    if not re.fullmatch(r"\$?[A-Za-z_]\w*", name, re.ASCII):
        return f"'{printable(shortened(name, 60))}' is not a valid name for a FileCheck variable."
    if not found.definitions:
        return "Only a variable that a CHECK line defines can be renamed."
    if name.startswith("$") != found.at_cursor.name.startswith("$"):
        return "A $ makes a variable outlast CHECK-LABEL, so a rename must keep it or do without it."
    checks, own = checks_of(document), {*found.occurrences}
    for checker in checks.checkers:
        is_own = None
        for variable in (it for directive in checks.seen_by(checker) for it in directive.variables):
            if variable not in own and variable.name != name:
                continue
            if variable.is_definition:
                is_own = variable in own
            elif is_own is not None and is_own != (variable in own):
                return f"The {variable.name} on line {variable.span.start.line + 1} would change its meaning."
    return None


def symbol_in_checks(document: Document, symbol: Operation) -> list[Span]:
    """Where the CHECK lines of its chunk name a symbol."""
    chunk, checks = chunk_of(symbol), checks_of(document)
    first, end = chunk.first_line, chunk.first_line + len(chunk.lines)
    mention = re.compile(rf"@{re.escape(show_name(symbol.symbol or ''))}(?![\w$]|\.\w|\{{\{{\w|\[\[)")
    spans = [
        span_on_line(directive.line, directive.start + found.start(), directive.start + found.end())
        for directive in checks.directives
        if first <= directive.line < end
        for found in mention.finditer(directive.text)
    ]
    namesakes = [op for op in walk(chunk.statements) if op.symbol == symbol.symbol] if spans else []
    return [span for span in spans if _nearest(namesakes, span.start.line) is symbol]


def _nearest(namesakes: list[Operation], line: int) -> Operation:
    """Of several symbols with one name, a CHECK line means the one that it stands in or before."""

    def distance(op: Operation) -> tuple[int, int]:
        start, end = top_level_op(op).span
        return max(start.line - line, 2 * (line - end.line), 0), abs(op.line - line)

    return min(namesakes, key=distance)
