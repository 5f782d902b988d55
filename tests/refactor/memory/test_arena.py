"""Buffers that share an arena never overlap while they are needed."""

from itertools import combinations
from random import Random

import pytest

from mlir_lens.analysis.memory.calls import functions_under
from mlir_lens.passes.arena import layout_of, pack_into_arenas
from mlir_lens.passes.arena.packing import Request, most_live, packed
from mlir_lens.passes.dealloc import insert_deallocs
from mlir_lens.workspace.document import Document
from support import LONG
from support.interpreter import run
from support.programs.ownership import leaking_program
from support.refactoring import applied, printed, rewritten

ARENA = "refactor.rewrite.arena"


def used(name, type_="memref<16xf32>", attributes=""):
    return (
        f"{name} = memref.alloc() {attributes} : {type_}\nlinalg.fill ins(%x : f32) outs({name} : {type_})\n"
    )


def layout(body, result=""):
    text = f"func.func @f(%x: f32, %n: index){result} {{\n{body}\n{'' if result else 'return'}\n}}"
    return layout_of(Document(text).chunks[0].statements[0])


@pytest.mark.parametrize("seed", range(10))
def test_packing(seed):
    random = Random(seed)
    starts = [random.randrange(200) for _ in range(100)]
    requests = [
        Request(64 * random.randint(1, 40), random.choice([4, 64]), at, at + random.randrange(15))
        for at in starts
    ]
    placed = [*zip(packed(requests), requests, strict=True)]
    assert all(offset % request.alignment == 0 for offset, request in placed)
    for (ours, first), (theirs, second) in combinations(placed, 2):
        is_apart = ours + first.size <= theirs or theirs + second.size <= ours
        assert is_apart or first.last < second.first or second.last < first.first
    assert max(offset + request.size for offset, request in placed) <= 1.05 * most_live(requests)


def test_spaces_and_alignments_are_kept():
    again = "linalg.fill ins(%x : f32) outs(%a : memref<3xf32>)"
    body = (
        used("%a", "memref<3xf32>")
        + used("%b", "memref<2xf32>", "{alignment = 128}")
        + used("%c", "memref<2xf32, 1>")
    )
    default, other = layout(body + again).arenas
    assert (default.alignment, default.slots[1].offset % 128, other.size, other.space.value) == (128, 0, 8, 1)


@pytest.mark.parametrize(
    ("body", "result", "reason"),
    [
        (used("%a") + "return %a : memref<16xf32>", " -> memref<16xf32>", "returned"),
        ("%a = memref.alloc(%n) : memref<?xf32>", "", "not static"),
        (used("%a", "memref<4294967296x4294967296xf32>"), "", "no machine"),
        (
            f"%p = arith.index_cast %n : index to i1\nscf.if %p {{ {used('%a', 'memref<9000000xf32>')} }}",
            "",
            "may not need it",
        ),
        (f"scf.forall (%i) in (%n) {{ {used('%a')} }}", "", "number of threads"),
        (
            f"%s = memref.alloca() : memref<16xf32>\n%r = affine.for %i = 0 to 4 iter_args(%o = %s) -> memref<16xf32> {{\n"
            f"{used('%a')}affine.yield %a : memref<16xf32> }}",
            "",
            "outlive the iteration",
        ),
    ],
)
def test_what_stays(body, result, reason):
    arenas, left_out = layout(body, result)
    assert not arenas
    assert [(value.name, reason in why) for value, why in left_out.items()] == [("%a", True)]


THREADS = f"""func.func private @work(%x: f32) {{
  scf.forall (%i, %j) = (2, 0) to (8, 2) step (2, 1) {{
    {used("%a")} {used("%b")} memref.copy %a, %b : memref<16xf32> to memref<16xf32>
    %y = affine.load %b[3] : memref<16xf32>
    vector.print %y : f32
  }}
  return
}}
func.func @main() {{
  %x = arith.constant 2.0 : f32
  call @work(%x) : (f32) -> ()
  return
}}"""


@pytest.mark.needs_mlir
@pytest.mark.parametrize("key", ["", "caller"])
def test_each_thread_has_its_own_place(key):
    text = applied(ARENA, THREADS, key)
    assert text.count("memref.alloc(") == 1
    assert "memref<768xi8>" in text
    assert ("llvm.align = 64" in text) == bool(key)
    assert printed(text) == ["2"] * 6


@pytest.mark.parametrize("seed", range(400 if LONG else 3))
def test_random_programs(seed):
    def pack(rewriter, op):
        module = [*op.ancestors()][-1]
        insert_deallocs(rewriter, module)
        for function in [*functions_under(module)]:
            pack_into_arenas(rewriter, function, from_caller=seed % 2 and function.symbol != "main")

    text = leaking_program(seed)
    before, after = run(text), run(rewritten(text, pack))
    assert (after.printed, after.trap, after.leaks) == (before.printed, None, 0)


def test_a_buffer_is_needed_as_long_as_a_tensor_shows_it():
    shown = "%t = bufferization.to_tensor %a restrict : memref<16xf32> to tensor<16xf32>\n"
    (arena,) = layout(f"{used('%a')}{shown}{used('%b')}%y = tensor.extract %t[%n] : tensor<16xf32>").arenas
    assert (arena.size, arena.last_op.name) == (128, "tensor.extract")
