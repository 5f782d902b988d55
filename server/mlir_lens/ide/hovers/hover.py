"""Hovers on values, operands and ops. The answer comes first, then the reasons."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.costs import Cost, costs_of, real_copies
from mlir_lens.analysis.refusals import refusal_of
from mlir_lens.analysis.verify.broken import rests_on_broken_text
from mlir_lens.analysis.verify.faults import locate
from mlir_lens.dialects.documentation import documentation_url
from mlir_lens.ide import markdown
from mlir_lens.ide.costs.amounts import show_cost
from mlir_lens.ide.costs.hints import without_copied_allocations
from mlir_lens.ide.costs.reasons import assumption_note, line_of, reason_for
from mlir_lens.ide.hovers.effects import (
    effects_on,
    inferred_summary,
    own_summary,
    sums_up_others,
)
from mlir_lens.ide.hovers.entities import entity_hover
from mlir_lens.ide.hovers.type_reasons import cast_note, layout_reason, space_reason
from mlir_lens.ide.lit.variables import describe_variable, variable_at
from mlir_lens.ide.markdown import MOST_ROWS, code, escape, prose
from mlir_lens.ide.targets import target_at
from mlir_lens.interfaces.buffers import is_memref
from mlir_lens.interfaces.effects import known_effects
from mlir_lens.interfaces.functions import signature_of
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import FunctionType
from mlir_lens.refactor.transform.sequences import sequence_around
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.syntax.layout import name_at, name_span
from mlir_lens.text.positions import Position, Span
from mlir_lens.workspace.document import Document

# What MLIR's own documentation calls these operands.
_ROLES = {
    "inputs": "input",
    "outputs": "init",
    "inits": "init",
    "initArgs": "init",
    "operands": "",
    "results": "",
}
_BROKEN = "Copies and allocations are not shown while this function, or one that it calls, has an error."


class Hover(NamedTuple):
    markdown: str
    span: Span


def hover(document: Document, position: Position, beside_diagnostics: bool = False) -> Hover | None:
    """With `beside_diagnostics`, it leaves out what the editor shows with it from the diagnostics there."""
    if variable := variable_at(document, position):
        return Hover(describe_variable(document, variable), variable.at_cursor.span)
    op = document.op_at(position)
    if found := name_at(op, position):
        item, span = found
        if sequence := sequence_around(op):
            from mlir_lens.ide.hovers.handles import handle_hover

            if text := _joined(handle_hover(document, sequence, item)):
                return Hover(text, span)
        writer = _Writer(document, op, span if beside_diagnostics else None)
        return Hover(_joined(writer.value(item) if isinstance(item, Value) else writer.operand(item)), span)
    if op.name and not op.is_root and (span := name_span(op)).touches(position):
        return Hover(_joined(_Writer(document, op, span if beside_diagnostics else None).op()), span)
    target = target_at(document, position)
    paragraphs = entity_hover(document, target) if target else []
    return Hover(_joined(paragraphs), target.span) if target and paragraphs else None


def _joined(paragraphs: Iterable[str | None]) -> str:
    return "\n\n".join(dict.fromkeys(filter(None, paragraphs)))


class _Writer:
    """The editor itself shows the diagnostics that stand at `marked`."""

    def __init__(self, document: Document, op: Operation, marked: Span | None) -> None:
        self._marked = marked
        self._document = document
        self._op = op
        self._analysis: Bufferization = document.analysis_of(op)
        self._costs = without_copied_allocations(costs_of(self._analysis, op))
        # Checking a whole function takes longer than all the rest, so it waits for a figure to doubt.
        self._is_broken = bool(self._costs) and rests_on_broken_text(op)
        self._costs = [] if self._is_broken else self._costs
        self._effects = known_effects(op)

    def value(self, value: Value) -> Iterator[str | None]:
        yield self._typed(value)
        sources = [link.operand for link in self._analysis.facts.sources(value)] if value.is_tensor else []
        own = [cost for cost in self._costs if cost.transfer.subject in (value, *sources)]
        yield from map(self._cost_sentence, own)
        if not own and not self._is_broken and len(sources) == 1 and self._analysis.facts.model(value.op):
            yield self._prose(f"It shares the buffer of {sources[0].name}, with no copy.")
        if value.is_tensor and (reason := self._analysis.facts.read_only_reason(value)):
            yield self._prose(f"{value.name} {reason}, so its buffer is never written in place.")
        if effects := effects_on(self._effects, value):
            yield f"Effect of {code(self._op.name)} on it: {effects}."
        yield from self._type_notes(value)

    def operand(self, operand: Operand) -> Iterator[str | None]:
        value = operand.value
        if value is None:
            yield f"{code(operand.name)} is not defined."
            return
        yield self._typed(value)
        defined = f"defined on {markdown.line_link(self._document.uri, line_of(value) - 1)}"
        if self._op.parsed.understood:
            role = f" ({escape(role)})" if (role := self._role(operand)) else ""
            facts = " · ".join(filter(None, [self._access(operand), self._placement(operand), defined]))
            yield f"Operand {operand.index}{role} of {code(self._op.name)}: {facts}"
        else:
            yield f"Used by {code(self._op.name or 'unreadable text')} · {defined}"
        placed = self._real_costs_of(operand)[:1] if self._op.parsed.understood else []
        yield from (self._cost_sentence(cost, cost not in placed) for cost in self._costs_of(operand))
        if value.is_tensor:
            yield self._prose(cast_note(self._analysis, operand))
        yield from self._type_notes(value)

    def op(self) -> Iterator[str | None]:
        op, analysis = self._op, self._analysis
        results = [self._typed(result) for result in op.results[:MOST_ROWS]]
        title = f"**{escape(op.name)}**" + ("" if op.symbol is None else f" {code('@' + op.symbol)}")
        yield title + (f" → {results[0]}" if len(results) == 1 else "")
        yield self._bufferized_signature()
        yield "\n".join(f"- {result}" for result in results) if results[1:] else None
        yield self._operand_table()
        yield _BROKEN if self._is_broken else None
        in_table = [
            cost for use in op.operands[:MOST_ROWS] if use.is_tensor for cost in self._real_costs_of(use)[:1]
        ]
        yield from (self._cost_sentence(cost, cost not in in_table) for cost in self._costs[:MOST_ROWS])
        tensors = [operand for operand in op.operands if operand.is_tensor][:MOST_ROWS]
        yield from (self._prose(cast_note(analysis, operand)) for operand in tensors)
        # A loop is refused for what its terminator yields.
        refusal = refusal_of(analysis, op.block.region.op) if op.has("Terminator") and tensors else None
        refusal = refusal if refusal and refusal.op is op else refusal_of(analysis, op)
        if refusal and not self._is_diagnosed("bufferization-failed", refusal.operand or refusal.op):
            yield self._prose(f"One-Shot Bufferize would stop here: {refusal.message}.")
        yield from (
            self._prose(assumption_note(analysis, use.value))
            for use in tensors
            if use.value and not self._costs
        )
        yield own_summary(op, self._effects)
        if sums_up_others(op):
            yield from inferred_summary(op, analysis, self._document.uri)
        if definition := op.parsed.definition:
            for paragraph in (definition.summary, *definition.description.split("\n\n")):
                yield escape(" ".join(paragraph.split()))
        yield self._footer(bool(tensors) or op.has("FunctionOpInterface"))

    def _bufferized_signature(self) -> str | None:
        op = self._op
        is_bufferized = op.has("FunctionOpInterface") and self._analysis.facts.model(op)
        callee = self._analysis.as_callee(op) if is_bufferized else None
        if callee is None or not any(callee.argument_types + callee.result_types):
            return None
        old = signature_of(op)
        inputs = [new or type_ for new, type_ in zip(callee.argument_types, old.inputs, strict=True)]
        results = [new or type_ for new, type_ in zip(callee.result_types, old.results, strict=True)]
        return f"Becomes {code(FunctionType(inputs, results).text)}"

    def _prose(self, sentence: str | None) -> str | None:
        return prose(sentence, self._document.uri) if sentence else None

    def _typed(self, value: Value) -> str:
        name = code(value.name) if value.name else f"result {value.index}"
        if value.type is None:
            return f"{name} : type not known"
        buffer = self._analysis.types.known(value) if value.is_tensor else None
        return f"{name} : {code(value.type.text)}" + (f" → {code(buffer.text)}" if buffer else "")

    def _type_notes(self, value: Value) -> Iterator[str | None]:
        yield _BROKEN if self._is_broken else None
        if value.is_tensor:
            for explain in (layout_reason, space_reason):
                yield self._prose(explain(self._analysis, value))
            if not any(cost.transfer.out_of_place for cost in self._costs):
                yield self._prose(assumption_note(self._analysis, value))

    def _costs_of(self, operand: Operand) -> list[Cost]:
        return [
            cost for cost in self._costs if operand in (cost.transfer.subject, cost.transfer.out_of_place)
        ]

    def _real_costs_of(self, operand: Operand) -> list[Cost]:
        return [cost for cost in self._costs_of(operand) if not cost.transfer.folds]

    def _is_diagnosed(self, rule: str, place: Operand | Value | Operation) -> bool:
        return (
            self._marked is not None
            and not self._document.is_disabled(rule)
            and locate(place) == self._marked
        )

    def _is_copy_diagnosed(self, cost: Cost) -> bool:
        place = cost.transfer.out_of_place or cost.transfer.subject
        return bool(real_copies([cost])) and self._is_diagnosed("buffer-copy", place)

    def _cost_sentence(self, cost: Cost, sized: bool = True) -> str | None:
        if self._is_copy_diagnosed(cost):
            return None
        transfer = cost.transfer
        text = reason_for(self._analysis, transfer).text
        return self._prose(f"{text} Cost: {show_cost(cost)}." if sized and not transfer.folds else text)

    def _role(self, operand: Operand) -> str:
        role = operand.role or ""
        return _ROLES.get(role, role)

    def _access(self, operand: Operand) -> str:
        if not operand.is_tensor:
            return effects_on(self._effects, operand)
        access = self._analysis.facts.access(operand)
        words = ["read"] * access.reads + ["write"] * access.writes
        return ", ".join(words) or ("view" if access.links else "shape only")

    def _placement(self, operand: Operand) -> str:
        if not operand.is_tensor or self._is_broken:
            return ""
        if not self._analysis.facts.model(self._op):
            return "not bufferized"
        for cost in self._real_costs_of(operand):
            outcome = "copied" if cost.transfer.kind == "copy" else "new buffer"
            size = "" if self._is_copy_diagnosed(cost) else f", {escape(show_cost(cost))}"
            return f"**{outcome}{size}**"
        return "in place" if self._analysis.decisions.in_place(operand) else "out of place"

    def _operand_table(self) -> str | None:
        op = self._op
        shown = [
            use
            for use in op.operands
            if use.is_tensor or effects_on(self._effects, use) or self._is_plain_memref(use)
        ]
        if not shown or not op.parsed.understood:
            return None
        width = 5 if any(use.is_tensor for use in shown) else 4
        rows = [self._operand_row(use)[:width] for use in shown]
        return markdown.table(["#", "operand", "role", "access", "buffer"][:width], rows)

    def _is_plain_memref(self, operand: Operand) -> bool:
        """What a loop or a call does to a memref stands in its summary instead."""
        return is_memref(operand) and not sums_up_others(self._op)

    def _operand_row(self, use: Operand) -> list[str]:
        access = self._access(use) or ("not known" if self._effects is None else "none")
        return [str(use.index), code(use.name), escape(self._role(use)), access, self._placement(use)]

    def _footer(self, with_options: bool) -> str | None:
        parts = []
        if url := documentation_url(self._op.name):
            parts.append(f"[MLIR documentation]({url})")
        if with_options:
            request = self._document.choice(chunk_of(self._op)).request
            parts.append(f"options from {escape(request.description)}: {code(request.text or 'none')}")
        return " · ".join(parts)
