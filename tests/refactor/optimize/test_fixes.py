"""What each fix gains, and where it must hold back."""

import pytest

from support import SHARED
from support.compiled import OPTIONS, through_mlir
from support.optimize import optimized
from support.refactoring import applied, check_declined, check_not_offered, outcomes

T = "tensor<4x4xf32>"
OVER, MAPS, OWN = (
    f"refactor.rewrite.{name}" for name in ("writeOverInput", "readThroughMaps", "ownDestination")
)


def function(*lines, returns=T):
    body = "\n".join(f"  {line}" for line in lines)
    return f"func.func @f(%x: $T, %z: f32, %n: index) -> ({returns}) {{\n{body}\n}}\n".replace("$T", T)


def unary(name, source, destination, type_="$T", op="exp"):
    return f"{name} = linalg.{op} ins({source} : {type_}) outs({destination} : {type_}) -> {type_}"


def product(name, left, right, destination):
    return f"{name} = linalg.matmul ins({left}, {right} : $T, $T) outs({destination} : $T) -> $T"


EMPTY = "%e = tensor.empty() : $T"
ZEROS = "%zeros = linalg.fill ins(%z : f32) outs(%e : $T) -> $T"
TRANSPOSE = "%t = $0linalg.transpose ins(%x : $T) outs(%e : $T) permutation = [1, 0]"
TWO_PRODUCTS = function(
    EMPTY, ZEROS, product("%a", "%x", "%x", "%zeros"), product("%b", "%a", "%x", "%zeros"), "return %b : $T"
)


def after(text, **request):
    (pair,) = optimized(text, **request)[1].figures.values()
    return pair[1].allocations, pair[1].copies


def test_a_chain_of_elementwise_ops_takes_one_buffer_and_spares_the_argument():
    text = function(
        EMPTY, unary("%a", "%x", "%e"), unary("%b", "%a", "%e"), unary("%c", "%b", "%e"), "return %c : $T"
    )
    assert after(text) == (1, 0)
    assert "outs(%x" not in optimized(text)[0]


def test_an_input_that_is_read_later_or_in_another_order_is_not_written_over():
    start = [EMPTY, unary("%a", "%x", "%e")]
    late = "%v = tensor.extract_slice %a[0, 0] [4, 4] [1, 1] : $T to $T"
    check_not_offered(
        OVER, function(*start, late, unary("%b", "%a", "%e").replace("= ", "= $0"), "return %v : $T")
    )
    check_not_offered(OVER, function(*start, TRANSPOSE.replace("%x", "%a"), "return %t : $T"))


def test_a_transpose_is_read_through_slices():
    part = "%s = tensor.extract_slice %t[%n, 0] [2, 4] [1, 1] : $T to tensor<2x4xf32>"
    use = "%r = linalg.matmul ins(%s, %x : tensor<2x4xf32>, $T) outs(%o : tensor<2x4xf32>) -> tensor<2x4xf32>"
    lines = [
        EMPTY,
        TRANSPOSE,
        part,
        "%o = tensor.splat %z : tensor<2x4xf32>",
        use,
        "return %r : tensor<2x4xf32>",
    ]
    edited = applied(MAPS, function(*lines, returns="tensor<2x4xf32>"))
    assert f"%s = tensor.extract_slice %x[0, %n] [4, 2] [1, 1] : {T} to tensor<4x2xf32>" in edited
    assert "(d0, d1, d2) -> (d2, d0)" in edited
    assert "transpose" not in edited


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        (["return %t : $T"], "func.return on line 4 cannot read %t"),
        ([product("%r", "%t", "%t", "%x"), "return %r : $T"], "%x is also written"),
        ([product("%r", "%x", "%x", "%t"), "return %r : $T"], "cannot read %t"),
    ],
)
def test_a_transpose_that_has_to_be_made(lines, reason):
    check_declined(MAPS, function(EMPTY, TRANSPOSE, *lines), reason)


def test_titles_state_the_gain():
    titles = {
        it for kind in (OWN, "refactor.rewrite.optimize") for it in outcomes(TWO_PRODUCTS, [kind]).values()
    }
    assert sorted(titles) == [
        "Give this op its own linalg.fill (saves a copy of 64 B)",
        "Give this op its own linalg.fill in a bufferization.alloc_tensor (saves a copy of 64 B)",
        "Optimize memory (1 → 0 copies)",
        "Optimize memory, bufferize and free",
    ]


@pytest.mark.needs_mlir
@pytest.mark.parametrize(("run_line", "copies"), [("--cse", 0), ("", 1)])
def test_the_form_that_survives_cse_is_chosen_where_the_run_line_has_one(run_line, copies):
    text = (
        f"// RUN: mlir-opt %s {run_line} --one-shot-bufferize=bufferize-function-boundaries\n{TWO_PRODUCTS}"
    )
    edited, _ = optimized(text, None, stops_at_tensors=True)
    (compiled,) = through_mlir([edited], "--cse", f"--one-shot-bufferize={OPTIONS}")
    assert compiled.count("memref.copy") == copies


def test_the_gain_counts_the_copy_that_cse_would_cause():
    apart, _ = optimized(TWO_PRODUCTS, stops_at_tensors=True)
    text = f"// RUN: mlir-opt %s -cse -one-shot-bufferize=bufferize-function-boundaries\n{apart}"
    assert "Optimize memory (1 → 0 copies)" in outcomes(text, ["refactor.rewrite.optimize"]).values()


def test_a_tensor_that_is_sliced_and_inserted_into_stays_one():
    half, place = "tensor<2x4xf32>", "[0, 0] [2, 4] [1, 1]"
    lines = [EMPTY, f"%s = tensor.extract_slice %e{place} : $T to {half}"]
    lines += [f"%f = linalg.fill ins(%z : f32) outs(%s : {half}) -> {half}"]
    lines += [f"%r = $0tensor.insert_slice %f into %e{place} : {half} into $T", "return %r : $T"]
    check_not_offered(OWN, function(*lines))


def test_the_parts_of_a_concat_are_computed_in_it():
    lines = [EMPTY, unary("%a", "%x", "%e"), unary("%b", "%x", "%e", op="log")]
    lines += ["%c = tensor.concat dim(1) %b, %a : ($T, $T) -> tensor<4x8xf32>", "return %c : tensor<4x8xf32>"]
    assert after(function(*lines, returns="tensor<4x8xf32>")) == (1, 0)


def test_a_residual_lives_on_in_the_middle_of_its_pad():
    region = "{ ^bb0(%i: index, %j: index): tensor.yield %z : f32 }"
    lines = [EMPTY, ZEROS, unary("%a", "%x", "%e"), "%w = arith.constant dense<1.0> : tensor<3x3xf32>"]
    lines += [f"%p = tensor.pad %a low[1, 1] high[1, 1] {region} : $T to tensor<6x6xf32>"]
    lines += ["%c = linalg.conv_2d ins(%p, %w : tensor<6x6xf32>, tensor<3x3xf32>) outs(%zeros : $T) -> $T"]
    lines += ["%r = linalg.add ins(%c, %a : $T, $T) outs(%e : $T) -> $T", "return %r : $T"]
    assert after(function(*lines)) == (2, 0)


@pytest.mark.needs_mlir
def test_repeated_weights_are_read_by_a_contraction():
    batch = "tensor<2x4x4xf32>"
    lines = [
        EMPTY,
        TRANSPOSE.replace("$0", ""),
        f"%be = tensor.empty() : {batch}",
        f"%l = tensor.splat %z : {batch}",
    ]
    lines += [f"%w = linalg.broadcast ins(%t : $T) outs(%be : {batch}) dimensions = [0]"]
    lines += [f"%o = linalg.fill ins(%z : f32) outs(%be : {batch}) -> {batch}"]
    lines += [f"%r = linalg.batch_matmul ins(%l, %w : {batch}, {batch}) outs(%o : {batch}) -> {batch}"]
    text, _ = optimized(function(*lines, f"return %r : {batch}", returns=batch))
    assert (text.count("memref.alloc("), text.count("linalg.contract")) == (2, 1)
    assert "(d0, d1, d2, d3) -> (d2, d3)" in text
    assert through_mlir([text]) != [None]


def test_a_pad_of_dynamic_size():
    loose = "tensor<?xf32>"
    lines = [
        f"%e = tensor.empty(%n) : {loose}",
        f"%a = linalg.fill ins(%z : f32) outs(%e : {loose}) -> {loose}",
    ]
    region = "{ ^bb0(%i: index): tensor.yield %z : f32 }"
    lines += [f"%p = tensor.pad %a low[%n] high[1] {region} : {loose} to {loose}", f"return %p : {loose}"]
    assert after(function(*lines, returns=loose)) == (1, 0)


def test_what_a_loop_allocates_is_hoisted_and_freed():
    loop = [
        "%c1 = arith.constant 1 : index",
        "%r = scf.for %i = %c1 to %n step %c1 iter_args(%acc = %x) -> $T {",
    ]
    loop += [EMPTY, unary("%a", "%acc", "%e"), product("%b", "%a", "%a", "%acc"), "scf.yield %b : $T", "}"]
    text, _ = optimized(function(*loop, "return %r : $T"))
    assert (
        text.index("memref.alloc")
        < text.index("scf.for")
        < text.index("scf.yield")
        < text.index("memref.dealloc")
    )


def test_a_second_run_changes_nothing():
    once, _ = optimized(TWO_PRODUCTS, stops_at_tensors=True)
    assert optimized(once, stops_at_tensors=True)[0] == once != TWO_PRODUCTS


@pytest.mark.needs_shared
@pytest.mark.parametrize(
    ("name", "allocations"),
    [
        ("constant-accumulator", 0),
        ("empty-behind-reshape", 0),
        ("fill-then-insert", 0),
        ("forall-writes-init", 0),
        ("outs-is-input", 0),
        ("pad", 1),
    ],
)
def test_final_places(name, allocations):
    text, _ = optimized((SHARED / "facts" / "optimize" / f"{name}.mlir").read_text(), None)
    assert (text.count("memref.alloc("), text.count("memref.copy")) == (allocations, 0)


@pytest.mark.needs_shared
def test_bert_needs_a_tenth_of_the_memory():
    ((old, new),) = optimized((SHARED / "corpus" / "models" / "bert.mlir").read_text())[1].figures.values()
    assert (old.copies, new.copies) == (198, 0)
    assert new.peak_bytes * 10 < old.live_bytes
