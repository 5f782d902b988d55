"""Verifies a chunk: its functions, and what joins them."""

from collections.abc import Iterator
from typing import NamedTuple

from mlir_lens.analysis.confinement import confined
from mlir_lens.analysis.verify.aliases import Aliases, checked_definitions, top_level_statement
from mlir_lens.analysis.verify.faults import Fault
from mlir_lens.analysis.verify.functions import Findings, function_findings, judged, suspects_in
from mlir_lens.analysis.verify.symbols import redefinition_faults
from mlir_lens.ir.nodes import Operation, Region
from mlir_lens.ir.remembered import per_region
from mlir_lens.pausing import checkpoint
from mlir_lens.syntax.chunk import Chunk, chunk_of
from mlir_lens.syntax.dump_headers import dump_header
from mlir_lens.syntax.layout import op_at
from mlir_lens.text.positions import span_on_line


def chunk_faults(chunk: Chunk, is_dump: bool = False) -> list[Fault]:
    """A pass dump may hold one function with no module around it, and lines of a log between its ops."""
    verifier = _Verifier(chunk, is_dump)
    verifier.module(chunk.root)
    for function in verifier.functions if not is_dump and chunk.mentions("loc(#") else ():
        verifier.faults += verifier.aliases.location_faults(function)
    return [*brace_faults(chunk, is_dump), *verifier.faults]


def tree_faults(chunk: Chunk, is_dump: bool = False) -> list[Fault]:
    """For a tree that has been rewritten. It leaves out the faults that only the text shows."""
    verifier = _Verifier(chunk, is_dump)
    verifier.module(chunk.root)
    return verifier.faults


def function_faults(function: Operation) -> list[Fault]:
    """The part of `tree_faults` that is about one function, or other op that stands in a module."""
    chunk = chunk_of(function)
    verifier = _Verifier(chunk, dump_header(chunk) is not None)
    verifier.faults = []
    verifier.add_function(function)
    return verifier.faults


def _is_dumped(op: Operation) -> bool:
    """Passes run on isolated ops, so any other top-level text in a dump is from the log."""
    return not op.is_read or (op.has("IsolatedFromAbove") and bool(op.regions))


def _comes_of_dumping(fault: Fault) -> bool:
    """The op that was around a dumped one is missing, and another thread may log in the middle of it."""
    op = fault.op
    if fault.code == "wrong-parent":
        return op.block.region.op.is_root
    return not (op.parsed.definition or op.parsed.understood or op.results or op.regions)


def brace_faults(chunk: Chunk, is_dump: bool) -> Iterator[Fault]:
    for row, column, message in chunk.brace_faults:
        span = span_on_line(chunk.first_line + row, column, column + 1)
        op = op_at(chunk, span.start)
        if op.parsed.problem and all(r.span.start != span.start for r in op.regions):
            continue
        if not is_dump or any(_is_dumped(outer) and not outer.is_root for outer in (op, *op.ancestors())):
            yield Fault(op, "syntax", message, span)


class _Members(NamedTuple):
    functions: list[Operation]
    # The ops that may share values, and so are judged together. Nested modules are among them.
    others: list[Operation]


@per_region
def _members(body: Region) -> _Members:
    members = _Members([], [])
    for op in (op for block in body.blocks for op in block.ops):
        if not op.is_read or (_is_dumped(op) and not op.has("SymbolTable") and not op.results):
            members.functions.append(op)
        elif not (op.parsed.alias and body.op.is_root):
            members.others.append(op)
    return members


class _Verifier:
    def __init__(self, chunk: Chunk, is_dump: bool) -> None:
        faults, reported = checked_definitions(chunk.root.regions[0])
        self.faults = [] if is_dump else [*faults]
        self.aliases = Aliases(chunk, reported)
        self.functions: list[Operation] = []
        self._is_dump = is_dump

    def module(self, table: Operation) -> None:
        is_log = self._is_dump and table.is_root
        for body in table.regions:
            functions, others = _members(body)
            self.functions += functions
            suspects = []
            for op in filter(_is_dumped, others) if is_log else others:
                with confined(op):
                    suspects += suspects_in(op)
                    if op.has("SymbolTable"):
                        self.module(op)
            with confined(table):
                self._add(judged(suspects, self._is_dump))
            for function in functions:
                checkpoint()
                with confined(function):
                    self.add_function(function)
        if table.regions and not is_log:
            self.faults += redefinition_faults(table.regions[0])

    def add_function(self, function: Operation) -> None:
        self._add(function_findings(function, self._is_dump))

    def _add(self, findings: Findings) -> None:
        if self._is_dump:
            self.faults += [fault for fault in findings.faults if not _comes_of_dumping(fault)]
            return
        self.faults += findings.faults
        for name, user in findings.alias_users.items():
            op = user if isinstance(user, Operation) else user.region.op
            self.faults += self.aliases.use_faults(name, user, top_level_statement(op))
