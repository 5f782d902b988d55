"""Marks the decisions on the ops, under the attribute names of `test-analysis-only` and `print-conflicts`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.one_shot.conflicts import Conflict, ReadOnly
from mlir_lens.analysis.refusals import refusal_of
from mlir_lens.interfaces.bufferization_records import Summary
from mlir_lens.interfaces.functions import argument_attributes, returns_of, signature_attributes, signature_of
from mlir_lens.interfaces.required import tensor_type, value_of
from mlir_lens.ir.attributes import UNIT, ArrayAttr, Attribute, IntegerAttr, StringAttr
from mlir_lens.ir.nodes import Operation, Value, walk
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.rewriter import Rewriter

ACCESS = "bufferization.access"
_ACCESSES = {
    (True, True): "read-write",
    (True, False): "read",
    (False, True): "write",
    (False, False): "none",
}

_Marks = defaultdict[Operation, dict[str, Attribute]]


def annotate(rewriter: Rewriter, analysis: Bufferization, units: Sequence[Operation]) -> None:
    """An unknown op in custom syntax gets no marks, as nothing tells where its attributes go."""
    marks: _Marks = defaultdict(dict)
    signatures = {}
    conflicts, unwritable = count(), count()
    for unit in units:
        ops = [*walk([unit])]
        for op in ops:
            if refusal := refusal_of(analysis, op):
                raise refusal
        if analysis.options.print_conflicts:
            bottom_up = analysis.options.analysis_heuristic != "top-down"
            for op in sorted(ops, key=analysis.decisions.ordering.end, reverse=bottom_up):
                _mark_causes(analysis, op, marks, conflicts, unwritable)
        is_function = unit.has("FunctionOpInterface") and analysis.facts.model(unit)
        if is_function and (callee := analysis.as_callee(unit)) and callee.summary:
            if unit.regions:
                _mark_equivalent_results(analysis, unit, marks)
            signatures[unit] = _with_accesses(unit, callee.summary)
        for op in ops:
            if any(use.is_tensor for use in op.operands):
                words = [analysis.decisions.in_place(use) if use.is_tensor else None for use in op.operands]
                marks[op]["__inplace_operands_attr__"] = ArrayAttr(
                    [StringAttr(str(it).lower()) for it in words]
                )
    for function, attributes in signatures.items():
        if attributes:
            rewriter.update(function, attributes=attributes)
    for op, entries in marks.items():
        with suppress(Declined):
            rewriter.update(op, attributes=dict(sorted(entries.items())))


def _mark_causes(
    analysis: Bufferization, op: Operation, marks: _Marks, conflicts: Iterator[int], unwritable: Iterator[int]
) -> None:
    def mark_value(value: Value, start: str) -> None:
        marks[value.op][f"{start}: {'bbArg' if value.is_argument else 'result'} {value.index}]"] = UNIT

    for operand in op.operands:
        cause = analysis.decisions.cause(operand) if operand.is_tensor else None
        if isinstance(cause, Conflict):
            name = f"C_{next(conflicts)}"
            mark_value(cause.definition, f"{name}[DEF")
            marks[cause.write.op][f"{name}[CONFL-WRITE: {cause.write.index}]"] = UNIT
            marks[cause.read.op][f"{name}[READ: {cause.read.index}]"] = UNIT
        elif isinstance(cause, ReadOnly):
            mark_value(cause.value, f"W_{next(unwritable)}[NOT-WRITABLE")


def _mark_equivalent_results(analysis: Bufferization, function: Operation, marks: _Marks) -> None:
    arguments = {
        it: it.index for it in function.regions[0].arguments if it.is_tensor and tensor_type(it).ranked
    }
    for end in returns_of(function):
        numbers = [
            arguments.get(analysis.decisions.representative(value_of(use)), -1) if use.is_tensor else -1
            for use in end.operands
        ]
        if any(number >= 0 for number in numbers):
            marks[end]["__equivalent_func_args__"] = ArrayAttr([*map(IntegerAttr, numbers)])


def _with_accesses(function: Operation, summary: Summary) -> dict[str, Attribute | None]:
    signature, arguments = signature_of(function), []
    for number, type_ in enumerate(signature.inputs):
        access = StringAttr(_ACCESSES[number in summary.read, number in summary.written])
        arguments.append(
            {**argument_attributes(function, number), **({ACCESS: access} if type_.is_tensor else {})}
        )
    return signature_attributes(function, signature, arguments)
