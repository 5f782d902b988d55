"""Every fact about a document's ops, as the records of `analyze --format json`."""

from collections.abc import Iterator, Sequence
from typing import Any

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.confinement import confined
from mlir_lens.analysis.memory.program import memory_of
from mlir_lens.ide.findings.diagnostic import Diagnostic
from mlir_lens.interfaces.effects import Effect, declares_effects, known_effects
from mlir_lens.ir.attributes import AffineMapAttr
from mlir_lens.ir.nodes import Operand, Operation, Value, walk
from mlir_lens.ir.types import MemRefType, Type
from mlir_lens.syntax.layout import name_span
from mlir_lens.workspace.document import Document

Record = dict[str, Any]
_SUMMED_UP = frozenset({"FunctionOpInterface", "CallOpInterface", "LoopLikeOpInterface"})


def op_records(document: Document) -> Iterator[Record]:
    for chunk in document.chunks:
        analysis = document.analysis(chunk)
        for op in walk(chunk.statements):
            if op.name:
                with confined(op):
                    yield _op(op, analysis)


def diagnostic_record(diagnostic: Diagnostic) -> Record:
    (line, column), _ = diagnostic.span
    place = {"line": line + 1, "column": column + 1}
    return place | {"severity": diagnostic.severity, "code": diagnostic.code, "message": diagnostic.message}


def _op(op: Operation, analysis: Bufferization) -> Record:
    line, column = name_span(op).start
    effects = known_effects(op)
    record: Record = {
        "line": line + 1,
        "column": column + 1,
        "name": op.name,
        "effects_known": effects is not None and declares_effects(op),
    }
    record |= _effects(effects or (), None)
    if not op.parsed.understood:
        # We see which names it mentions, but not which are operands, nor in what order.
        record["mentions"] = [operand.name for operand in op.operands]
    else:
        record["operands"] = [_operand(use, analysis) | _effects(effects or (), use) for use in op.operands]
    for key, values in (("results", op.results), ("arguments", op.arguments)):
        record[key] = [_value(value, analysis) | _effects(effects or (), value) for value in values]
    if op.parsed.understood and not _SUMMED_UP.isdisjoint(op.parsed.traits):
        record["inferred_effects"] = _inferred(op)
    return record


def _inferred(op: Operation) -> Record:
    inferred = memory_of(op).effects(op)
    buffers = {origin.name: sorted(kinds) for origin, kinds in inferred.buffers.items()}
    return {"buffers": buffers, "elsewhere": sorted(inferred.at_large)}


def _effects(effects: Sequence[Effect], target: Operand | Value | None) -> Record:
    own = [effect for effect in effects if effect.target is target]
    record: Record = {"effects": [*dict.fromkeys(effect.kind for effect in own)]}
    if any(effect.full_region for effect in own):
        record["full_region"] = True
    return record


def _named(item: Operand | Value, name: str) -> Record:
    return {"value": name or None} | ({"type": _as_mlir_prints(item.type)} if item.type else {})


def _as_mlir_prints(type_: Type) -> str:
    """It leaves out an identity layout even if that has symbols."""
    if isinstance(type_, MemRefType) and isinstance(type_.layout, AffineMapAttr) and type_.layout.is_identity:
        return MemRefType(type_.shape, type_.element, None, type_.space).text
    return type_.text


def _operand(operand: Operand, analysis: Bufferization) -> Record:
    value = operand.value
    record = _named(operand, value.name if value else operand.name)
    if value is None or not value.is_tensor:
        return record
    access, decisions = analysis.facts.access(operand), analysis.decisions
    record |= {"reads": access.reads, "writes": access.writes}
    if analysis.facts.model(operand.op):
        record["in_place"] = decisions.in_place(operand)
        if not record["in_place"]:
            record["copies"] = decisions.copies(operand)
    return record | _assumed(value, analysis)


def _value(value: Value, analysis: Bufferization) -> Record:
    record = _named(value, value.name)
    if value.is_tensor and (buffer_type := analysis.types.known(value)):
        record |= {"buffer_type": buffer_type.text} | _assumed(value, analysis)
    return record


def _assumed(value: Value, analysis: Bufferization) -> Record:
    return {"assumed": True} if analysis.assumptions(value) else {}
