"""Makes the changes of a transform script, one after another, on a private copy of the document."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import takewhile

from mlir_lens.interfaces.options import Options
from mlir_lens.interfaces.transforms import Handle
from mlir_lens.ir.nodes import Operation
from mlir_lens.passes.bufferize.engine import bufferize
from mlir_lens.passes.copies.final_places import redirections_of
from mlir_lens.passes.copies.redirection import redirect
from mlir_lens.passes.empties import allocate_empties, empties_in, is_empty
from mlir_lens.passes.loops.allocations import Hoist, allocations_in, hoist, loop_hoists
from mlir_lens.passes.motion.speculation import is_inside
from mlir_lens.refactor.gate import Gate
from mlir_lens.refactor.transform.interpreter import Interpreter
from mlir_lens.rewrite.declined import Declined
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.options import DEFAULT_OPTIONS
from mlir_lens.workspace.settings import CopyOp


class RewritingInterpreter(Interpreter):
    def __init__(self, document: Document, chunk: Chunk) -> None:
        settings = document.settings._replace(forced_options=DEFAULT_OPTIONS)
        self._copy = Document([*document.buffer.lines], settings, document.project, document.path)
        self._gate = Gate(self._copy)
        self.rewriter = self._gate.rewriter
        super().__init__(self._copy.chunks[document.chunks.index(chunk)].module)

    def bufferize(self, targets: Handle, options: Options, copy_op: CopyOp) -> Handle:
        return self._for_each(targets, lambda op: bufferize(self.rewriter, op, options, copy_op))

    def hoist_allocations(self, targets: Handle) -> None:
        self._for_each(targets, self._hoist_within)

    def eliminate_empties(self, targets: Handle) -> None:
        self._for_each(targets, self._eliminate_within)

    def allocate_empties(self, empties: Handle) -> Handle:
        with self._following_handles():
            allocate_empties(self.rewriter, filter(is_empty, dict.fromkeys(empties)))
        return [*empties]

    def _hoist_within(self, target: Operation) -> None:
        planned = (_as_mlir_would(it, target) for it in loop_hoists(allocations_in(target)))
        with self._gate.proving(["leak"]):
            hoist(self.rewriter, [*filter(None, planned)])

    def _eliminate_within(self, target: Operation) -> None:
        def eliminate(empties: Sequence[Operation]) -> list[None]:
            for empty in empties:
                if plans := redirections_of(self._copy, empty, target.encloses)[0]:
                    redirect(self.rewriter, plans)
            return []

        def alone(empty: Operation) -> list[None]:
            with suppress(Declined), self._gate.proving():
                eliminate([empty])
            return []

        self._gate.each([*empties_in(target)], eliminate, alone)

    def _for_each(self, targets: Handle, act: Callable[[Operation], object]) -> Handle:
        """Acts on each op that the changes before have left, and gives those that are left in the end."""
        targets = [*targets]
        with self._following_handles():
            for op in targets:
                if not self.rewriter.is_erased(op):
                    act(op)
        return [op for op in targets if not self.rewriter.is_erased(op)]

    @contextmanager
    def _following_handles(self) -> Iterator[None]:
        """An op that is erased, or becomes another, leaves the handles, as it does in MLIR."""
        names = {op: op.name for handle in self.handles.values() for op in handle}
        yield
        self.handles = {
            value: [op for op in handle if op.name == names[op] and not self.rewriter.is_erased(op)]
            for value, handle in self.handles.items()
        }


def _as_mlir_would(hoist: Hoist, target: Operation) -> Hoist | None:
    """MLIR's transform passes only through loops inside its target, and moves nothing but the allocation."""
    sizes = [use.value for use in hoist.allocation.operands if use.value]

    def is_passable(op: Operation) -> bool:
        is_safe = op is hoist.target or hoist.target.encloses(op)
        is_loop = op.has("LoopLikeOpInterface") and target.encloses(op)
        return is_safe and is_loop and not any(is_inside(size, op) for size in sizes)

    loops = [*takewhile(is_passable, hoist.allocation.ancestors())]
    return hoist._replace(target=loops[-1], needed=(), adds_free=False) if loops else None
