"""The edits that drop results of a function and add arguments: to its header, its returns and its calls."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from mlir_lens.interfaces.functions import returns_of, signature_of
from mlir_lens.interfaces.required import value_of
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import FunctionType, Type
from mlir_lens.refactor.action import Declined
from mlir_lens.refactor.toolkit import editing
from mlir_lens.refactor.toolkit.legibility import isolated_around
from mlir_lens.refactor.toolkit.listings import (
    Listing,
    append_items,
    bare_listing,
    drop_items,
    listing_at,
    token_after,
)
from mlir_lens.refactor.toolkit.names import Names, stem_of
from mlir_lens.refactor.toolkit.results import drop_result_names, names_after_dropping
from mlir_lens.syntax.cursor import Token, TokenKind
from mlir_lens.syntax.layout import tokens
from mlir_lens.text.edits import TextEdit
from mlir_lens.text.positions import Position, Span
from mlir_lens.workspace.document import Document


class _Signature(NamedTuple):
    """`(inputs) -> results`, in a function's header or as the type of an op."""

    inputs: Listing
    results: Listing


def _spans(found: Sequence[Token], kind: TokenKind) -> list[Span]:
    return [token.span for token in found if token.kind == kind]


def _first_listing(document: Document, op: Operation) -> Listing:
    marks = _spans(tokens(op), "punctuation")
    return listing_at(document, next(span.start for span in marks if document.buffer.slice(span) == "("))


def _signature_text(document: Document, op: Operation) -> _Signature:
    lines, types = document.buffer.lines, _spans(tokens(op), "type")
    if op.regions:
        inputs = _first_listing(document, op)
    elif document.buffer.slice(types[-1]).startswith("("):
        inputs = listing_at(document, types[-1].start)
    else:
        raise Declined(f"The type of {op.name} on line {op.line + 1} is an alias.")
    arrow = token_after(document, inputs.span.end)
    start = token_after(document, Position(arrow.line, arrow.column + len("->")))
    if lines[start.line][start.column] == "(":
        return _Signature(inputs, listing_at(document, start))
    return _Signature(inputs, bare_listing([Span(start, next(s.end for s in types if s.end > start))]))


class SignatureChange:
    """Say what stands in for each value that goes away before asking how any value is spelled."""

    def __init__(
        self, document: Document, function: Operation, calls: Sequence[Operation], dropped: Collection[int]
    ) -> None:
        self.document = document
        self.function = function
        self.calls = calls
        self.dropped = dropped
        self.stand_ins: dict[Value, Value | str] = {}
        self._edits: list[TextEdit] = []
        self._names: dict[Operation, Names] = {}
        self._signatures = {op: _signature_text(document, op) for op in (function, *calls)}
        self._rewritten = {end.operands[number] for end in returns_of(function) for number in dropped}
        for call in calls:
            self.stand_ins.update(names_after_dropping(call, dropped))

    def names(self, op: Operation) -> Names:
        unit = isolated_around(op)
        if unit not in self._names:
            self._names[unit] = Names(unit)
        return self._names[unit]

    def take_name_of(self, result: Value) -> str:
        """The name for a new op that defines a dropped result of a call: its own, where it has one."""
        name = result.name
        if "#" in name or not name:
            stem = stem_of(result, "out")
            name = self.names(result.op).fresh(f"{stem}_{name.partition('#')[2]}" if name else stem)
        self.stand_ins[result] = name
        return name

    def spelling(self, value: Value) -> str:
        seen = set()
        while isinstance(stand_in := self.stand_ins.get(value, value.name), Value):
            if value in seen:
                raise Declined(f"{value.name} is defined by itself.")
            seen.add(value)
            value = stand_in
        return stand_in

    def _result_part(self, op: Operation, number: int, kind: TokenKind) -> Span | None:
        item = self._signatures[op].results.items[number]
        return next((span for span in _spans(tokens(op), kind) if item.start <= span.start < item.end), None)

    def type_text(self, op: Operation, number: int, type_: Type | None) -> str:
        """The type as the function or call `op` spells it, if it is that of its result `number`."""
        assert type_
        span = self._result_part(op, number, "type") or self._signatures[op].results.items[number]
        is_spelled = type_ == signature_of(self.function).results[number] and span.start.line == span.end.line
        return self.document.buffer.slice(span) if is_spelled else type_.text

    def result_attributes(self, number: int) -> str:
        """What stands between the braces after a result's type."""
        span = self._result_part(self.function, number, "attribute")
        return self.document.buffer.slice(span)[1:-1].strip(" \t") if span else ""

    def insert_before(self, op: Operation, statements: Sequence[str]) -> None:
        if statements:
            self._edits.append(editing.insert_before(self.document, op, statements))

    def replace_operand(self, operand: Operand, name: str) -> None:
        self._rewritten.add(operand)
        self._edits += editing.replace_operand(operand, name)

    def remove(self, op: Operation) -> None:
        self._rewritten.update(op.operands)
        self._edits.append(editing.remove(self.document, op))

    def remove_spent_casts(self, returned: Sequence[Operand]) -> None:
        """Remove the ops that made these operands of returns, where nothing else uses them."""
        for cast in dict.fromkeys(map(value_of, returned)):
            if self._rewritten.issuperset(cast.uses):
                self.remove(cast.op)

    def add_parameters(self, parameters: Sequence[str]) -> None:
        self._edits += append_items(self.document, self._signatures[self.function].inputs, parameters)

    def add_operands(self, call: Operation, names: Sequence[str], types: Sequence[str]) -> None:
        self._edits += append_items(self.document, _first_listing(self.document, call), names)
        self._edits += append_items(self.document, self._signatures[call].inputs, types)

    def edits(self) -> list[TextEdit]:
        edits = [*self._edits]
        if self.dropped:
            for op in self._signatures:
                edits += self._drop_result_types(op)
            for call in self.calls:
                edits += drop_result_names(self.document, call, self.dropped)
            for end in returns_of(self.function):
                edits += self._drop_returned(end)
        for value in self.stand_ins:
            if (name := self.spelling(value)) != value.name:
                edits += editing.replace_uses(value, name, self._rewritten)
        return edits

    def _drop_result_types(self, op: Operation) -> list[TextEdit]:
        document, (inputs, results) = self.document, self._signatures[op]
        types = signature_of(self.function).results
        kept = [number for number in range(len(types)) if number not in self.dropped]
        if not kept and op is self.function:
            return [editing.erase(document, Span(inputs.span.end, results.span.end))]
        if results.is_bare:
            return [TextEdit(results.span, f"() {editing.erase(document, results.span).text}".rstrip(" "))]
        needs_parentheses = (
            len(kept) != 1
            or isinstance(types[kept[0]], FunctionType)
            or self._result_part(op, kept[0], "attribute")
            or results.span.start.line != results.span.end.line
        )
        if needs_parentheses:
            return drop_items(document, results, self.dropped)
        return [TextEdit(results.span, document.buffer.slice(results.items[kept[0]]))]

    def _drop_returned(self, end: Operation) -> Iterator[TextEdit]:
        document, found = self.document, tokens(end)
        if end.shape.generic:
            listings = [_first_listing(document, end), _signature_text(document, end).inputs]
        else:
            listings = [bare_listing(_spans(found, "use")), bare_listing(_spans(found, "type"))]
            if len(self.dropped) == len(end.operands):
                before = max(token.span.end for token in found if token.span.end <= listings[0].span.start)
                yield editing.erase(document, Span(before, listings[1].span.end))
                return
        for listing in listings:
            yield from drop_items(document, listing, self.dropped)


def before_cast(use: Operand) -> Operand:
    """The operand of the `memref.cast` that made the value, which a caller can repeat. Else `use`."""
    cast = value_of(use).defining_op
    return cast.operands[0] if cast and cast.name == "memref.cast" else use
