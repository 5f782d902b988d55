"""Warnings about memory errors. A function is checked again only if it, or what it relies on, changed."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from mlir_lens.analysis.confinement import confined
from mlir_lens.analysis.memory.errors import FunctionCheck, MemoryFault, SureEffects
from mlir_lens.analysis.memory.program import visible_callee
from mlir_lens.analysis.one_shot.decisions import unit_of
from mlir_lens.ide.findings.diagnostic import Diagnostic, Related
from mlir_lens.interfaces.buffers import NamesGlobal, global_named_by, is_constant_global, is_memref
from mlir_lens.interfaces.functions import has_body
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.pausing import checkpoint
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.syntax.layout import name_span, operand_span, value_span
from mlir_lens.workspace.document import Document

_LONGEST_CALL_CHAIN = 100


class _References(NamedTuple):
    """The ops of a function whose meaning depends on text outside it."""

    calls: Sequence[Operation]
    globals: Sequence[Operation]


class _Checked(NamedTuple):
    faults: Sequence[MemoryFault]
    sure_effects: SureEffects
    callees: Mapping[Operation, SureEffects]
    # For each use of a global: its declaration, and whether that is constant.
    globals: Sequence[tuple[Operation | None, bool]]


_NOTHING = _Checked((), {}, {}, ())


def memory_diagnostics(document: Document, chunk: Chunk) -> Iterator[Diagnostic]:
    checker = _Checker(document, chunk)
    pending = chunk.statements[::-1]
    while pending:
        op = pending.pop()
        if not op.has("FunctionOpInterface"):
            pending += op.children[::-1]
        elif has_body(op):
            with confined(op):
                checked = checker.check(op)
                yield from map(_diagnostic, checked.faults)
            checkpoint()


def _diagnostic(fault: MemoryFault) -> Diagnostic:
    related = [
        Related(value_span(place) if isinstance(place, Value) else name_span(place), message)
        for place, message in fault.related
    ]
    return Diagnostic(operand_span(fault.use), "warning", fault.code, fault.message, related)


class _Checker:
    """One pass over a chunk. Callees come first; on a cycle, a call is taken to do nothing for sure."""

    def __init__(self, document: Document, chunk: Chunk) -> None:
        self._document = document
        self._chunk = chunk
        self._current: dict[Operation, _Checked] = {}
        aliases = (op.shape.alias for op in chunk.statements if not op.name)
        self._has_memref_alias = any(alias and "memref" in alias.text for alias in aliases)

    def check(self, function: Operation, depth: int = 0) -> _Checked:
        if function not in self._current:
            self._current[function] = _NOTHING
            memo = self._document.analysis_of(function).memo(unit_of(function))
            self._current[function] = self._refresh(function, memo, depth)
        return self._current[function]

    def _refresh(self, function: Operation, memo: dict[object, Any], depth: int) -> _Checked:
        if (_References, function) not in memo:
            memo[_References, function] = self._references(function)
        references: _References | None = memo[_References, function]
        if references is None:
            return _NOTHING
        callees = {}
        for call in references.calls if depth < _LONGEST_CALL_CHAIN else ():
            if callee := visible_callee(call):
                callees[call] = self.check(callee, depth + 1).sure_effects
        declarations = map(global_named_by, references.globals)
        globals_ = [(found, found is not None and is_constant_global(found)) for found in declarations]
        checked: _Checked | None = memo.get((_Checked, function))
        if checked is None or (checked.callees, checked.globals) != (callees, globals_):
            check = FunctionCheck(function, callees)
            for _ in check.run() or ():
                checkpoint()
            checked = memo[_Checked, function] = _Checked(check.faults, check.sure_effects, callees, globals_)
        return checked

    def _references(self, function: Operation) -> _References | None:
        """`None` for a function with no memref in it."""
        first = function.line - self._chunk.first_line
        lines = self._chunk.lines[first : first + function.height + 1]
        if not self._has_memref_alias and not any("memref" in line for line in lines):
            return None
        calls, globals_ = [], []
        for op in function.walk():
            if op.has("CallOpInterface") and any(map(is_memref, op.operands)):
                calls.append(op)
            elif op.interface(NamesGlobal):
                globals_.append(op)
            checkpoint()
        return _References(calls, globals_)
