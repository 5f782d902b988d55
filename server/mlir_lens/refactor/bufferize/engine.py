"""Rewrites a function or a module from tensors to memrefs, as One-Shot Bufferize would."""

from collections.abc import Collection, Iterator

from mlir_lens.analysis.bufferization import Bufferization, has_tensor_semantics
from mlir_lens.analysis.one_shot.facts import MALFORMED
from mlir_lens.analysis.refusals import refusal_of
from mlir_lens.interfaces.bufferization_records import Refusal
from mlir_lens.interfaces.options import Options
from mlir_lens.interfaces.rewriting import InPlace, Rewrite
from mlir_lens.ir.attributes import IntegerAttr
from mlir_lens.ir.dominance import reverse_postorder
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.types import INDEX
from mlir_lens.pausing import checkpoint
from mlir_lens.refactor.bufferize.changes import Change
from mlir_lens.refactor.bufferize.constants import ConstantGlobals
from mlir_lens.refactor.bufferize.draft import Draft, names_by_slot, render
from mlir_lens.refactor.bufferize.values import Values
from mlir_lens.refactor.bufferize.writer import OpWriter
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.syntax.pieces import pieces_of
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.settings import CopyOp

_IN_PLACE = InPlace()


def bufferize(
    document: Document, target: Operation, options: Options, copy_op: CopyOp, only: Collection[Operation] = ()
) -> list[Change]:
    """The changes for a valid function or module, or `only` some of a module's functions.

    Raises Refusal where the pass would stop.
    """
    units = [unit for unit in _units(target, options) if not only or unit in only]
    chunk = chunk_of(target)
    analysis = (
        document.analysis(chunk) if document.choice(chunk).options == options else Bufferization(options)
    )
    if options.test_analysis_only or options.print_conflicts:
        from mlir_lens.refactor.bufferize.annotations import annotate

        return annotate(document, analysis, units)
    return _Rewriter(document, analysis, copy_op, target).changes(units)


def passed_over(module: Operation, options: Options) -> list[Operation]:
    """Across function boundaries, the pass works on one module and leaves those within it alone."""
    nested = [op for op in module.children if op.is_read and op.has("SymbolTable")]
    return nested if options.bufferize_function_boundaries else []


def _units(target: Operation, options: Options) -> Iterator[Operation]:
    if not target.has("SymbolTable"):
        yield target
        return
    spared = passed_over(target, options)
    for op in target.children:
        if op.name and op not in spared:
            yield from _units(op, options)


class _Rewriter:
    def __init__(
        self, document: Document, analysis: Bufferization, copy_op: CopyOp, target: Operation
    ) -> None:
        self._document = document
        self._globals: dict[Operation, ConstantGlobals] = {}
        self.analysis = analysis
        self.copy_op = copy_op
        self.draft = Draft(document)
        self.values = Values(analysis, self.draft, target)
        self.renamed: dict[Operation, str] = {}

    def changes(self, units: list[Operation]) -> list[Change]:
        stand_alone = all(
            unit.has("IsolatedFromAbove") or not (unit.results or unit.regions) for unit in units
        )
        for unit in units:
            if stand_alone:
                self.values = Values(self.analysis, self.draft, unit)
            self.analysis.settle(unit)
            self._rewrite(unit)
        return [
            *(change for table in self._globals.values() for change in table.changes),
            *self.draft.changes(),
        ]

    def globals_for(self, op: Operation) -> ConstantGlobals:
        module = next(outer for outer in op.ancestors() if outer.has("SymbolTable"))
        if module not in self._globals:
            alignment = self.analysis.options.buffer_alignment
            self._globals[module] = ConstantGlobals(self._document, module, alignment)
        return self._globals[module]

    def rewrite_regions(self, op: Operation) -> None:
        for region in op.regions:
            blocks = region.blocks
            # Definitions come before their uses in this order, whatever that of the text.
            for block in dict.fromkeys(reverse_postorder(blocks[0]) + blocks) if blocks[1:] else blocks:
                for inner in block.ops:
                    self._rewrite(inner)
                    checkpoint()

    def _rewrite(self, op: Operation) -> None:
        if op.has("SymbolTable"):
            for inner in op.children:
                self.analysis.settle(inner)
        if refusal := refusal_of(self.analysis, op):
            raise refusal
        if form := self._form_of(op):
            try:
                if OpWriter(op, form, self).run():
                    self.rewrite_regions(op)
            except MALFORMED as error:
                raise Refusal(op, f"{op.name} is not well formed, so it has no memref form") from error
            return
        self._leave(op)
        if op.regions:
            self.rewrite_regions(op)
        elif op.has("ConstantLike"):
            value = op.attributes.get("value")
            if (
                isinstance(value, IntegerAttr)
                and op.results
                and op.results[0].type == INDEX
                and op.results[0].name
            ):
                self.values.note_index(op.block, value.value, op.results[0].name)

    def _form_of(self, op: Operation) -> Rewrite | None:
        model = self.analysis.facts.model
        # The arguments of blocks are rewritten with the op around them, and take their branches along.
        if not (model(op) or (op.shape.successors and model(op.block.region.op))):
            return None
        form = op.interface(Rewrite)
        if not has_tensor_semantics(op):
            return form if form and form.applies_without_tensor_values(op) else None
        if form is None and not op.has("DestinationStyleOpInterface"):
            raise Refusal(op, f"{op.name} has to be rewritten, but nothing tells its memref form")
        return form or _IN_PLACE

    def _leave(self, op: Operation) -> None:
        buffers = self.values.buffers
        if op in self.renamed or any(operand.value in buffers for operand in op.operands):
            operands = [*map(self.values.unchanged, op.operands)]
            parts = render(pieces_of(op), names_by_slot(op, operands), (), self.renamed.get(op, ""))
            self.draft.set_text(op, parts)
