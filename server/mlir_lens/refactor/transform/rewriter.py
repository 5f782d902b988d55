"""Makes the edits of a transform script, one after another, on a scratch copy of the document."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby, takewhile
from typing import NamedTuple

from mlir_lens.interfaces.options import Options
from mlir_lens.interfaces.transforms import Handle
from mlir_lens.ir.nodes import Operation
from mlir_lens.refactor.action import Declined
from mlir_lens.refactor.bufferize.engine import bufferize
from mlir_lens.refactor.eliminate_empty.action import elimination_edits
from mlir_lens.refactor.eliminate_empty.destinations import redirections_of
from mlir_lens.refactor.empty_to_alloc_tensor import conversion_edits
from mlir_lens.refactor.hoist_allocation import Hoist, allocations_in, hoisting_edits, loop_hoists
from mlir_lens.refactor.toolkit.empties import empties_in, is_empty
from mlir_lens.refactor.toolkit.legibility import isolated_around
from mlir_lens.refactor.toolkit.motion import is_inside
from mlir_lens.refactor.toolkit.trial import require_materializable
from mlir_lens.refactor.transform.interpreter import Interpreter
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.text.differences import end_of, moved_by
from mlir_lens.text.edits import TextEdit, apply_edits, merged
from mlir_lens.text.positions import Position
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.options import DEFAULT_OPTIONS
from mlir_lens.workspace.settings import CopyOp


class _Mark(NamedTuple):
    """How to find an op again after an edit.

    A function or module is found by its `path` among its like, since all its text may be replaced.
    """

    name: str
    start: Position
    path: tuple[int, ...] | None


def _members(module: Operation) -> list[Operation]:
    return [op for op in module.children if op.has("FunctionOpInterface") or op.has("SymbolTable")]


class Rewriter(Interpreter):
    def __init__(self, document: Document, chunk: Chunk) -> None:
        settings = document.settings._replace(forced_options=DEFAULT_OPTIONS)
        self.scratch = Document([*document.buffer.lines], settings, document.project, document.path)
        self._chunk_number = document.chunks.index(chunk)
        # Lists of ops, other than the handles, that have to follow the edits.
        self._in_use: list[Handle] = []
        super().__init__(self.scratch.chunks[self._chunk_number].module)

    def bufferize(self, targets: Handle, options: Options, copy_op: CopyOp) -> Handle:
        return self._for_each(
            targets, lambda op: self._edit([it.edit for it in bufferize(self.scratch, op, options, copy_op)])
        )

    def hoist_allocations(self, targets: Handle) -> None:
        self._for_each(targets, self._hoist_within)

    def eliminate_empties(self, targets: Handle) -> None:
        self._for_each(targets, self._eliminate_within)

    def allocate_empties(self, empties: Handle) -> Handle:
        edits = conversion_edits(self.scratch, filter(is_empty, dict.fromkeys(empties)))
        starts = _shifted([op.span.start for op in empties], merged(edits))
        self._edit(edits)
        return [self.scratch.op_at(start) for start in starts if start]

    def _hoist_within(self, target: Operation) -> None:
        hoists = [
            it for hoist in loop_hoists(allocations_in(target)) if (it := _as_mlir_would(hoist, target))
        ]
        by_function = groupby(hoists, lambda hoist: isolated_around(hoist.allocation))
        self._edit([edit for _, some in by_function for edit in hoisting_edits(self.scratch, [*some])])

    def _eliminate_within(self, target: Operation) -> None:
        scope = [target]
        self._in_use.append(scope)

        def eliminate(empty: Operation) -> None:
            plans, _ = redirections_of(self.scratch, empty, scope[0].encloses) if scope else ([], [])
            if plans:
                edits = merged(elimination_edits(self.scratch, plans))
                with suppress(Declined):
                    require_materializable(self.scratch, empty, edits)
                    self._edit(edits)

        self._for_each([*empties_in(target)], eliminate)
        self._in_use.pop()

    def _for_each(self, ops: Handle, act: Callable[[Operation], None]) -> Handle:
        """Acts on each op that the edits before have left, and gives those that are left in the end."""
        pending, done = ops[::-1], Handle()
        self._in_use += [pending, done]
        while pending:
            done.append(pending.pop())
            act(done[-1])
        del self._in_use[-2:]
        return done

    def _edit(self, edits: Sequence[TextEdit]) -> None:
        """An op whose text is replaced leaves the handles, as an erased op does in MLIR."""
        if not edits:
            return
        edits, lists = merged(edits), [*self.handles.values(), *self._in_use]
        paths = dict(self._paths(self.module, ()))
        marks = [[_Mark(op.name, op.span.start, paths.get(op)) for op in ops] for ops in lists]
        self.scratch.edit(None, apply_edits(self.scratch.buffer, edits))
        self.module = self.scratch.chunks[self._chunk_number].module
        by_path = {path: op for op, path in self._paths(self.module, ())}
        for ops, marked in zip(lists, marks, strict=True):
            ops.clear()
            for mark, start in zip(marked, _shifted([mark.start for mark in marked], edits), strict=True):
                op = by_path.get(mark.path) if mark.path is not None else start and self.scratch.op_at(start)
                if op and op.name == mark.name:
                    ops.append(op)

    def _paths(self, op: Operation, path: tuple[int, ...]) -> Iterator[tuple[Operation, tuple[int, ...]]]:
        yield op, path
        for number, member in enumerate(_members(op) if op.has("SymbolTable") else ()):
            yield from self._paths(member, (*path, number))


def _shifted(starts: Sequence[Position], edits: Sequence[TextEdit]) -> list[Position | None]:
    """Where statements start after sorted edits. One whose first word is respelled stays where it is."""
    places: list[Position | None] = [*starts]
    for span, text in reversed(edits) if starts else ():
        end, respells = end_of(span.start, text), bool(text) and span.start != span.end
        places = [
            at if not at or (respells and at == span.start) else moved_by(at, span, end) for at in places
        ]
    return places


def _as_mlir_would(hoist: Hoist, target: Operation) -> Hoist | None:
    """MLIR's transform passes only through loops inside its target, and moves nothing but the allocation."""
    sizes = [use.value for use in hoist.allocation.operands if use.value]

    def is_passable(op: Operation) -> bool:
        is_safe = op is hoist.target or hoist.target.encloses(op)
        is_loop = op.has("LoopLikeOpInterface") and target.encloses(op)
        return is_safe and is_loop and not any(is_inside(size, op) for size in sizes)

    loops = [*takewhile(is_passable, hoist.allocation.ancestors())]
    return hoist._replace(target=loops[-1], needed=()) if loops else None
