"""Which allocations and copies `-cse -canonicalize` removes after bufferization."""

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.memory.footprints import viewed_operand, window_of
from mlir_lens.analysis.memory.numbers import Evaluation
from mlir_lens.analysis.verify.well_formed import is_well_formed
from mlir_lens.interfaces.bufferization_records import Access, Transfer
from mlir_lens.interfaces.buffers import Copies, is_memref
from mlir_lens.interfaces.effects import known_effects
from mlir_lens.interfaces.indices import IndexFormula
from mlir_lens.interfaces.reach import Reaches, ReachesElement
from mlir_lens.interfaces.subsets import SubsetInsertion
from mlir_lens.ir.nodes import Operand, Value
from mlir_lens.ir.remembered import rests_on
from mlir_lens.ir.types import ShapedType

_LONGEST_CHAIN = 32


def is_cleaned_up(analysis: Bufferization, transfer: Transfer) -> bool:
    subject, op = transfer.subject, transfer.op
    if op.name == "bufferization.clone":
        return _is_only_freed(op.results[0])
    if transfer.kind == "allocation":
        is_bare = isinstance(subject, Value) and not transfer.replaces_subject and not op.regions
        is_bare = is_bare and not any(isinstance(use.type, ShapedType) for use in op.operands)
        return (
            isinstance(subject, Value)
            and is_bare
            and _is_empty(analysis, subject)
            and _is_dead(analysis, subject, 0)
        )
    if not isinstance(subject, Operand) or transfer.replaces_subject:
        return False
    if isinstance(subject.type, ShapedType) and subject.type.element_count == 0:
        return True
    if insertion := op.interface(SubsetInsertion):
        target = insertion.inserted(op)[1].container
        if subject.is_tensor and target.is_tensor:
            return _is_all_of(analysis, subject, target)
    others = [use for use in op.operands if use is not subject and is_memref(use)]
    return bool(op.interface(Copies) and others) and _is_same_view(subject, others[0])


def _is_only_freed(buffer: Value) -> bool:
    for use in buffer.uses:
        rests_on(use.op)
        if use.op.results or [effect.kind for effect in known_effects(use.op) or ()] != ["free"]:
            return False
    return True


def _is_empty(analysis: Bufferization, value: Value) -> bool:
    model = analysis.facts.model(value.op)
    # It becomes one store for each element.
    is_listed = value.op.name == "tensor.from_elements"
    return is_memref(value) or is_listed or (model is not None and model.vanishes_unused)


def _is_dead(analysis: Bufferization, value: Value, depth: int) -> bool:
    """Whether nothing is left of the uses of a buffer but stores of single elements and frees."""
    rests_on(value.op)
    return depth < _LONGEST_CHAIN and all(_is_dead_use(analysis, use, depth) for use in value.uses)


def _is_dead_use(analysis: Bufferization, use: Operand, depth: int) -> bool:
    op = use.op
    rests_on(op)
    if not is_well_formed(op) or op.has("Terminator"):
        return False
    # The sizes of a new buffer are known without it.
    model = analysis.facts.model(op) if use.is_tensor and not any(it.is_tensor for it in op.results) else None
    if op.interface(IndexFormula) or (model and op.results and analysis.facts.access(use) == Access()):
        return True
    is_view = len(op.results) == 1 and viewed_operand(op.results[0]) is use
    decisions = analysis.decisions
    if use.is_tensor and analysis.facts.model(op) and decisions.gets_new_buffer(use):
        return not decisions.copies(use)
    if use.is_tensor and isinstance(op.interface(Reaches), ReachesElement):
        result = op.results[0]
        return not depth and _is_dead(analysis, result, depth) if result.is_tensor else not result.uses
    if is_view:
        return _is_dead(analysis, op.results[0], depth + 1)
    if not is_memref(use) or op.regions:
        return False
    kinds = {effect.kind for effect in known_effects(op) or () if effect.target is use}
    if isinstance(op.interface(Reaches), ReachesElement):
        return (kinds == {"write"} and not depth) or (kinds == {"read"} and not op.results[0].uses)
    return kinds == {"free"} and not op.results and not depth


def _is_all_of(analysis: Bufferization, source: Operand, target: Operand) -> bool:
    """Whether the source already is the whole buffer that it is put into."""
    decisions = analysis.decisions
    if source.value is None or target.value is None or not decisions.in_place(target):
        return False
    is_static = isinstance(source.type, ShapedType) and source.type.is_static
    is_whole = source.type == target.type and (is_static or not source.op.interface(Reaches))
    return is_whole and _whole_buffer_of(analysis, source.value) is _whole_buffer_of(analysis, target.value)


def _whole_buffer_of(analysis: Bufferization, value: Value) -> Value:
    """A slice that is all of a tensor, and that stays in place, folds into that tensor."""
    decisions = analysis.decisions
    value = decisions.representative(value)
    sliced = viewed_operand(value) if value.op.interface(Reaches) else None
    if sliced and sliced.value and sliced.type == value.type and decisions.in_place(sliced):
        is_static = isinstance(value.type, ShapedType) and value.type.is_static
        if is_static or window_of(value, Evaluation({})).is_whole:
            return decisions.representative(sliced.value)
    return value


def _is_same_view(first: Operand, second: Operand) -> bool:
    if first.value is None or second.value is None or first.type != second.type:
        return False
    evaluation = Evaluation({})
    ours, theirs = window_of(first.value, evaluation), window_of(second.value, evaluation)
    return first.value is second.value or (ours.spans is not None and ours == theirs)
