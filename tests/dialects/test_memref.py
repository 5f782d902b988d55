"""Sizes and DMA effects. syntax_samples/memref.mlir has the syntax."""

import pytest

from mlir_lens.analysis.index_values import IndexValues
from mlir_lens.interfaces.effects import declares_effects
from support.op_fixtures import effects, find

ALLOC = "%a = memref.alloc(%i, %j) : memref<?x4x?xf32>\n"
STRIDED = "memref<?x?xf32, strided<[?, 1]>>"


@pytest.mark.parametrize(
    ("view", "type_", "size"),
    [
        ("memref.cast %a : memref<?x4x?xf32> to", "memref<?x?x?xf32>", "%i"),
        ("memref.subview %a[0, 0, 0] [%j, 1, %i] [1, 1, 1] : memref<?x4x?xf32> to", STRIDED, "%j"),
        (
            "memref.transpose %a (a, b, c) -> (c, b, a) : memref<?x4x?xf32> to",
            "memref<?x4x?xf32, strided<[1, ?, ?]>>",
            "%j",
        ),
    ],
)
def test_the_first_size_is_traced_to_its_operand(view, type_, size):
    op = find(
        f"{ALLOC}%v = {view} {type_}\n%c0 = arith.constant 0 : index\n%d = memref.dim %v, %c0 : {type_}\n"
        '"use"(%d, %i, %j) : (index, index, index) -> ()',
        "use",
    )
    assert [use.name for use in op.operands[1:] if IndexValues().equal(op.operands[0], use)] == [size]


def test_dma_effects_are_known_to_us_but_not_to_passes():
    start = find(
        "memref.dma_start %tag[%i], %tag[%j], %i, %tag[%i] : memref<1xi32>, memref<1xi32>, memref<1xi32>"
    )
    wait = find("memref.dma_wait %tag[%i], %i : memref<1xi32>")
    assert effects(start) == [("read", 0), ("write", 2), ("read", 5)]
    assert effects(wait) == [("read", 0)]
    assert not declares_effects(start)
    assert not declares_effects(wait)


def test_a_stride_needs_its_element_count():
    op = find("memref.dma_start %tag[%i], %tag[%j], %i, %tag[%i], %j : memref<1xi32>")
    assert "a strided transfer takes" in op.parsed.problem.message
