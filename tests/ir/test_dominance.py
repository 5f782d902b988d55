"""Cycles between blocks, against a plain search."""

from itertools import product
from random import Random

import pytest

from mlir_lens.ir.dominance import share_a_cycle
from mlir_lens.workspace.document import Document


def reached(start, avoiding):
    found = [block for block in start.successors if block is not avoiding]
    for block in found:
        found += [other for other in block.successors if other is not avoiding and other not in found]
    return found


@pytest.mark.parametrize("seed", range(30))
def test_two_blocks_share_a_cycle_if_each_reaches_the_other(seed):
    random = Random(seed)
    branches = (
        f"^b{n}:\n cf.cond_br %p, ^b{random.randrange(7)}, ^b{random.randrange(n, 7)}\n" for n in range(6)
    )
    text = f"func.func @f(%p: i1) {{\n cf.br ^b0\n{''.join(branches)}^b6:\n return\n}}"
    blocks = Document(text).chunks[0].statements[0].regions[0].blocks
    for first, second, avoiding in product(blocks, repeat=3):
        expected = second in reached(first, avoiding) and first in reached(second, avoiding)
        assert share_a_cycle(first, second, avoiding) == expected
