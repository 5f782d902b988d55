"""FileCheck's directives and variables, and the prefixes that a test's RUN lines give it."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from mlir_lens.syntax.lexical import pattern
from mlir_lens.syntax.lit_script import Command, Script
from mlir_lens.text.buffer import line_length
from mlir_lens.text.positions import Span, span_on_line

SUFFIXES = ("NEXT", "SAME", "LABEL", "DAG", "NOT", "EMPTY")
SUFFIX = rf"(?:-(?:{'|'.join(SUFFIXES)}|COUNT-\d+))"

_LONGEST_LINE = 100_000
_NAME = r"\$?[A-Za-z_]\w*"
_STRING_VARIABLE = pattern(rf"({_NAME})(:|$)")
_NUMERIC_HEAD = pattern(rf"#\s*(?:%[^,]*,)?\s*(?:({_NAME})\s*:)?")
_OPERAND = pattern(rf"(?<![\w@$]){_NAME}\b(?!\s*\()")
_OPENER = pattern(r"\{\{|\[\[(?!\[)")
_IN_VARIABLE = pattern(r"\\.|[][]")


class Checker(NamedTuple):
    """One run of FileCheck against the test's own lines. `defined` are the variables of its `-D` flags."""

    command: Command
    prefixes: tuple[str, ...]
    comment_prefixes: tuple[str, ...]
    defined: frozenset[str]


class Variable(NamedTuple):
    name: str
    span: Span
    is_definition: bool


class Directive(NamedTuple):
    """`kind` is a suffix such as "NEXT", or empty. `span` is its name's, and `start` where `text` is."""

    prefix: str
    kind: str
    span: Span
    text: str
    start: int
    is_literal: bool

    @property
    def line(self) -> int:
        return self.span.start.line

    @property
    def variables(self) -> Iterator[Variable]:
        at = 0
        while not self.is_literal and (opener := _OPENER.search(self.text, at)):
            at = opener.end()
            end = self.text.find("}}", at) if opener[0] == "{{" else _variable_end(self.text, at)
            if end < 0:
                return
            if opener[0] == "[[":
                yield from self._variables_between(at, end)
            at = end + 2

    def _variables_between(self, start: int, end: int) -> Iterator[Variable]:
        def variable(found: re.Match[str], group: int, is_definition: bool) -> Variable:
            first, last = (self.start + column for column in found.span(group))
            return Variable(found[group], span_on_line(self.line, first, last), is_definition)

        if head := _NUMERIC_HEAD.match(self.text, start, end):
            yield from (variable(use, 0, False) for use in _OPERAND.finditer(self.text, head.end(), end))
            yield from [variable(head, 1, True)] if head[1] else ()
        elif found := _STRING_VARIABLE.match(self.text, start, end):
            yield variable(found, 1, bool(found[2]))


def _variable_end(text: str, start: int) -> int:
    """The pattern of a definition may have brackets of its own."""
    depth = 0
    for found in _IN_VARIABLE.finditer(text, start):
        if not depth and text.startswith("]]", found.start()):
            return found.start()
        depth += (found[0] == "[") - (found[0] == "]")
    return -1


def is_filecheck(command: Command) -> bool:
    return "filecheck" in command.tool.lower()


def checker_of(command: Command) -> Checker:
    def listed(*flags: str) -> tuple[str, ...]:
        return tuple(name for value in command.values_of(*flags) for name in value.split(",") if name)

    definitions = [*(flag.name[1:] for flag in command.flags if flag.name[0] == "D"), *command.values_of("D")]
    defined = frozenset(re.split("[#,]", name.partition("=")[0])[-1] for name in definitions)
    prefixes = listed("check-prefix", "check-prefixes") or ("CHECK",)
    return Checker(command, prefixes, listed("comment-prefixes") or ("COM", "RUN"), defined)


def checkers_of(script: Script) -> list[Checker]:
    return [checker_of(it) for it in script.commands if is_filecheck(it) and "%s" in it.words]


def directives_in(
    lines: Sequence[str], prefixes: Collection[str], comment_prefixes: Collection[str] = ("COM", "RUN")
) -> list[Directive]:
    """As for FileCheck, the first prefix on a line decides what the line is."""
    names = "|".join(map(re.escape, sorted({*prefixes, *comment_prefixes}, key=len, reverse=True)))
    search = pattern(rf"(?<![\w-])({names})({SUFFIX})?(\{{ *LITERAL *\}})?:[ \t]*").search
    directives = []
    for number, line in enumerate(lines if prefixes else ()):
        found = search(line) if len(line) < _LONGEST_LINE and "//" in line else None
        if found and found[1] in prefixes:
            span = span_on_line(number, found.start(), max(found.end(1), found.end(2)))
            text = line[found.end() : line_length(line)].rstrip()
            directives.append(
                Directive(found[1], (found[2] or "")[1:], span, text, found.end(), bool(found[3]))
            )
    return directives
