"""Marks the decisions on the ops, under the attribute names of `test-analysis-only` and `print-conflicts`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.one_shot.conflicts import Conflict, ReadOnly
from mlir_lens.analysis.refusals import refusal_of
from mlir_lens.interfaces.bufferization_records import Summary
from mlir_lens.interfaces.functions import argument_attributes, returns_of, signature_of
from mlir_lens.interfaces.required import tensor_type, value_of
from mlir_lens.ir.attributes import DictionaryAttr, StringAttr, quoted
from mlir_lens.ir.nodes import Operation, Value, walk
from mlir_lens.refactor.bufferize.changes import Change
from mlir_lens.syntax.entries import with_entries
from mlir_lens.syntax.layout import dictionary_place, tokens
from mlir_lens.text.edits import TextEdit, insert
from mlir_lens.workspace.document import Document

ACCESS = "bufferization.access"
_ACCESSES = {
    (True, True): "read-write",
    (True, False): "read",
    (False, True): "write",
    (False, False): "none",
}

# Values by key. A unit attribute has an empty one.
_Marks = defaultdict[Operation, dict[str, str]]


def annotate(document: Document, analysis: Bufferization, units: Sequence[Operation]) -> list[Change]:
    """An unknown op in custom syntax gets no marks, as nothing tells where its attributes go."""
    marks: _Marks = defaultdict(dict)
    edits: list[TextEdit] = []
    conflicts, unwritable = count(), count()
    for unit in units:
        analysis.settle(unit)
        ops = [*walk([unit])]
        for op in ops:
            if refusal := refusal_of(analysis, op):
                raise refusal
        if analysis.options.print_conflicts:
            bottom_up = analysis.options.analysis_heuristic != "top-down"
            for op in sorted(ops, key=analysis.decisions.places.end, reverse=bottom_up):
                _mark_causes(analysis, op, marks, conflicts, unwritable)
        is_function = unit.has("FunctionOpInterface") and analysis.facts.model(unit)
        if is_function and (callee := analysis.as_callee(unit)) and callee.summary:
            if unit.regions:
                _mark_equivalent_results(analysis, unit, marks)
            edits += _access_edits(document, unit, callee.summary)
        for op in ops:
            if any(use.is_tensor for use in op.operands):
                words = [analysis.decisions.in_place(use) if use.is_tensor else None for use in op.operands]
                listed = ", ".join(quoted(str(word).lower()) for word in words)
                marks[op]["__inplace_operands_attr__"] = f"[{listed}]"
    edits += [edit for op, entries in marks.items() for edit in _dictionary_edits(document, op, entries)]
    return [*map(Change, edits)]


def _mark_causes(
    analysis: Bufferization, op: Operation, marks: _Marks, conflicts: Iterator[int], unwritable: Iterator[int]
) -> None:
    def mark_value(value: Value, start: str) -> None:
        marks[value.op][f"{start}: {'bbArg' if value.is_argument else 'result'} {value.index}]"] = ""

    for operand in op.operands:
        cause = analysis.decisions.cause(operand) if operand.is_tensor else None
        if isinstance(cause, Conflict):
            name = f"C_{next(conflicts)}"
            mark_value(cause.definition, f"{name}[DEF")
            marks[cause.write.op][f"{name}[CONFL-WRITE: {cause.write.index}]"] = ""
            marks[cause.read.op][f"{name}[READ: {cause.read.index}]"] = ""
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
            marks[end]["__equivalent_func_args__"] = str(numbers)


def _access_edits(document: Document, function: Operation, summary: Summary) -> Iterator[TextEdit]:
    inputs = signature_of(function).inputs
    accesses = {
        number: _ACCESSES[number in summary.read, number in summary.written]
        for number, type_ in enumerate(inputs)
        if type_.is_tensor
    }
    found = tokens(function)
    if not function.shape.generic:
        types = [index for index, token in enumerate(found) if token.kind == "type"]
        for number, access in accesses.items():
            own, following = found[types[number] : types[number] + 2]
            entry = {ACCESS: quoted(access)}
            if following.kind == "attribute":
                yield TextEdit(following.span, with_entries(document.buffer.slice(following.span), entry))
            else:
                yield insert(own.span.end, " " + with_entries("{}", entry))
    elif accesses:
        listed = [{**argument_attributes(function, number)} for number in range(len(inputs))]
        for number, access in accesses.items():
            listed[number][ACCESS] = StringAttr(access)
        entry = {"arg_attrs": f"[{', '.join(DictionaryAttr(entries).text for entries in listed)}]"}
        span = next(token.span for token in found if token.kind == "attribute")
        yield TextEdit(span, with_entries(document.buffer.slice(span), entry))


def _dictionary_edits(document: Document, op: Operation, entries: Mapping[str, str]) -> Iterator[TextEdit]:
    if op.shape.understood and (place := dictionary_place(op)):
        span, introduction = place
        if span.start == span.end:
            yield TextEdit(span, f" {introduction}{with_entries('{}', entries)}")
        else:
            yield TextEdit(span, with_entries(document.buffer.slice(span), entries))
