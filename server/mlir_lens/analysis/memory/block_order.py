"""The blocks of a region in an order in which they can run, with each loop among them kept together."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from mlir_lens.ir.dominance import predecessors, reverse_postorder
from mlir_lens.ir.nodes import Block, Region
from mlir_lens.ir.remembered import per_region
from mlir_lens.pausing import checkpoint


class Cycle(NamedTuple):
    """Blocks that can all be reached from each other. `parts` starts with `head`."""

    head: Block
    parts: Sequence[Block | Cycle]
    members: frozenset[Block]


@per_region
def running_order(region: Region) -> Sequence[Block | Cycle]:
    """A jump leads to a later part, or to the head of a cycle around it. Unreachable blocks are left out."""
    return _parts(reverse_postorder(region.blocks[0]), None) if region.blocks else ()


@per_region
def blocks_on_cycles(region: Region) -> set[Block]:
    return {block for part in running_order(region) if isinstance(part, Cycle) for block in part.members}


def _parts(order: list[Block], head: Block | None) -> list[Block | Cycle]:
    """Kosaraju's strong components, with the jumps to `head` left out."""
    parts: list[Block | Cycle] = []
    rank = {block: number for number, block in enumerate(order)}
    unplaced = set(order)
    for first in order:
        if first not in unplaced:
            continue
        checkpoint()
        unplaced.remove(first)
        members = [first]
        for block in members:
            for other in predecessors(block) if block is not head else ():
                if other in unplaced:
                    unplaced.remove(other)
                    members.append(other)
        if members[1:] or (first is not head and first in predecessors(first)):
            parts.append(
                Cycle(first, _parts(sorted(members, key=rank.__getitem__), first), frozenset(members))
            )
        else:
            parts.append(first)
    return parts
