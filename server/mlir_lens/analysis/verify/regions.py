"""The blocks of a region, their terminators, and the values that these pass on."""

from collections.abc import Iterator

from mlir_lens.analysis.verify.aliases import uses_broken_alias
from mlir_lens.analysis.verify.faults import Fault, Mention, Note, Unreadable, is_known
from mlir_lens.analysis.verify.matching import mismatch
from mlir_lens.analysis.verify.ops import is_unreliable, own_fault
from mlir_lens.analysis.verify.spelling import did_you_mean, nearest
from mlir_lens.interfaces.control_flow import Branch
from mlir_lens.interfaces.verification import RegionContract, types_of
from mlir_lens.ir.attributes import show_name
from mlir_lens.ir.nodes import Block, Label, Operand, Operation, Region
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.text.display import counted


def called(op: Operation) -> str:
    """How messages name an op."""
    return f"'{op.name}'" if op.symbol is None else f"@{show_name(op.symbol)}"


def label_faults(block: Block) -> Iterator[Fault]:
    region, label = block.region, block.label
    assert label
    op, first = region.op, region.block_named(label.name)
    if label.parsed.problem:
        yield Fault(op, "syntax", label.parsed.problem.message, Unreadable(block))
    elif first and first is not block:
        notes = [Note(first, "first defined here")]
        yield Fault(op, "redefined-block", f"{label.name} is already defined", block, notes)
    elif block is region.blocks[0] and op.parsed.understood and op.parsed.region_arguments[region.index]:
        message = f"the first block cannot have a label, as {called(op)} names its arguments itself"
        yield Fault(op, "syntax", message, block)


def is_faulty(op: Operation) -> bool:
    """Whether anything is wrong with the op itself or with the labels in it."""
    if is_unreliable(op) or (op.parsed.understood and own_fault(op)):
        return True
    for block in (block for region in op.regions for block in region.blocks):
        if block.label and (any(label_faults(block)) or _has_broken_alias(block, block.label)):
            return True
    return False


def _has_broken_alias(block: Block, label: Label) -> bool:
    used = label.parsed.aliases_used
    return bool(used) and uses_broken_alias(used, chunk_of(block.region.op).reader.terms)


def branch_faults(op: Operation) -> Iterator[Fault]:
    region, branch = op.block.region, op.interface(Branch)
    for number, name in enumerate(op.parsed.successors):
        target = region.block_named(name)
        if target is None:
            labels = [block.label for block in region.blocks if block.label]
            # A broken label, or an op that we cannot read, may hide the block.
            if not any(label.parsed.problem for label in labels):
                hint = did_you_mean(nearest(name, (label.name for label in labels)))
                yield Fault(
                    op, "undefined-block", f"{name} is not a block of this region{hint}", Mention(op, name)
                )
        elif target is region.blocks[0]:
            message = f"{name} is the first block of its region, and nothing may branch to that"
            yield Fault(op, "branch-mismatch", message, Mention(op, name))
        elif branch and not is_faulty(op):
            passed = branch.forwarded(op, number)
            found = mismatch(passed, types_of(target.arguments), f"'{op.name}' passes", name, "argument")
            if found and not is_faulty(region.op):
                notes = [Note(target, f"{name} is defined here")]
                yield Fault(op, "branch-mismatch", found.message, found.item or Mention(op, name), notes)


def region_faults(region: Region) -> Iterator[Fault]:
    """For a region of an op that is known, and in which nothing else was found wrong."""
    op, blocks = region.op, region.blocks
    is_old = op.parsed.definition and op.parsed.definition.last_release
    contract = None if is_old else op.interface(RegionContract)
    if len(blocks) > 1 and op.has("SingleBlock"):
        yield Fault(op, "invalid-op", f"a region of '{op.name}' can have only one block", blocks[1])
        return
    if not blocks:
        if contract and contract.may_be_empty(region):
            return
        if op.has("FunctionOpInterface") and not op.parsed.generic:
            yield Fault(op, "missing-terminator", f"{called(op)} has an empty body, with no return", region)
        elif contract and not op.parsed.generic:
            yield from _missing_yield(op, region, contract)
        return
    if found := entry_fault(region, contract):
        yield found
        return
    for block in blocks:
        yield from _ending_faults(block, contract)


def entry_fault(region: Region, contract: RegionContract | None) -> Fault | None:
    wanted = () if region.op.has("NoRegionArguments") else contract.entry_types(region) if contract else None
    if wanted is None:
        return None
    op, entry = region.op, region.blocks[0]
    found = mismatch(entry.arguments, wanted, "this block takes", called(op), "region argument")
    if found is None:
        return None
    message = found.message
    if found.item is None:
        taken = counted(len(entry.arguments), "argument")
        message = f"this block has {taken}, but {called(op)} gives it {len(wanted)}"
    return Fault(op, "invalid-op", message, found.item or entry)


def inserts_terminator(op: Operation) -> bool:
    contract = op.interface(RegionContract) or RegionContract
    return op.has("SingleBlockImplicitTerminator") and not op.parsed.generic and contract.adds_terminator


def misplaced_terminator(op: Operation) -> Fault | None:
    """For a terminator that is not the last op of its block."""
    owner, ops = op.block.region.op, op.block.ops
    following = ops[ops.index(op) + 1]
    if not is_known(owner) or is_faulty(owner) or is_faulty(following):
        return None
    message = f"'{op.name}' ends its block, so no op can follow it"
    return Fault(op, "misplaced-terminator", message, None, [Note(following, "this op follows it")])


def _ending_faults(block: Block, contract: RegionContract | None) -> Iterator[Fault]:
    last = block.ops[-1] if block.ops else None
    faults = [*_last_op_faults(block, last, contract)] if not last or is_known(last) else []
    if faults and not (last and last.has("Terminator") and is_faulty(last)):
        # A terminator further up has a fault of its own, which says more.
        yield from (
            () if any(op.has("Terminator") and misplaced_terminator(op) for op in block.ops[:-1]) else faults
        )


def _last_op_faults(block: Block, last: Operation | None, contract: RegionContract | None) -> Iterator[Fault]:
    region = block.region
    owner = region.op
    if last and last.has("Terminator"):
        yield from _terminator_faults(last, contract) if contract else ()
    elif inserts_terminator(owner):
        yield from _missing_yield(owner, region, contract) if contract else ()
    elif not owner.has("NoTerminator") or len(region.blocks) > 1:
        yield from _missing_terminator(block, contract)


def _missing_terminator(block: Block, contract: RegionContract | None) -> Iterator[Fault]:
    # What is left of a broken terminator may read like other ops.
    if any(op.parsed.problem for op in block.ops[-3:]):
        return
    need = "needs a terminator" + (f", such as '{contract.terminator(block.region)}'" if contract else "")
    if block.ops:
        last = block.ops[-1]
        yield Fault(last, "missing-terminator", f"the block ends with '{last.name}', but {need}")
    else:
        yield Fault(block.region.op, "missing-terminator", f"this block is empty, but {need}", block)


def _missing_yield(op: Operation, region: Region, contract: RegionContract) -> Iterator[Fault]:
    """The terminator that the syntax may leave out passes on nothing."""
    if wanted := contract.yielded_types(region):
        message = (
            f"'{op.name}' has {counted(len(wanted), contract.counterpart)}, "
            f"so its region has to end with '{contract.terminator(region)}'"
        )
        yield Fault(op, "missing-terminator", message)


def _terminator_faults(end: Operation, contract: RegionContract) -> Iterator[Fault]:
    region = end.block.region
    owner, name = region.op, contract.terminator(region)
    if end.name != name:
        if owner.has("SingleBlock"):
            message = f"this region of '{owner.name}' has to end with '{name}', not '{end.name}'"
            yield Fault(
                end, "misplaced-terminator", message, None, [Note(owner, "the region belongs to this op")]
            )
        return
    wanted = contract.yielded_types(region)
    returns = owner.has("FunctionOpInterface")
    giver = f"'{end.name}' {'returns' if returns else 'yields'}"
    passed = contract.yielded(end)
    if wanted is not None and (found := mismatch(passed, wanted, giver, called(owner), contract.counterpart)):
        notes = [Note(owner, f"the {contract.counterpart}s are declared here")]
        place = found.item if isinstance(found.item, Operand) else None
        yield Fault(end, "return-mismatch" if returns else "yield-mismatch", found.message, place, notes)
