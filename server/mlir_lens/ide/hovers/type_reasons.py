"""Where a value's layout or memory space came from, and where casts will stand."""

from collections.abc import Iterator
from contextlib import suppress

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.ide.costs.reasons import line_of
from mlir_lens.interfaces.bufferization_records import Refusal
from mlir_lens.ir import layouts
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operand, Value


def _ancestry(analysis: Bufferization, value: Value) -> Iterator[Value]:
    """The value, and those that it takes its buffer from, latest first."""
    seen = set()
    current: Value | None = value
    while current and current not in seen:
        seen.add(current)
        yield current
        model = analysis.facts.checked_model(current.op)
        source = model.inherits_layout_from(current, analysis.facts) if model else None
        current = source.value if source else None


def _layout_origin(analysis: Bufferization, value: Value) -> str | None:
    if model := analysis.facts.checked_model(value.op):
        return model.layout_reason(value, analysis.types.view(value.op))
    is_parameter = value.op.has("FunctionOpInterface")
    source = "is an argument of a function that" if is_parameter else f"comes from {value.op.name}, which"
    remedy = "unknown-type-conversion=identity-layout-map would change that"
    return f"{value.name} {source} is not bufferized; {remedy}"


def layout_reason(analysis: Bufferization, value: Value) -> str | None:
    """The nearest cause of a layout other than the identity, and the first one if that is another."""
    causes = []
    with suppress(Refusal, InvalidIR):
        for ancestor in _ancestry(analysis, value):
            if analysis.types.of_value(ancestor).layout is None:
                break
            if clause := _layout_origin(analysis, ancestor):
                causes.append((clause, line_of(ancestor)))
    if not causes:
        return None
    sentences = [f"on line {line} {clause}." for clause, line in dict.fromkeys([causes[0], causes[-1]])]
    return " Before that, ".join([f"It has this layout because {sentences[0]}", *sentences[1:]])


def space_reason(analysis: Bufferization, value: Value) -> str | None:
    origin = None
    with suppress(Refusal, InvalidIR):
        space = analysis.types.of_value(value).space
        for ancestor in _ancestry(analysis, value) if space else ():
            if analysis.types.of_value(ancestor).space == space:
                origin = ancestor
    if origin is None:
        return None
    option = ", by use-encoding-for-memory-space" if analysis.options.use_encoding_for_memory_space else ""
    return f"Its memory space is that of {origin.name} on line {line_of(origin)}{option}."


def cast_note(analysis: Bufferization, operand: Operand) -> str | None:
    with suppress(Refusal, InvalidIR):
        required, have = analysis.types.required(operand), analysis.types.view(operand.op).of(operand)
        if required and required != have and layouts.casts_safely(have, required):
            return f"A memref.cast before this op turns {operand.name} from {have.text} into {required.text}."
    return None
