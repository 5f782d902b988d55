"""Rewrites one function's CHECK lines from what the test's tools print."""

import re
import threading
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from mlir_lens.analysis.bufferization import units_of
from mlir_lens.ide.lit.checks import Checks, checks_of
from mlir_lens.ide.lit.patterns import Patterns, PatternWriter, variable_stem
from mlir_lens.ide.lit.sections import defines_alias, section_of, within
from mlir_lens.ide.lit.shell import Shell, Step, Test
from mlir_lens.ir.nodes import Operation, Value, walk
from mlir_lens.programs import ProgramError
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.syntax.filecheck import Checker, Directive, is_filecheck
from mlir_lens.syntax.lit_script import Command
from mlir_lens.syntax.tokens import code_end, is_comment
from mlir_lens.text.buffer import indentation, line_length
from mlir_lens.text.display import printable, shortened
from mlir_lens.text.edits import TextEdit
from mlir_lens.text.positions import Position, Span, span_on_line
from mlir_lens.workspace.document import Document

_WITH_LOCATIONS = ("--mlir-print-debuginfo", "--mlir-print-local-scope")
_PLACE = re.compile(r'([^"/\\]*)":(\d{1,9}):(\d{1,9})')


class Printed(NamedTuple):
    """What a run of FileCheck would read, and the same with each op's place in the source."""

    text: str
    located: str
    failure: str


def outputs_of(test: Test, cancelled: threading.Event) -> dict[Command, Printed]:
    plain, located = (Shell(test, cancelled, False, flags).steps() for flags in ((), _WITH_LOCATIONS))
    with_places = {step.command: step.given for step in located}
    return {
        step.command: Printed(
            step.given, with_places.get(step.command, ""), _failure_before(plain[:index], step)
        )
        for index, step in enumerate(plain)
        if is_filecheck(step.command)
    }


def _failure_before(earlier: Sequence[Step], check: Step) -> str:
    for step in earlier:
        if step.has_failed and (step.command.line == check.command.line or not check.given):
            said = next((line for line in step.errors.splitlines() if "error" in line), "")
            return printable(shortened(f"{step.ending}: {said}" if said else step.ending))
    return ""


def updated_checks(
    document: Document, function: Operation, outputs: dict[Command, Printed]
) -> list[TextEdit]:
    """Raises ProgramError with the reason if the lines cannot be written."""
    checks = checks_of(document)
    checkers = [checker for checker in checks.checkers if checker.command in outputs]
    if not checkers:
        raise ProgramError("No RUN line gives this file to FileCheck.")
    sections = {checker: section_of(document, function, checks.seen_by(checker)) for checker in checkers}
    chosen = [checker for checker in checkers if sections[checker]] or checkers[:1]
    old = {directive for checker in chosen for directive in sections[checker]}
    old |= _spent_aliases(checks, function, old, chosen)
    prefixes = {
        name for checker in checks.checkers for name in (*checker.prefixes, *checker.comment_prefixes)
    }
    first_line = min((directive.line for directive in old), default=function.line)
    reserved = _relied_on(checks, old, first_line)
    earlier = [
        it for it in within(chunk_of(function), checks.directives) if it not in old and it.line < first_line
    ]
    written = {
        checker: _patterns(document, function, outputs[checker.command], reserved, prefixes, not earlier)
        for checker in checkers
        if any(not {*checker.prefixes}.isdisjoint(other.prefixes) for other in chosen)
    }
    # A new label could match an earlier function of this name, and ends the scope of variables.
    is_label = any(it.kind == "LABEL" for it in old) or not (old or reserved)
    by_prefix = dict(_by_prefix(chosen, written, function))
    left = {directive.prefix for directive in checks.directives if directive not in old}
    unused = {directive.prefix for directive in old} - left - by_prefix.keys()
    new = [*_lines(by_prefix, _common_prefix(unused, chosen, by_prefix), is_label)]
    return _edits(document, function, sorted(old, key=lambda directive: directive.line), new)


def _spent_aliases(
    checks: Checks, function: Operation, old: set[Directive], chosen: list[Checker]
) -> set[Directive]:
    """The lines that bind an alias for no other line than the old ones."""
    replaced = {directive.line for directive in old}
    uses = [(use.span.start.line, it.span.start.line) for use, it in checks.bindings() if it]
    own = {defined for used, defined in uses if used in replaced}
    shared = {defined for used, defined in uses if used not in replaced}
    prefixes = {prefix for checker in chosen for prefix in checker.prefixes}
    candidates = [it for it in within(chunk_of(function), checks.directives) if it.prefix in prefixes]
    continued = {it.line for it, following in pairwise(candidates) if following.kind in ("SAME", "NEXT")}
    shared |= continued
    first = min(replaced, default=0)
    is_first = all(defines_alias(it) for it in candidates if it.line < first)
    return {
        it
        for it in candidates
        if defines_alias(it) and it.line not in shared and (it.line in own or (is_first and it.line < first))
    }


def _relied_on(checks: Checks, old: set[Directive], first_line: int) -> set[str]:
    """The variables that are defined above the new lines and used below them."""
    replaced = {directive.line for directive in old}
    return {
        use.name
        for use, definition in checks.bindings()
        if definition and definition.span.start.line < first_line <= use.span.start.line
        if use.span.start.line not in replaced
    }


def _patterns(
    document: Document,
    function: Operation,
    printed: Printed,
    reserved: set[str],
    prefixes: set[str],
    binds_aliases: bool,
) -> Patterns:
    if printed.failure:
        raise ProgramError(f"The test's own command fails: {printed.failure}")
    output, located = (Document(text, document.settings, document.project) for text in printed[:2])
    after = _counterpart(function, output)
    if after is None or "." not in after.name:
        raise ProgramError(f"What FileCheck reads has no function @{function.symbol}.")
    if any(
        op.parsed.problem or (op.name and "." not in op.name) for it in output.chunks for op in it.statements
    ):
        raise ProgramError("FileCheck reads more than IR here, and only lines about IR can be written.")
    wanted = _names_by_position(after.arguments, function.arguments)
    if twin := _counterpart(function, located):
        wanted = _names_by_location(document, after, twin) | wanted
    return PatternWriter(output, wanted, reserved, prefixes).patterns(after, binds_aliases)


def _counterpart(function: Operation, output: Document) -> Operation | None:
    """Of several functions with one name, the one at the same place among them."""
    own, theirs = (
        [op for op in ops if op.symbol == function.symbol]
        for ops in (
            units_of(chunk_of(function).root),
            (op for it in output.chunks for op in walk(it.statements)),
        )
    )
    number = own.index(function) if function in own else 0
    return theirs[min(number, len(theirs) - 1)] if theirs else None


def _names_by_position(values: Sequence[Value], sources: Sequence[Value]) -> dict[Value, str]:
    pairs = zip(values, sources, strict=False) if len(values) == len(sources) else ()
    return {value: stem for value, source in pairs if (stem := variable_stem(source.name))}


def _names_by_location(document: Document, printed: Operation, located: Operation) -> dict[Value, str]:
    """Of the ops that one op became, the most like it, or else the last, has its names."""
    ops, twins = [*printed.walk()], [*located.walk()]
    heirs: dict[Operation, Operation] = {}
    for op, twin in zip(ops, twins, strict=True) if len(ops) == len(twins) else ():
        chunk = chunk_of(twin)
        line = chunk.lines[twin.span.end.line - chunk.first_line]
        place = _PLACE.search(line, max(line.rfind(" loc("), 0))
        if place and place[1] == (document.path.name if document.path else "test.mlir"):
            source = document.op_at(document.buffer.clamp(Position(int(place[2]) - 1, int(place[3]) - 1)))
            if source.name == op.name or (op.results and len(op.results) == len(source.results)):
                heirs[source] = max(op, heirs.get(source, op), key=partial(_likeness, source))
    names: dict[Value, str] = {}
    for source, op in heirs.items():
        names |= _names_by_position(op.results, source.results) | _names_by_position(
            op.arguments, source.arguments
        )
    return names


def _likeness(source: Operation, op: Operation) -> tuple[bool, ...]:
    is_namesake = op.name.rpartition(".")[2] == source.name.rpartition(".")[2]
    return op.name == source.name, is_namesake, any(result.uses for result in op.results)


def _by_prefix(
    chosen: list[Checker], written: dict[Checker, Patterns], function: Operation
) -> Iterator[tuple[str, Patterns]]:
    """Runs that share a prefix see the same lines, so it serves only where they print the same."""
    covered: set[Checker] = set()
    for checker in (checker for checker in chosen if checker not in covered):
        for prefix in checker.prefixes:
            sharing = {other for other in written if prefix in other.prefixes}
            if covered.isdisjoint(sharing) and all(written[other] == written[checker] for other in sharing):
                covered |= sharing
                yield prefix, written[checker]
                break
        else:
            raise ProgramError(
                f"Line {checker.command.line + 1} prints another @{function.symbol} than a RUN "
                "line with the same prefix. Give it a prefix of its own."
            )


def _common_prefix(unused: set[str], chosen: list[Checker], by_prefix: dict[str, Patterns]) -> str | None:
    """FileCheck fails on a prefix that has no line, so one that would lose its last keeps the label."""
    if not unused:
        return None
    prefix, headers = min(unused), {patterns.header for patterns in by_prefix.values()}
    if len(unused) > 1 or len(headers) > 1 or not all(prefix in checker.prefixes for checker in chosen):
        raise ProgramError(
            f"No line with the prefix {prefix} would be left. Take it out of the RUN lines first."
        )
    return prefix


def _lines(by_prefix: dict[str, Patterns], common: str | None, is_label: bool) -> Iterator[str]:
    for prefix, patterns in by_prefix.items():
        yield from (f"// {prefix}-DAG: {alias}" for alias in patterns.aliases)
    for number, (prefix, patterns) in enumerate(by_prefix.items()):
        if not (common and number):
            yield f"// {common or prefix}{'-LABEL' * is_label}: {patterns.header}"
        if patterns.signature:
            yield f"// {prefix}-SAME:      {patterns.signature}"
        yield from (f"// {prefix}-NEXT:  {pattern}" for pattern in patterns.body)


def _edits(document: Document, function: Operation, old: list[Directive], new: list[str]) -> list[TextEdit]:
    """The new lines stand where the old ones began, unless that is inside the function."""
    lines, end = document.buffer.lines, document.buffer.line_end
    outside = [it.line for it in old if not function.line <= it.line <= function.span.end.line]
    named = [it.line for it in old if not defines_alias(it)][:1]
    row = named[0] if named and named[0] in outside else function.line
    indent = indentation(lines[row]) if is_comment(lines[row]) else indentation(lines[function.line])
    edits = {line: _removal(lines, line) for line in (directive.line for directive in old)}
    block = "".join(f"{indent}{line}{end}" for line in new)
    start = Position(row, int(lines[row].startswith("\ufeff")))
    if row in edits and is_comment(lines[row]):
        return [TextEdit(Span(start, edits.pop(row).span.end), block), *edits.values()]
    return [TextEdit(Span(start, start), block), *edits.values()]


def _removal(lines: Sequence[str], row: int) -> TextEdit:
    line = lines[row]
    if is_comment(line) and row + 1 < len(lines):
        return TextEdit(Span(Position(row, 0), Position(row + 1, 0)), "")
    return TextEdit(span_on_line(row, code_end(line), line_length(line)), "")
