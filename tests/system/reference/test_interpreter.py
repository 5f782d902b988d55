"""The interpreter that judges our edits agrees with compiled programs, and notices what they would not."""

import pytest

from support import LONG
from support.compiled import bufferized_by_mlir
from support.interpreter import run
from support.programs import functions, loops, mixed, patterns
from support.refactoring import printed

PROGRAMS = [
    functions.memref_functions,
    functions.tensor_functions,
    loops.memref_loop,
    loops.tensor_loop,
    loops.allocating_nest,
    mixed.mixed_program,
    patterns.patterns("update", "insert", "tiles", "carry", "store"),
]


@pytest.mark.needs_mlir
@pytest.mark.parametrize("program", PROGRAMS)
def test_it_prints_what_the_compiled_program_prints(program):
    """Both run MLIR's bufferization of the program, so that its miscompiles make no difference."""
    compared = 0
    for text in filter(None, bufferized_by_mlir([program(seed) for seed in range(40 if LONG else 2)])):
        outcome = run(text)
        if not outcome.trap:
            words = " ".join(printed(text)).replace(",", " ,").split()
            assert outcome._replace(printed=words).refines(outcome), text
            compared += 1
    assert compared


def outcome(*lines):
    start = (
        "%c0 = arith.constant 0 : index\n%c2 = arith.constant 2 : index\n%m = memref.alloc() : memref<2xi32>"
    )
    return run("\n".join(["func.func @main() {", start, *lines, "return", "}"]))


FREE, LOAD = "memref.dealloc %m : memref<2xi32>", "%x = memref.load %m[%c0] : memref<2xi32>"


@pytest.mark.parametrize(
    ("lines", "trap"),
    [
        ([FREE, FREE], "a double free"),
        ([FREE, LOAD], "use after free"),
        ([LOAD.replace("%c0", "%c2")], "outside"),
        (["%q = arith.remui %c2, %c0 : index"], "a division by zero"),
        (["%q = affine.apply affine_map<()[a, b] -> (a mod b)>()[%c2, %c0]"], "a division by zero"),
        (["%s = memref.alloca() : memref<2xi32>", FREE.replace("%m", "%s")], "a free of a stack buffer"),
        (["%v = memref.subview %m[1] [1] [1] : memref<2xi32> to memref<1xi32>"], "not of the type"),
    ],
)
def test_undefined_behaviour_traps(lines, trap):
    assert trap in outcome(*lines).trap


def test_what_nothing_wrote_is_poison_and_what_nothing_freed_is_a_leak():
    leaking = outcome(LOAD, "vector.print %x : i32")
    assert (leaking.printed, leaking.leaks, leaking.peak_bytes, outcome(FREE).leaks) == (["?"], 1, 8, 0)
