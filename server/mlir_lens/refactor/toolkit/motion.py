"""Moves ops out of regions, with the ops that they need, and keeps every name right."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from mlir_lens.interfaces.effects import known_effects
from mlir_lens.interfaces.indices import Extent, IndexFormula
from mlir_lens.ir.nodes import Operand, Operation, Region, Value, walk
from mlir_lens.ir.types import ShapedType
from mlir_lens.refactor.toolkit.editing import remove, replace_operand, replace_uses, statement_of
from mlir_lens.refactor.toolkit.names import Names, stem_of
from mlir_lens.syntax.layout import value_span
from mlir_lens.text.edits import TextEdit
from mlir_lens.workspace.document import Document

# The names that one op is to have for some of its operands and results.
Spellings = dict[Operand | Value, str]


class Varies(Exception):
    """`use` cannot be computed ahead of an op."""

    def __init__(self, use: Operand) -> None:
        super().__init__(use.name)
        self.use = use


def is_inside(value: Value, op: Operation) -> bool:
    return (value.is_argument and value.op is op) or op.encloses(value.op)


def cannot_fail(op: Operation) -> bool:
    """MLIR calls `tensor.extract` speculatable, but its memref form loads from wherever it is told."""
    return op.has("AlwaysSpeculatableImplTrait") and not any(use.is_tensor for use in op.operands)


def _can_run_anywhere(op: Operation) -> bool:
    if op.regions or len(op.results) != 1 or op.results[0].is_tensor or known_effects(op) not in ([], ()):
        return False
    if cannot_fail(op):
        return True
    model = op.interface(IndexFormula)
    formula = model.formula(op) if model else None
    return formula is not None and all(_exists(item) for item in formula.inputs if isinstance(item, Extent))


def _exists(extent: Extent) -> bool:
    type_ = extent.shaped.type
    return isinstance(type_, ShapedType) and 0 <= extent.dimension < type_.rank


def needed_ahead(uses: Iterable[Operand], outer: Operation) -> list[Operation]:
    """The ops in `outer` that have to come along for these uses to stand before it. Raises Varies."""
    needed: set[Operation] = set()
    for use in uses:
        pending = [use.value]
        while pending:
            value = pending.pop()
            if value is None or (value.op not in needed and is_inside(value, outer)):
                if value is None or value.is_argument or not _can_run_anywhere(value.op):
                    raise Varies(use)
                needed.add(value.op)
                pending += [operand.value for operand in value.op.operands]
    return sorted(needed, key=lambda op: op.span.start)


class Motion:
    """One edit in the making. Say what is respelled first, then `take` or `drop` ops, then get `edits`."""

    def __init__(self, document: Document, op: Operation) -> None:
        self.document = document
        self.names = Names(op)
        self._spelled: dict[Value, str] = {}
        self._gone: dict[Operation, TextEdit] = {}
        self._definitions: dict[Region, Counter[str]] = {}

    def name_of(self, value: Value) -> str:
        return self._spelled.get(value, value.name)

    def respell(self, value: Value, name: str) -> None:
        """Make the uses of `value` say `name`."""
        self._spelled[value] = name

    def widen(self, value: Value, region: Region, fallback: str) -> str:
        """The name under which `value` can be defined in `region`: its own, unless that would clash."""
        if region not in self._definitions:
            ops = walk(op for block in region.blocks for op in block.ops)
            regions = [region, *(inner for op in ops for inner in op.regions)]
            self._definitions[region] = Counter(name for inner in regions for name in inner.names)
        if value not in self._spelled and (self._definitions[region][value.name] > 1 or not value.name):
            self.respell(value, self.names.fresh(stem_of(value, fallback)))
        return self.name_of(value)

    def take(
        self,
        op: Operation,
        spelled: Mapping[Operand | Value, str] = {},
        edits: Iterable[TextEdit] = (),
    ) -> str:
        """Remove the op, and give it as a statement. `spelled` holds for this op alone."""
        changes = [*edits]
        for use in op.operands:
            name = spelled.get(use) or (self.name_of(use.value) if use.value else use.name)
            if name != use.name:
                changes += replace_operand(use, name)
        for result in op.results:
            if (name := spelled.get(result, self.name_of(result))) != result.name:
                changes.append(_named(result, name))
        self._gone[op] = remove(self.document, op, with_comments=True)
        return statement_of(self.document, op, changes)

    def take_to(self, op: Operation, region: Region) -> str:
        for result in op.results:
            self.widen(result, region, "hoisted")
        return self.take(op)

    def drop(self, op: Operation) -> None:
        self._gone[op] = remove(self.document, op)

    def edits(self, overridden_by: Sequence[TextEdit] = ()) -> list[TextEdit]:
        """The removals and the new spellings in the ops that stay, with the edits that go before those."""
        taken = {edit.span for edit in overridden_by}
        gone = {use for op in self._gone for use in op.operands}
        respelled = [edit for pair in self._spelled.items() for edit in replace_uses(*pair, gone)]
        return [*self._gone.values(), *overridden_by, *(edit for edit in respelled if edit.span not in taken)]


def _named(result: Value, name: str) -> TextEdit:
    if result.name:
        return TextEdit(value_span(result), name)
    start = result.op.span.start
    return TextEdit(result.op.span._replace(end=start), f"{name} = ")
