"""Rewrites a function or a module from tensors to memrefs, as One-Shot Bufferize would."""

from collections.abc import Collection, Iterator

from mlir_lens.analysis.bufferization import Bufferization, bufferization_of, has_tensor_semantics
from mlir_lens.analysis.miscompile.records import Miscompile
from mlir_lens.analysis.refusals import refusal_of
from mlir_lens.interfaces.bufferization_records import Refusal
from mlir_lens.interfaces.options import Options
from mlir_lens.interfaces.rewriting import InPlace, Rewrite
from mlir_lens.ir.attributes import IntegerAttr
from mlir_lens.ir.dominance import reverse_postorder
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.store import Store, root_of
from mlir_lens.ir.symbols import references_in, resolve
from mlir_lens.ir.types import INDEX, FunctionType
from mlir_lens.passes.avoid_miscompiles import avoid_miscompiles
from mlir_lens.passes.bufferize.constants import ConstantGlobals
from mlir_lens.passes.bufferize.draft import Draft, refusing_at
from mlir_lens.passes.bufferize.values import Values
from mlir_lens.passes.bufferize.writer import OpWriter
from mlir_lens.pausing import checkpoint
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.workspace.settings import CopyOp

_IN_PLACE = InPlace()


def bufferize(
    rewriter: Rewriter,
    target: Operation,
    options: Options,
    copy_op: CopyOp,
    only: Collection[Operation] = (),
    starts_afresh: bool = False,
) -> list[Miscompile]:
    """For a valid function or module, or `only` some of a module's functions.

    Returns what MLIR would get wrong, and we do not. Raises Refusal where the pass would stop, and has
    then changed nothing. `starts_afresh` forgets all that is known of the tree, which is quicker than
    following so large a change; an analysis that was obtained earlier must not be asked again.
    """
    units = [unit for unit in _units(target, options) if not only or unit in only]
    analysis = bufferization_of(target, options)
    if options.test_analysis_only or options.print_conflicts:
        from mlir_lens.passes.bufferize.annotations import annotate

        annotate(rewriter, analysis, units)
        return []
    with rewriter.attempt():
        with refusing_at(target):
            avoided = avoid_miscompiles(rewriter, analysis, units)
        _Pass(rewriter, analysis, copy_op).run(units, starts_afresh)
    return avoided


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


class _Pass:
    def __init__(self, rewriter: Rewriter, analysis: Bufferization, copy_op: CopyOp) -> None:
        self._globals: dict[Operation, ConstantGlobals] = {}
        # The ops that make a value of a function.
        self._references: list[Operation] = []
        self.analysis = analysis
        self.copy_op = copy_op
        self.draft = Draft(rewriter)
        self.values = Values(analysis, self.draft)

    def run(self, units: list[Operation], starts_afresh: bool) -> None:
        for unit in units:
            self._rewrite(unit)
        for op in self._references:
            for function in (resolve(op, reference.path) for reference in references_in(op)):
                if function in self.draft.kept and "function_type" in self.draft.kept[function].attributes:
                    raise Refusal(
                        op, f"{op.name} would go on giving @{function.symbol} the type that it had on tensors"
                    )
        if starts_afresh and units:
            root, fresh = root_of(units[0]), Store()
            fresh.by_text, root.store = root.store.by_text, fresh
        self.draft.commit()

    def globals_for(self, op: Operation) -> ConstantGlobals:
        module = next(outer for outer in op.ancestors() if outer.has("SymbolTable"))
        if module not in self._globals:
            self._globals[module] = ConstantGlobals(self.draft, module, self.analysis.options)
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
        if refusal := refusal_of(self.analysis, op):
            raise refusal
        if form := self._form_of(op):
            with refusing_at(op):
                has_more = OpWriter(op, form, self).run()
            if has_more:
                self.rewrite_regions(op)
            return
        with refusing_at(op):
            self._leave(op)
        if op.regions:
            self.rewrite_regions(op)
        elif op.has("ConstantLike") and op.results and (result := op.results[0]).name:
            value = op.attributes.get("value")
            if isinstance(value, IntegerAttr) and result.type == INDEX:
                self.values.note_index(op.block, value.value, result)
            elif isinstance(result.type, FunctionType):
                self._references.append(op)

    def _form_of(self, op: Operation) -> Rewrite | None:
        model = self.analysis.facts.model
        # The arguments of blocks are rewritten with the op around them, and take their branches along.
        if not (model(op) or (op.parsed.successors and model(op.block.region.op))):
            return None
        form = op.interface(Rewrite)
        if not has_tensor_semantics(op):
            return form if form and form.applies_without_tensor_values(op) else None
        if form is None and not op.has("DestinationStyleOpInterface"):
            raise Refusal(op, f"{op.name} has to be rewritten, but nothing tells its memref form")
        return form or _IN_PLACE

    def _leave(self, op: Operation) -> None:
        for use in op.operands:
            if use.value in self.values.replacements:
                self.draft.rebound[use] = self.values.unchanged(use)
