"""Turns a function that a tool printed into FileCheck patterns."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from mlir_lens.ide.targets import ValueTarget, aliases_of, target_of
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.ir.scopes import base_name
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.syntax.lit_script import directive_in
from mlir_lens.syntax.tokens import Token, code_end, names_on
from mlir_lens.text.buffer import indentation
from mlir_lens.workspace.document import Document

_SPECIAL = re.compile(r"[\[{]*(?:\[\[|\{\{)[\[{]*")
# The test's path differs from run to run, and the new lines move all those below them.
_PLACE_IN_TEST = re.compile(r'"[^"]*\.(?:mlir|ttg?ir)":\d+:\d+')
_ANYTHING = "{{.*}}"


class Patterns(NamedTuple):
    """`aliases` come before `header`, which has no variable. `signature` is the rest of its line."""

    aliases: tuple[str, ...]
    header: str
    signature: str
    body: tuple[str, ...]


def _escaped(text: str) -> str:
    text = _SPECIAL.sub(lambda found: "{{" + re.sub(r"(.)", r"\\\1", found[0]) + "}}", text)
    return _PLACE_IN_TEST.sub(_ANYTHING, text)


def variable_stem(name: str) -> str:
    """Empty for a name that is only a number."""
    return re.sub(r"^[\d_]+", "", re.sub(r"\W", "_", base_name(name[1:]), flags=re.ASCII)).upper()


class PatternWriter:
    """`wanted` has the names of the user's values. `reserved` are variables that other lines rely on."""

    def __init__(
        self, output: Document, wanted: Mapping[Value, str], reserved: set[str], prefixes: set[str]
    ) -> None:
        self._output, self._wanted = output, wanted
        self._taken = {*reserved, *wanted.values()}
        self._reserved, self._prefixes = reserved, prefixes
        self._variables: dict[tuple[object, str], tuple[str, int]] = {}
        self._aliases: dict[str, str] = {}

    def patterns(self, function: Operation, binds_aliases: bool) -> Patterns:
        """Aliases are printed above all functions, where only the first function's lines can match them."""
        first, last = function.line, function.span.end.line
        aliases = self._alias_patterns(function) if binds_aliases else ()
        margin = len(indentation(self._output.buffer.lines[first]))
        opening, *body = ("".join(self._pieces(row))[margin:].rstrip() for row in range(first, last + 1))
        header = re.match(r"[^%{\[#!(]*\(?", opening)
        assert header
        return Patterns(
            aliases, header[0].strip(), opening[header.end() :].strip(), tuple(filter(None, body))
        )

    def _alias_patterns(self, function: Operation) -> tuple[str, ...]:
        lines, defined = self._output.buffer.lines, aliases_of(chunk_of(function))
        rows = range(function.line, function.span.end.line + 1)
        used = {token.text for row in rows for token in names_on(lines, row)}
        patterns = []
        for name, statement in sorted(defined.items(), key=lambda item: item[1].line):
            if name in used and not name.startswith("#loc"):
                _, _, meaning = "".join(self._pieces(statement.line)).strip().partition(" = ")
                self._aliases[name] = self._fresh(f"${variable_stem(name) or 'ALIAS'}")
                patterns.append(f"{name[0]}[[{self._aliases[name]}:.+]] = {meaning}")
        return tuple(patterns)

    def _pieces(self, row: int) -> Iterator[str]:
        line = self._output.buffer.lines[row]
        at, end = 0, code_end(line)
        for token in names_on(self._output.buffer.lines, row, 0, end):
            if replacement := self._replacement(token):
                yield _escaped(line[at : token.span.start.column]) + replacement
                at = token.span.end.column
        yield _escaped(line[at:end])

    def _replacement(self, token: Token) -> str | None:
        if token.text in self._aliases:
            return f"{token.text[0]}[[{self._aliases[token.text]}]]"
        target = target_of(self._output, token) if token.text[0] in "%#!" else None
        if token.text[0] != "%":
            return target and token.text[0] + _ANYTHING
        if not isinstance(target, ValueTarget):
            return f"%{_ANYTHING}"
        value, row, name = target.value, token.span.start.line, base_name(token.text)
        # One name may stand for an argument of each of an op's regions.
        key, member = (value.op, name), token.text.removeprefix(name)
        if target.use is None:
            self._variables[key] = self._name(value), row
            return f"%[[{self._variables[key][0]}:.*]]"
        variable, defined_on = self._variables.get(key, ("", row))
        # FileCheck can refer back to only nine variables of the same line.
        return f"%{_ANYTHING}" if defined_on == row else f"%[[{variable}]]{member}"

    def _name(self, value: Value) -> str:
        wanted = self._wanted.get(value)
        if wanted and wanted not in self._reserved and not self._is_keyword(wanted):
            self._reserved = self._reserved | {wanted}
            return wanted
        kind = "ARG" if value.is_argument else variable_stem("%" + value.op.name.rpartition(".")[2])
        return self._fresh(wanted or variable_stem(value.name) or kind or "VALUE")

    def _is_keyword(self, name: str) -> bool:
        """With the colon of its definition, it would be a directive to FileCheck or to lit."""
        return name.removeprefix("$") in self._prefixes or directive_in(f"// {name}:") is not None

    def _fresh(self, stem: str) -> str:
        stem += "_" * self._is_keyword(stem)
        number = 0
        while (name := f"{stem}_{number}" if number else stem) in self._taken:
            number += 1
        self._taken.add(name)
        return name
