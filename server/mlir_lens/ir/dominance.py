"""Which ops and blocks always run before which."""

from collections.abc import Collection, Sequence

from mlir_lens.ir.nodes import Block, Operation, Region, Value
from mlir_lens.ir.remembered import per_region


def is_before(first: Operation, second: Operation) -> bool:
    """For two ops of one region."""
    if first.rank is None and second.rank is None and first.offset != second.offset:
        return first.offset < second.offset
    return first.order < second.order


def reverse_postorder(entry: Block) -> list[Block]:
    return _postorder(entry, set())[::-1]


def _postorder(entry: Block, seen: set[Block]) -> list[Block]:
    """Of the blocks that are not yet `seen`."""
    order = []
    seen.add(entry)
    stack = [(entry, iter(entry.successors))]
    while stack:
        _, successors = stack[-1]
        following = next((other for other in successors if other not in seen), None)
        if following:
            seen.add(following)
            stack.append((following, iter(following.successors)))
        else:
            order.append(stack.pop()[0])
    return order


@per_region
def _predecessors(region: Region) -> dict[Block, list[Block]]:
    table: dict[Block, list[Block]] = {block: [] for block in region.blocks}
    for block in region.blocks:
        for successor in block.successors:
            table[successor].append(block)
    return table


def predecessors(block: Block) -> list[Block]:
    return _predecessors(block.region)[block]


@per_region
def _immediate_dominators(region: Region) -> dict[Block, Block]:
    """Cooper, Harvey and Kennedy's iteration. Unreachable blocks are left out."""
    order = reverse_postorder(region.blocks[0])
    rank = {block: number for number, block in enumerate(order)}
    parent = {order[0]: order[0]}
    changed = True
    while changed:
        changed = False
        for block in order[1:]:
            common, *others = [other for other in predecessors(block) if other in parent]
            for other in others:
                while other is not common:
                    if rank[other] > rank[common]:
                        other = parent[other]
                    else:
                        common = parent[common]
            if parent.get(block) is not common:
                parent[block], changed = common, True
    return parent


@per_region
def _dominated(region: Region) -> dict[Block, range]:
    """Numbers the blocks so that those which one dominates make a range, starting with its own number."""
    parent = _immediate_dominators(region)
    # A block is listed after its dominator.
    entry, *others = parent
    size = dict.fromkeys(parent, 1)
    for block in reversed(others):
        size[parent[block]] += size[block]
    ranges, free = {entry: range(size[entry])}, {entry: 1}
    for block in others:
        start = free[parent[block]]
        free[parent[block]] += size[block]
        ranges[block], free[block] = range(start, start + size[block]), start + 1
    return ranges


def is_reachable(block: Block) -> bool:
    return block in _immediate_dominators(block.region)


def block_dominates(first: Block, second: Block) -> bool:
    """For two blocks of one region. As in MLIR, every block dominates an unreachable one."""
    dominated = _dominated(first.region)
    return second not in dominated or dominated[second].start in dominated.get(first, ())


def _ancestor_in(region: Region, op: Operation) -> Operation | None:
    while not op.is_root:
        if op.block.region is region:
            return op
        op = op.block.region.op
    return None


def properly_dominates(first: Operation, second: Operation) -> bool:
    """Whether `first` has finished whenever `second` starts."""
    beside = _ancestor_in(first.block.region, second)
    if beside is None:
        return False
    if beside.block is first.block:
        return is_before(first, beside)
    return block_dominates(first.block, beside.block)


def is_available(value: Value, op: Operation) -> bool:
    """Whether `value` is defined whenever `op` starts."""
    owner, block = value.owner, op.block
    if owner is block:
        return True
    if isinstance(owner, Operation):
        return is_before(owner, op) if owner.block is block else properly_dominates(owner, op)
    beside = _ancestor_in(owner.region, op)
    return beside is not None and (beside.block is owner or block_dominates(owner, beside.block))


def _cycles(blocks: Sequence[Block], without: Block | None) -> dict[Block, list[Block]]:
    """Kosaraju's components: for each block on a cycle among these, all that are on one with it."""
    left = set(blocks) - {without}
    seen = {other for block in left for other in block.successors if other not in left}
    finished = [
        done for block in blocks if block in left and block not in seen for done in _postorder(block, seen)
    ]
    cycles: dict[Block, list[Block]] = {}
    for block in (block for block in reversed(finished) if block in left):
        left.remove(block)
        members = [block]
        for member in members:
            found = left.intersection(predecessors(member))
            left -= found
            members += found
        if members[1:] or block in block.successors:
            cycles.update(dict.fromkeys(members, members))
    return cycles


@per_region
def _cycles_without(region: Region) -> dict[Block | None, dict[Block, list[Block]]]:
    """It starts with those of the whole region, and is filled in as it is asked."""
    return {None: _cycles(region.blocks, None)}


def share_a_cycle(first: Block, second: Block, avoiding: Block) -> bool:
    """Whether branches lead from each of two blocks to the other, without passing a third."""
    known = _cycles_without(first.region)
    cycle = known[None].get(first)
    if cycle is None or known[None].get(second) is not cycle:
        return False
    if known[None].get(avoiding) is not cycle:
        return True
    if avoiding not in known:
        known[avoiding] = _cycles(cycle, avoiding)
    return first in known[avoiding] and known[avoiding][first] is known[avoiding].get(second)


def reaches(start: Block, goal: Block, avoiding: Collection[Block] = ()) -> bool:
    """Whether one or more branches lead from `start` to `goal`."""
    seen, pending = set(avoiding), start.successors
    while pending:
        block = pending.pop()
        if block not in seen:
            if block is goal:
                return True
            seen.add(block)
            pending += block.successors
    return False
