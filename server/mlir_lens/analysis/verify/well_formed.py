"""The guard in front of the ops' models, which may then take for granted what the verifier checks."""

from mlir_lens.analysis.verify.ops import has_mistyped_operand, own_fault
from mlir_lens.analysis.verify.regions import branch_faults, entry_fault, region_faults, terminator_faults
from mlir_lens.interfaces.functions import signature_of
from mlir_lens.interfaces.verification import RegionContract
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operation, Region
from mlir_lens.ir.terms import surely_differ


def is_well_formed(op: Operation) -> bool:
    """Whether an op has the parts that it should, of the right types. Its operands need not be defined."""
    if op.shape.definition is None:
        return op.shape.understood
    try:
        if not op.shape.understood or has_mistyped_operand(op) or own_fault(op):
            return False
        if op.shape.successors and any(branch_faults(op)):
            return False
        if "Terminator" in op.shape.traits and not _suits_its_parent(op):
            return False
        return not op.regions or all(map(_suits_its_op, op.regions))
    except InvalidIR:
        return False


def _suits_its_op(region: Region) -> bool:
    op = region.op
    if op.has("FunctionOpInterface"):
        # A function that is being typed has no return yet, and what is above the cursor still has its facts.
        return not (region.blocks and entry_fault(region, op.interface(RegionContract)))
    return not any(region_faults(region)) and all(
        _ends_rightly(block.ops[-1]) for block in region.blocks if block.ops
    )


def _ends_rightly(last: Operation) -> bool:
    contract = last.block.region.op.interface(RegionContract)
    return not contract or not last.has("Terminator") or not any(terminator_faults(last, contract))


def _suits_its_parent(terminator: Operation) -> bool:
    parent = terminator.block.region.op
    if terminator is not terminator.block.ops[-1] or not _ends_rightly(terminator):
        return False
    return (
        parent.has("FunctionOpInterface")
        or parent.is_root
        or not parent.shape.understood
        or is_well_formed(parent)
    )


def fits_signature(call: Operation, function: Operation) -> bool:
    try:
        signature = signature_of(function)
    except InvalidIR:
        return False
    given = [*(use.type for use in call.operands), *(result.type for result in call.results)]
    counts_agree = (len(call.operands), len(call.results)) == (len(signature.inputs), len(signature.results))
    return counts_agree and not any(map(surely_differ, given, [*signature.inputs, *signature.results]))
