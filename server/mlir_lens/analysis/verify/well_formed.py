"""The guard in front of the ops' models, which may then take the parts of an op for granted.

The verifier keeps quiet about a fault that follows from another. This has to notice them all.
"""

from collections.abc import Sequence

from mlir_lens.analysis.verify.ops import has_mistyped_operand, own_fault, profile_of
from mlir_lens.analysis.verify.regions import entry_fault, inserts_terminator
from mlir_lens.interfaces.control_flow import Branch
from mlir_lens.interfaces.functions import signature_of
from mlir_lens.interfaces.verification import RegionContract, Types, types_of
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Block, Operand, Operation, Region, Value
from mlir_lens.ir.terms import surely_differ


def is_well_formed(op: Operation) -> bool:
    """Whether an op has the parts that it should, of the right types. Its operands need not be defined."""
    parsed = op.parsed
    if parsed.definition is None or not parsed.understood:
        return parsed.understood
    if has_mistyped_operand(op):
        return False
    if not op.regions and "Terminator" not in parsed.traits and profile_of(op).is_plain:
        return True
    try:
        return (
            not own_fault(op)
            and (not parsed.successors or _suits_its_successors(op))
            and ("Terminator" not in parsed.traits or _suits_its_parent(op))
            and all(map(_suits_its_op, op.regions))
        )
    except InvalidIR:
        return False


def fits_signature(call: Operation, function: Operation) -> bool:
    try:
        signature = signature_of(function)
    except InvalidIR:
        return False
    return _fit(call.operands, signature.inputs) and _fit(call.results, signature.results)


def _fit(given: Sequence[Operand] | Sequence[Value], wanted: Types) -> bool:
    return len(given) == len(wanted) and not any(map(surely_differ, types_of(given), wanted))


def _suits_its_successors(op: Operation) -> bool:
    branch = op.interface(Branch)
    for number, label in enumerate(op.parsed.successors):
        target = op.block.region.block_named(label)
        if target is None or (branch and not _fit(branch.forwarded(op, number), types_of(target.arguments))):
            return False
    return True


def _suits_its_parent(terminator: Operation) -> bool:
    block, definition = terminator.block, terminator.parsed.definition
    parent = block.region.op
    if terminator is not block.ops[-1] or (
        definition and definition.parents and parent.name not in definition.parents
    ):
        return False
    if parent.parsed.definition is None or terminator.parsed.successors:
        return True
    if len(block.region.blocks) > 1 or parent.has("FunctionOpInterface"):
        return parent.parsed.understood and _ends_rightly(block, parent.interface(RegionContract))
    return is_well_formed(parent)


def _suits_its_op(region: Region) -> bool:
    op, blocks = region.op, region.blocks
    contract = op.interface(RegionContract)
    if blocks and (entry_fault(region, contract) or (blocks[1:] and op.has("SingleBlock"))):
        return False
    # A function that is being typed has no return yet, and what is above the cursor still has its facts.
    if contract is None or op.has("FunctionOpInterface"):
        return True
    if not blocks:
        return not contract.yielded_types(region) or contract.may_be_empty(region)
    return all(_ends_rightly(block, contract) for block in blocks)


def _ends_rightly(block: Block, contract: RegionContract | None) -> bool:
    region, last = block.region, block.ops[-1] if block.ops else None
    wanted = contract.yielded_types(region) if contract else None
    if contract and last and last.name == contract.terminator(region):
        return last.parsed.understood and (wanted is None or _fit(contract.yielded(last), wanted))
    if contract is None or not region.op.has("SingleBlock"):
        return True
    return not wanted and not block.terminator and inserts_terminator(region.op)
