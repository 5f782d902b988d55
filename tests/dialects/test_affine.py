"""Inline maps, trip counts and DMA effects. syntax_samples/affine.mlir has the plain syntax."""

import pytest

from mlir_lens.analysis.index_values import IndexValues
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.interfaces.effects import declares_effects
from mlir_lens.syntax.layout import name_at, repeated_spans
from support.op_fixtures import effects, find

MEMREF = "memref<?x?xf32>"


@pytest.mark.parametrize(
    ("subscripts", "operands", "map_"),
    [
        ("%i, %j", "%i %j", "(d0, d1) -> (d0, d1)"),
        ("%i, %i + 1", "%i", "(d0) -> (d0, d0 + 1)"),
        ("symbol(%j), %i", "%i %j", "(d0)[s0] -> (s0, d0)"),
        ("symbol(%j), %j", "%j", "()[s0] -> (s0, s0)"),
        ("%i - 2 * %j, -(%j + 1) mod 4", "%i %j", "(d0, d1) -> (d0 - d1 * 2, (-(d1 + 1)) mod 4)"),
        ("7 floordiv 2, 0", "", "() -> (3, 0)"),
    ],
)
def test_subscripts_become_a_map(subscripts, operands, map_):
    op = find(f"%a = affine.load %m[{subscripts}] : {MEMREF}")
    assert [use.name for use in op.segment("indices")] == operands.split()
    assert op.attributes["map"].text == f"affine_map<{map_}>"


def test_ops_that_differ_only_in_repeated_names_are_told_apart():
    loads = f"%a = affine.load %m[%i, %i] : {MEMREF}\n%b = affine.load %m[%i, %j] : {MEMREF}\nreturn"
    assert len(find(loads, "affine.load").operands) == 3


def test_a_repeated_name_is_found():
    op = find(f"%a = affine.load %m[%i, %i + 1] : {MEMREF}")
    [again] = repeated_spans(op.operands[1])
    assert name_at(op, again.start) == (op.operands[1], again)


@pytest.mark.parametrize(
    ("loop", "count"),
    [
        ("affine.for %k = 1 to 8 step 2", 4),
        ("affine.for %k = -2 to %c4", 6),
        ("affine.for %k = 0 to min affine_map<()[s0] -> (s0 * 2, 10)>()[%c4]", 8),
        ("affine.for %k = 0 to %i", None),
        ("affine.parallel (%k, %l) = (0, max(1, 2)) to (symbol(%c4), 8) step (1, 2)", 12),
        ("affine.parallel (%k) = (%i) to (8)", None),
    ],
)
def test_trip_count(loop, count):
    op = find(loop + " {}")
    assert op.interface(RegionFlow).trip_count(op) == count


def test_equal_applications_are_known_to_be_equal():
    op = find(
        "%a = affine.apply affine_map<(d0)[s0] -> (d0 + s0)>(%i)[%c4]\n"
        "%b = affine.apply affine_map<(d0) -> (d0 + 4)>(%i)\n"
        '"use"(%a, %b, %i) : (index, index, index) -> ()',
        "use",
    )
    assert [IndexValues().equal(op.operands[0], use) for use in op.operands[1:]] == [True, False]


def test_dma_effects():
    start = find(f"affine.dma_start %m[%i, %i], %m[%i, %j], %tag[0], %i : {MEMREF}, {MEMREF}, memref<1xi32>")
    wait = find("affine.dma_wait %tag[0], %i : memref<1xi32>")
    assert (effects(start), declares_effects(start)) == ([("read", 0), ("write", 2), ("read", 5)], True)
    assert (effects(wait), declares_effects(wait)) == ([("read", 0)], False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"%a = affine.load %m[%i * %j, 0] : {MEMREF}", "this is not affine"),
        (f"%a = affine.load %m[{'(' * 5000}] : {MEMREF}", "nested too deeply"),
        ("%a = affine.apply affine_map<(d0) -> (d0)>()[%i]", "takes 1 dimensions and 0 symbols"),
        ("affine.for %k = 0 to affine_map<() -> (1, 2)>() {}", "needs 'min'"),
        ("affine.parallel (%k) = (0, 0) to (1) {}", "1 loops are given 2 lower bounds"),
    ],
    ids=range(5),
)
def test_mistakes(text, message):
    assert message in find(text).parsed.problem.message
