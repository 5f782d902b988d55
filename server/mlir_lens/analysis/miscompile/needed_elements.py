"""Which elements of a tensor a program goes on to read, where constant indices tell."""

from collections.abc import Callable

from mlir_lens.analysis.miscompile import boxes
from mlir_lens.analysis.miscompile.boxes import Box
from mlir_lens.analysis.one_shot.facts import TensorFacts
from mlir_lens.interfaces.unseen_accesses import WritesPartly
from mlir_lens.ir.nodes import Operand, Value

_MOST_BOXES = 64
# Past this many updates in a row, what is left counts as needed.
_MOST_UPDATES = 128


def needed_elements(
    read: Operand, facts: TensorFacts, unseen_read: Callable[[Operand], object]
) -> list[Box] | None:
    """`None` stands for any element. An update needs those that it leaves alone and that are read later."""
    result = _updated(read, facts)
    if result is None:
        box = boxes.box_at(read)
        return None if box is None else [box]
    whole = boxes.whole_box(result)
    needed: list[Box] = []
    reached = [(result, None if whole is None else _left_by(read, [whole]))]
    for value, left in reached:
        for use in facts.uses(value) if left != [] else ():
            if (following := _updated(use, facts)) and len(reached) < _MOST_UPDATES:
                reached.append((following, left and _left_by(use, left)))
            elif (following or facts.needs_contents(use) or unseen_read(use)) and not _reads_back(read, use):
                if left is None:
                    return None
                box = None if following else boxes.box_at(use)
                needed += left if box is None else boxes.within(left, box)
    return needed


def _updated(use: Operand, facts: TensorFacts) -> Value | None:
    """The result, if the op replaces a part of this operand and passes on the rest."""
    access, model = facts.access(use), use.op.interface(WritesPartly)
    if not access.writes or len(access.links) != 1:
        return None
    is_update = boxes.box_at(use) is not None or (not access.reads and model and model.gap(use))
    return access.links[0].value if is_update else None


def _left_by(write: Operand, left: list[Box]) -> list[Box] | None:
    """What remains of these boxes after the write, or `None` if that is too much to follow."""
    place, box = boxes.place_at(write), boxes.box_at(write)
    if box is None or (place and place.is_masked):
        return left
    rest = [part for gap in left for part in boxes.without(gap, box)]
    return rest if len(rest) <= _MOST_BOXES else None


def _reads_back(write: Operand, read: Operand) -> bool:
    """Whether the read takes just the lanes that the masked write gave."""
    ours, theirs = boxes.place_at(write), boxes.place_at(read)
    masks = [[use.value for use in it.op.segment("mask")] for it in (write, read)]
    if ours is None or theirs is None or not masks[0] or masks[0] != masks[1]:
        return False
    return boxes.box_of(ours.slice) == boxes.box_of(theirs.slice) and ours.arrangement == theirs.arrangement
