"""When buffers live, and what happens to them. Lines count from the function's own, which is 0."""

import pytest

from mlir_lens.ide.costs.amounts import headline
from mlir_lens.ide.costs.lenses import cost_headline, functions_with_costs, timeline_for
from mlir_lens.ide.picture.drawing import functions_of
from mlir_lens.refactor.bufferize.files import bufferized
from mlir_lens.text.positions import span_on_line
from mlir_lens.workspace.document import Document
from support import ROOT, SHARED

M, T = "memref<4xf32>", "tensor<4xf32>"
LOOP = "scf.for %i = %n to %n step %n"


def function(*body, result=""):
    lines = [f"func.func @f(%m: {M}, %t: {T}, %x: f32, %n: index, %p: i1){result} {{", *body]
    return "\n".join(lines + ["return"] * (not result) + ["}\n"])


def timelines(document):
    return [timeline_for(document, function) for function in functions_of(document)]


def check(text, summary, **lives):
    """Each of `lives` is `first-last: event line, ...` for the buffer of that name."""
    timeline = timelines(Document(text))[0]
    found = {
        it.name[1:]: f"{timeline.ops[it.first].line}-{timeline.ops[it.last].line}: "
        + ", ".join(f"{event.kind} {event.op.line}" for event in it.events)
        for it in timeline.lifetimes
    }
    assert (headline(timeline), {name: found.get(name) for name in lives}) == (summary, lives)


def test_a_memref_lives_until_its_dealloc_through_views():
    text = function(
        f"%a = memref.alloc() : {M}",
        f"%v = memref.cast %a : {M} to memref<?xf32>",
        "memref.store %x, %v[%n] : memref<?xf32>",
        f"memref.copy %a, %m : {M} to {M}",
        f"%b = memref.alloca() : {M}",
        f"memref.dealloc %a : {M}",
    )
    check(
        text,
        "1 allocation · 1 copy · 32 B peak, 16 B needed",
        a="1-4: write 3, read 4, free 6",
        m="0-7: copy 4",
    )


def test_buffers_that_are_never_live_together_share_the_peak():
    text = function(
        f"%a = memref.alloc() : {M}",
        f"linalg.copy ins(%m : {M}) outs(%a : {M})",
        f"%b = memref.alloc() : {M}",
    )
    check(text, "1 allocation · 1 copy · 32 B peak, 16 B needed", a="1-2: copy 2", b="3-3: ")


def test_a_clone_allocates_and_copies():
    text = function(f"%a = bufferization.clone %m : {M} to {M}", f"%y = memref.load %a[%n] : {M}")
    check(text, "1 allocation · 1 copy · 16 B peak", a="1-2: copy 1, read 2", m="0-3: read 1")


def test_a_use_in_a_loop_lasts_for_the_loop():
    text = function(
        f"%a = memref.alloc() : {M}",
        f"{LOOP} {{",
        f"memref.store %x, %a[%n] : {M}",
        f"%b = memref.alloc() : {M}",
        "}",
    )
    check(text, "0 allocations · 0 copies · ≥ 64 B peak, 32 B needed", a="1-4: write 3", b="4-4: ")


def test_a_use_of_either_buffer_is_one_of_both():
    text = function(
        f"%a = memref.alloc() : {M}",
        f"%s = arith.select %p, %a, %m : {M}",
        f"%y = memref.load %s[%n] : {M}",
    )
    check(text, "1 allocation · 0 copies · 16 B peak", a="1-3: read 3", m="0-4: read 3")


def test_a_buffer_that_an_unknown_op_may_keep_lives_to_the_end():
    text = function(f"%a = memref.alloc() : {M}", f'"t.keep"(%a) : ({M}) -> ()', f"%b = memref.alloc() : {M}")
    check(text, "1 allocation · 0 copies · 32 B peak", a="1-4: unknown 2")


def test_a_memref_is_followed_into_a_tensor():
    text = function(
        f"%a = memref.alloc() : {M}",
        f"%w = bufferization.to_tensor %a restrict : {M} to {T}",
        f"%y = tensor.extract %w[%n] : {T}",
        f"%b = memref.alloc() : {M}",
    )
    check(text, "1 allocation · 0 copies · 32 B peak, 16 B needed", a="1-3: read 3")


def test_a_dynamic_size_makes_the_peak_a_lower_bound():
    text = function("%a = memref.alloc(%n) : memref<?xf32>", f"%b = memref.alloc() : {M}")
    check(text, "0 allocations · 0 copies · ≥ 16 B peak")


def test_a_tensor_copy_reads_one_buffer_and_fills_another():
    text = function(
        f"%u = tensor.insert %x into %t[%n] : {T}", f"return %t, %u : {T}, {T}", result=f" -> ({T}, {T})"
    )
    check(
        text,
        "1 allocation · 1 copy · 32 B peak, 16 B needed",
        t="0-2: read 1, read 2",
        u="1-2: copy 1, read 1, write 1, read 2",
    )


CALLER = function(f"%r = call @g(%m) : ({M}) -> {M}", f"%y = memref.load %r[%n] : {M}")
CALLEE = f"func.func @g(%m: {M}) -> {M} {{\n%a = memref.alloc() : {M}\nreturn %a : {M}\n}}\n"


def test_a_caller_follows_an_edit_to_its_callee():
    document = Document(CALLER + CALLEE)
    caller = next(functions_of(document))
    assert cost_headline(document, caller) == "0 allocations (+1 by a callee) · 0 copies · 16 B peak"
    document.edit(span_on_line(7, 8, 9), "m")
    assert cost_headline(document, caller) == "0 allocations · 0 copies · 16 B peak"


def test_the_lens_stands_on_memref_functions_that_allocate():
    plain = f"func.func @plain(%m: {M}) {{\nreturn\n}}\nfunc.func private @declared() -> {M}\n"
    assert [it.symbol for it in functions_with_costs(Document(plain + CALLEE))] == ["g"]


@pytest.mark.parametrize(
    "path",
    [
        ROOT / "examples/tour.mlir",
        pytest.param(SHARED / "corpus/models/resnet50.mlir", marks=pytest.mark.needs_shared),
    ],
    ids=lambda path: path.name,
)
def test_bufferizing_keeps_the_figures(path):
    before = Document(path.read_text())
    after = before.with_text(bufferized(before).text)
    figures = [
        [(*it.figures[1:4], it.figures.live_bytes) for it in timelines(side)] for side in (before, after)
    ]
    assert figures[0] == figures[1] and all(figures[0][0])


def test_the_peak_is_a_lower_bound_where_mlir_decides_at_run_time_what_to_free():
    text = """func.func @f(%t: tensor<4xf32>, %x: f32, %p: i1) -> f32 {
      %new = tensor.splat %x : tensor<4xf32>
      %either = arith.select %p, %t, %new : tensor<4xf32>
      %i = arith.constant 0 : index
      %y = tensor.extract %either[%i] : tensor<4xf32>
      return %y : f32
    }"""
    assert "≥ 16 B peak" in headline(timelines(Document(text))[0])
