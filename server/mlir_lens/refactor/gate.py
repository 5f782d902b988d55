"""The one proof that every edit has to pass.

What it changed still verifies. In the changed functions and their callers it adds no refusal of One-Shot
Bufferize, no miscompile and no memory error, and each memref that shows a tensor sees the same writes.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from mlir_lens.analysis.exposures import Exposure, exposures_in
from mlir_lens.analysis.memory.faults import memory_faults
from mlir_lens.analysis.one_shot.decisions import unit_of
from mlir_lens.analysis.refusals import refusals_at
from mlir_lens.analysis.symbol_users import ops_naming
from mlir_lens.analysis.verify.chunks import function_faults
from mlir_lens.analysis.verify.faults import Fault
from mlir_lens.interfaces.functions import has_body
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operation
from mlir_lens.rewrite.declined import Declined, described
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.syntax.chunk import Chunk, chunk_of
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.miscompiles import miscompiles_of

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class _Finding(NamedTuple):
    code: str
    op: Operation
    reason: str


def errors_in(unit: Operation) -> list[Fault]:
    return [fault for fault in function_faults(unit) if fault.is_error]


def require_valid(units: Iterable[Operation], chunk: Chunk) -> None:
    """Nothing can be proved of IR that is not valid."""
    if chunk.brace_faults:
        raise Declined("The braces of this file do not match.")
    for fault in (fault for unit in units for fault in errors_in(unit)):
        what = "There is a syntax error on line {}" if fault.code == "syntax" else "Line {} is not valid"
        raise Declined(f"{what.format(fault.op.line + 1)}: {fault.message}.")


def with_callers(units: Iterable[Operation]) -> list[Operation]:
    """Also the functions that name one of them, and so on."""
    found = dict.fromkeys(units)
    pending = [*found]
    for callee in pending:
        for caller in map(unit_of, ops_naming(callee)) if callee.has("FunctionOpInterface") else ():
            if caller not in found and caller.name and not caller.has("SymbolTable"):
                found[caller] = None
                pending.append(caller)
    return pending


class Gate:
    """Rewrites `document`, which has to be a private copy."""

    def __init__(self, document: Document, rewriter: Rewriter | None = None) -> None:
        self.document = document
        self.rewriter = rewriter or Rewriter(document.buffer, document.rewritten)

    @contextmanager
    def proving(self, tolerated: Collection[str] = (), is_needed: bool = True) -> Iterator[None]:
        """Raises Declined, and takes back what was done within, unless that passes."""
        mark = self.rewriter.mark
        with self.rewriter.attempt():
            try:
                yield
            except InvalidIR as error:
                raise Declined(f"The IR that this would edit is not valid: {error}.") from error
            if is_needed:
                self._prove(mark, tolerated)

    def each(
        self,
        items: Sequence[_Item],
        rewrite: Callable[[Sequence[_Item]], list[_Result]],
        alone: Callable[[_Item], list[_Result]],
        tolerated: Collection[str] = (),
    ) -> list[_Result]:
        """Proves many rewrites at once, and halves the list while that fails. `alone` gets the culprits."""
        if len(items) < 2:
            return [result for item in items for result in alone(item)]
        try:
            with self.proving(tolerated):
                results = rewrite(items)
        except Declined:
            halves = items[: len(items) // 2], items[len(items) // 2 :]
            return [result for half in halves for result in self.each(half, rewrite, alone, tolerated)]
        return results

    def _prove(self, mark: int, tolerated: Collection[str]) -> None:
        rewriter = self.rewriter
        units = dict.fromkeys(map(unit_of, dict.fromkeys(rewriter.changed_since(mark))))
        changed = [unit for unit in units if not unit.has("SymbolTable") and not rewriter.is_erased(unit)]
        affected = with_callers(changed)
        findings = [it for it in self._findings(affected) if it.code not in tolerated]
        exposures = self._exposures(affected)
        if not findings and not exposures:
            return
        touched = set(rewriter.changed_since(mark))
        with rewriter.as_it_was(mark):
            affected = [unit for unit in affected if not rewriter.is_erased(unit)]
            for unit in (unit for unit in changed if unit in affected and findings):
                require_valid([unit], chunk_of(unit))
            earlier = self._findings(affected) if findings else []
            exposed_earlier = self._exposures(affected) if exposures else {}
        _require_none_new(earlier, findings, lambda op: op in touched or rewriter.is_erased(op))
        for key in exposures.keys() & exposed_earlier.keys():
            _require_same(exposed_earlier[key], exposures[key])

    def _findings(self, units: Iterable[Operation]) -> list[_Finding]:
        found = []
        for unit in units:
            errors = errors_in(unit)
            found += [
                _Finding(it.code, it.op, f"The result would not be valid: {it.message}.") for it in errors
            ]
            if errors:
                continue
            analysis = self.document.analysis_of(unit)
            for refusal in analysis.survey(unit, refusals_at):
                reason = f"One-Shot Bufferize would then stop: {refusal.message}."
                found.append(_Finding(f"bufferization-failed {refusal.rule}", refusal.op, reason))
            for wrong in miscompiles_of(self.document, unit):
                reason = f"One-Shot Bufferize would then miscompile the program: {wrong.message}."
                found.append(_Finding("miscompile", wrong.at.op, reason))
            for fault in memory_faults(unit) if unit.has("FunctionOpInterface") and has_body(unit) else ():
                if fault.code != "dead-write":
                    found.append(
                        _Finding(fault.code, fault.op, f"It would add a memory error: {fault.message}.")
                    )
        return found

    def _exposures(self, units: Iterable[Operation]) -> dict[object, Exposure]:
        valid = (unit for unit in units if not errors_in(unit))
        return {it.key: it for unit in valid for it in exposures_in(self.document.analysis_of(unit), unit)}


def _require_none_new(
    before: Sequence[_Finding], after: Sequence[_Finding], is_changed: Callable[[Operation], bool]
) -> None:
    """A finding may move from an op that changed to another that did."""
    had, has = ({(it.code, it.op) for it in findings} for findings in (before, after))
    spare = [it.code for it in before if (it.code, it.op) not in has]
    for finding in (it for it in after if (it.code, it.op) not in had):
        if finding.code not in spare or not is_changed(finding.op):
            raise Declined(finding.reason)
        spare.remove(finding.code)


def _require_same(before: Exposure, after: Exposure) -> None:
    for op in sorted(before.writers ^ after.writers, key=lambda op: op.line):
        how = "would then write" if op in after.writers else "would no longer write"
        raise Declined(
            f"{described(op, True)} {how} the memory that {described(after.op)} shows as a memref."
        )
