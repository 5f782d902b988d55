"""Reads what a format leaves to C++ that we do not have, by the way such syntax is usually written.

It shares out the values, types and symbols that it meets among the directive's arguments. Where the values
could be shared out in more than one way it fails, and where the types could, it states none.
"""

from collections.abc import Collection, Sequence
from itertools import groupby
from typing import NamedTuple

from mlir_lens.ir.attributes import ArrayAttr, Attribute, StringAttr, SymbolRefAttr
from mlir_lens.ir.definitions import Declared
from mlir_lens.ir.parsed import Named
from mlir_lens.ir.type_predicates import holds
from mlir_lens.ir.types import Type
from mlir_lens.syntax import lexical
from mlir_lens.syntax.formats.reading import ALL_OPERANDS, ALL_RESULTS, Reading, segments
from mlir_lens.syntax.lexical import next_token, pattern, starts_statement
from mlir_lens.syntax.parser import OpParser, Use
from mlir_lens.syntax.term_lexer import ELEMENTS_KEYWORDS
from mlir_lens.syntax.tolerant import MENTIONED_SYMBOLS

# What may stand in `follow` beside literals, `%`, `@` and `^`.
A_TYPE, A_DICTIONARY, A_REGION = "a type", "a dictionary", "a region"

_KEY = rf"(?:{lexical.WORD}|{lexical.STRING})\s*"
_ENTRY, _LAST_ENTRY = pattern(rf"{_KEY}[=,]"), pattern(rf"(?:{_KEY})?\}}")
_BRACE_AFTER = pattern(rf"(?:{_KEY})?\}}\s*\{{")
_ASSIGNMENT = pattern(rf"{lexical.RESULTS.pattern}(?![%\d-])")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_VISIBILITIES = ("public", "private", "nested")


class Unread(NamedTuple):
    """A directive's arguments, apart from those that the format has read before, and what may follow it.

    With `is_whole` it stands for all of an op's syntax, whose order is less sure to be that of the arguments.
    """

    name: str
    operands: Sequence[Declared]
    typed: Sequence[Declared]
    attributes: Sequence[str]
    regions: Sequence[Declared]
    successors: Sequence[Declared]
    follow: Collection[str]
    is_whole: bool

    def __call__(self, reading: Reading) -> None:
        scan = _Scan(self, reading)
        scan.read()
        scan.give_values()
        scan.give_types()
        scan.give_symbols()


class _Value(NamedTuple):
    """Values with only commas between them have the same `run`."""

    use: Use
    run: int
    bracket: str
    # The keyword before the bracket.
    clause: str
    is_after_arrow: bool


class _Scan:
    def __init__(self, unread: Unread, reading: Reading) -> None:
        self._unread, self._reading, self._parser = unread, reading, reading.parser
        self._open: list[tuple[str, str]] = []
        self._previous = ""
        self._run = 0
        self._values: list[_Value] = []
        self._arguments: list[Named] = []
        # One list, and another after each arrow.
        self._types: list[list[Type]] = [[]]
        self._symbols: list[Attribute] = []
        self._regions = 0
        results = {ALL_RESULTS, *(part.name for part in reading.definition.results)}
        self._inputs = [part for part in unread.typed if part.name not in results]
        self._outputs = [part for part in unread.typed if part.name in results]

    def read(self) -> None:
        while self._open or not self._is_over():
            token = self._step()
            self._run += token not in ("%", ",")
            self._previous = token
        if self._arguments:
            self._parser.fail("a region should follow")

    def _is_over(self) -> bool:
        parser, unread, follow = self._parser, self._unread, self._unread.follow
        if not parser.text or parser.text[parser.column] in ")]}" or parser.peek("loc"):
            return True
        is_unfinished = self._previous in (",", ":", "->", "=")
        may_end = parser.row > parser.end_row and not is_unfinished
        if may_end and is_at_next_statement(parser):
            return True
        if parser.peek("{"):
            return (kind := self._brace()) in follow and not (kind == A_REGION and self._wants_region())
        if parser.at_use():
            return "%" in follow and not unread.operands
        if parser.at_type() and A_TYPE in follow:
            return not unread.typed or bool(self._types[-1] and not is_unfinished)
        return any(map(parser.peek, follow))

    def _wants_region(self) -> bool:
        regions = self._unread.regions
        return self._regions < len(regions) or any(part.arity == "variadic" for part in regions)

    def _brace(self) -> str:
        """What the brace that comes next opens."""
        parser = self._parser
        row, column = next_token(parser.lines, parser.row, parser.column + 1, parser.limit)
        line = parser.lines[row] if row < parser.limit else ""
        if line.startswith("%", column) and not lexical.RESULTS.match(line, column):
            # A body stays one while its first statement is half typed.
            may_be_body = row > parser.row and (self._wants_region() or A_REGION in self._unread.follow)
            return A_REGION if may_be_body else "{"
        if _ENTRY.match(line, column) or self._previous in ("attributes", "="):
            return A_DICTIONARY
        if row == parser.row and _LAST_ENTRY.match(line, column):
            may_be_region = self._wants_region() or A_REGION in self._unread.follow
            is_empty_region = may_be_region and line[column] == "}" and not _BRACE_AFTER.match(line, column)
            return A_REGION if is_empty_region else A_DICTIONARY
        return A_REGION

    def _step(self) -> str:
        parser = self._parser
        if parser.at_use():
            self._value()
            return "%"
        if parser.peek("{") and (kind := self._brace()) != "{":
            self._region() if kind == A_REGION else parser.attr_dict()
        elif bracket := next(filter(parser.accept, _CLOSERS), None):
            self._open.append((bracket, self._previous))
            return bracket
        elif self._open and parser.accept(_CLOSERS[self._open[-1][0]]):
            self._open.pop()
        elif parser.peek("^") and self._unread.successors:
            parser.successor()
        elif parser.peek("@"):
            self._symbols.append(parser.attribute(typed=False))
        elif parser.at_type():
            self._types[-1].append(parser.type())
        elif parser.at_attribute():
            literal = parser.attribute(typed=parser.peek_keyword() in ELEMENTS_KEYWORDS)
            self._types[-1] += [literal.type] if literal.type and literal.type.is_tensor else []
        elif parser.peek("<"):
            if "%" in parser.bracketed():
                parser.fail("values in angle brackets")
        else:
            return self._word_or_mark()
        return ""

    def _word_or_mark(self) -> str:
        parser = self._parser
        token = parser.keyword() if parser.peek_keyword() else parser.skip_token()
        if token[0] in ")]}^":
            parser.fail(f"'{token}' has no place here")
        if token == "->" and not self._open:
            self._types.append([])
        if token in _VISIBILITIES and "sym_visibility" in self._unread.attributes:
            self._reading.attributes["sym_visibility"] = StringAttr(token)
        return token

    def _value(self) -> None:
        parser, unread = self._parser, self._unread
        bracket, clause = self._open[-1] if self._open else ("", "")
        if not unread.operands:
            self._arguments.append(parser.typed_argument())
            return
        is_after_arrow = len(self._types) > 1
        self._values.append(_Value(parser.use(), self._run, bracket, clause, is_after_arrow))
        # It may define a name, or name the operand that a result is tied to.
        among_results = is_after_arrow or (self._outputs and not self._inputs and not unread.is_whole)
        if any(map(parser.peek, ("=", "as", "in"))) or (among_results and bracket in ("", "(")):
            parser.fail("this value may be no operand")

    def _region(self) -> None:
        parser = self._parser
        if not self._wants_region():
            parser.fail("the op has no such region")
        parser.region(self._arguments)
        blocks = parser.regions[-1].region.blocks
        names_own_arguments = blocks and blocks[0].label
        if self._values and not names_own_arguments:
            # Whether they are operands or the region's arguments depends on the region.
            parser.repeatable = False
            if any(value.bracket == "(" and value.clause not in ("ins", "outs") for value in self._values):
                parser.fail("these may be the region's arguments")
        self._arguments = []
        self._regions += 1

    def give_values(self) -> None:
        parts = self._unread.operands
        groups = self._groups() if parts else []
        if groups is None or not all(map(_fits, parts, map(len, groups))):
            self._parser.fail("the values fit the operands in no way, or in several")
        for part, group in zip(parts, groups, strict=True):
            self._reading.uses[part.name] = [value.use for value in group]

    def _groups(self) -> list[list[_Value]] | None:
        parts, values = self._unread.operands, self._values
        flexible = [part for part in parts if part.arity != "one"]
        if len(parts) == 1:
            return [values]
        if len(parts) == 2 and values and all(value.clause in ("ins", "outs") for value in values):
            return [[value for value in values if value.clause == clause] for clause in ("ins", "outs")]
        if len(flexible) == len(parts) == 2 and len(self._types) == 2 and not self._unread.is_whole:
            return [[value for value in values if value.is_after_arrow == side] for side in (False, True)]
        spare = len(values) - len(parts) + len(flexible)
        at = segments(parts, len(values), {}) if len(flexible) < 2 or not spare else None
        groups = [values[at[part.name]] for part in parts] if at else None
        # A C++ parser may take the operands in any order, unless they stand in one list.
        single = [group[0] for part, group in zip(parts, groups or (), strict=False) if part.arity == "one"]
        runs = [*groupby(single, lambda value: value.run)]
        return None if self._unread.is_whole and len(runs) > 1 else groups

    def give_types(self) -> None:
        inputs, outputs, lists = self._inputs, self._outputs, self._types
        given: dict[str, list[Type]] = {}
        if len(lists) == 2:
            given = self._shared(inputs, lists[0]) | self._shared(outputs, lists[1])
        elif len(lists) == 1 and (types := lists[0]):
            given = self._shared(self._unread.typed, types) or self._one_for_all(types)
            # The types that ODS fixes are seldom written.
            given = given or self._shared([part for part in self._unread.typed if not part.type], types)
        parts = {part.name: part for part in self._unread.typed}
        if all(holds(parts[name].accepts, it) is not False for name in given for it in given[name]):
            self._reading.types |= {name: [*types] for name, types in given.items()}

    def _count(self, part: Declared) -> int | None:
        uses, results = self._reading.uses, self._reading.definition.results
        if part.name == ALL_OPERANDS:
            return sum(map(len, uses.values()))
        if part.arity == "one":
            return 1
        if part not in self._outputs:
            return len(uses[part.name]) if part.name in uses else None
        named = self._parser.named_results
        at = segments(results, named, {}) if part.name != ALL_RESULTS else {part.name: slice(named)}
        return len(range(named)[at[part.name]]) if at else None

    def _shared(self, parts: Sequence[Declared], types: Sequence[Type]) -> dict[str, list[Type]]:
        """Nothing, unless there is exactly one type for each value."""
        counts = [*map(self._count, parts)]
        if None in counts or sum(filter(None, counts)) != len(types):
            return {}
        remaining = iter(types)
        pairs = zip(parts, counts, strict=True)
        return {part.name: [next(remaining) for _ in range(count or 0)] for part, count in pairs}

    def _one_for_all(self, types: Sequence[Type]) -> dict[str, list[Type]]:
        parts = self._unread.typed
        names = {part.name for part in parts}
        same = "Same" in self._unread.name or any(
            names <= {*it} for it in self._reading.definition.same_types
        )
        count = sum(self._count(part) or 0 for part in parts)
        return self._shared(parts, [types[0]] * count) if same and len(types) == 1 else {}

    def give_symbols(self) -> None:
        attributes, symbols = self._reading.attributes, self._symbols
        kinds = {declared.name: declared.kind for declared in self._reading.definition.attributes}
        if symbols and "sym_name" in self._unread.attributes and isinstance(symbols[0], SymbolRefAttr):
            attributes["sym_name"] = StringAttr(symbols[0].path[0])
            symbols = symbols[1:]
        references = [name for name in self._unread.attributes if kinds.get(name) == "symbol"]
        if len(references) == len(symbols):
            attributes.update(zip(references, symbols, strict=True))
        elif symbols:
            earlier = attributes.get(MENTIONED_SYMBOLS)
            attributes[MENTIONED_SYMBOLS] = ArrayAttr([*filter(None, [earlier]), *symbols])


def is_at_next_statement(parser: OpParser) -> bool:
    lines, row, column = parser.lines, parser.row, parser.column
    return starts_statement(lines, row, column, parser.limit) or bool(_ASSIGNMENT.match(lines[row], column))


def _fits(part: Declared, count: int) -> bool:
    return part.arity == "variadic" or count in (1, part.arity == "one")
