"""Verifies a chunk. What is local to a function is kept until that function is edited."""

import logging
from collections.abc import Iterator
from contextlib import suppress

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.one_shot.facts import MALFORMED
from mlir_lens.analysis.verify.aliases import Aliases
from mlir_lens.analysis.verify.faults import Fault
from mlir_lens.analysis.verify.symbols import redefinition_faults, reference_faults
from mlir_lens.analysis.verify.walk import Findings, Walk
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.pausing import checkpoint
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.syntax.layout import op_at
from mlir_lens.text.positions import span_on_line

_log = logging.getLogger(__name__)


def verify(chunk: Chunk, analysis: Bufferization, is_dump: bool = False) -> list[Fault]:
    """A pass dump may hold one function with no module around it, and lines of a log between its ops."""
    verifier = _Verifier(chunk, analysis, is_dump)
    verifier.module(chunk.root, None)
    return [*_brace_faults(chunk, is_dump), *verifier.faults]


def _is_dumped(op: Operation) -> bool:
    """Passes run on isolated ops, so any other top-level text in a dump is from the log."""
    return not op.is_read or (op.has("IsolatedFromAbove") and bool(op.regions))


def _comes_of_dumping(fault: Fault) -> bool:
    """The op that was around a dumped one is missing, and another thread may log in the middle of it."""
    op = fault.op
    if fault.code == "wrong-parent":
        return op.block.region.op.is_root
    return not (op.shape.definition or op.shape.understood or op.results or op.regions)


def _brace_faults(chunk: Chunk, is_dump: bool) -> Iterator[Fault]:
    for row, column, message in chunk.brace_faults:
        span = span_on_line(chunk.first_line + row, column, column + 1)
        op = op_at(chunk, span.start)
        if op.shape.problem and all(r.span.start != span.start for r in op.regions):
            continue
        if not is_dump or any(_is_dumped(outer) and not outer.is_root for outer in (op, *op.ancestors())):
            yield Fault(op, "syntax", message, span)


class _Verifier:
    def __init__(self, chunk: Chunk, analysis: Bufferization, is_dump: bool) -> None:
        self.faults: list[Fault] = []
        self._chunk = chunk
        self._analysis = analysis
        self._is_dump = is_dump
        self._aliases = Aliases(chunk)

    def module(self, table: Operation, top: Operation | None) -> None:
        """`top` is the top-level statement that holds the table."""
        is_log = self._is_dump and table.is_root
        walk = Walk(self._chunk)
        visible: dict[str, Value] = {}
        previous = None
        for op in table.children:
            if is_log and not _is_dumped(op):
                continue
            try:
                if op.shape.alias and table.is_root:
                    self.faults += self._aliases.definition_faults(op)
                elif (
                    op.regions
                    and op.has("IsolatedFromAbove")
                    and not op.has("SymbolTable")
                    and not op.results
                ):
                    self._check_against_the_rest(self._function(op), op, top or op)
                else:
                    walk.statement(op, previous, visible)
                    if op.has("SymbolTable"):
                        self.module(op, top or op)
            except Exception:
                _log.exception("%r could not be verified", op)
            previous = op
            checkpoint()
        self._check_against_the_rest(walk.findings(), table, top)
        if not is_log:
            self.faults += redefinition_faults(table)

    def _function(self, op: Operation) -> Findings:
        memo = self._analysis.memo(op)
        # What is wrong in a function may depend on the ops around it.
        around = [*op.ancestors()]
        if Findings not in memo or memo[Findings][0] != around:
            walk = Walk(self._chunk)
            walk.statement(op, None, {})
            memo[Findings] = around, walk.findings(op)
            checkpoint()
        return memo[Findings][1]  # type: ignore[no-any-return]

    def _check_against_the_rest(self, findings: Findings, unit: Operation, top: Operation | None) -> None:
        aliases, is_dump = self._aliases, self._is_dump
        self.faults += [fault for fault in findings.faults if not (is_dump and _comes_of_dumping(fault))]
        for name, user in findings.alias_users.items() if not is_dump else ():
            op = user if isinstance(user, Operation) else user.region.op
            self.faults += aliases.use_faults(name, user, top or [op, *op.ancestors()][-2])
        if findings.location_aliases and not is_dump:
            self.faults += aliases.location_faults(unit, findings.location_aliases)
        for op, is_sound in findings.symbol_users:
            with suppress(*MALFORMED):
                self.faults += reference_faults(op, self._chunk.reader.terms, is_sound, is_dump)
