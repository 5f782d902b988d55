"""Spellings of releases other than MLIR 22: they are read, analysed, and updated by a fix."""

import pytest

from mlir_lens.dialects.catalog import builtin_catalog
from mlir_lens.dialects.constraints import constraint_violations
from mlir_lens.dialects.releases.forms import EARLIER_TABLES, earlier_forms
from mlir_lens.dialects.releases.names import is_of_another_release
from mlir_lens.dialects.releases.outdated import outdated
from mlir_lens.dialects.releases.respellings import RESPELLINGS
from mlir_lens.dialects.table import Table
from mlir_lens.passes.update_spelling import update_for
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.syntax.source import SourceFile
from support import mlir_opt
from support.refactoring import rewritten

HEAD = (
    "func.func @f(%m: memref<4x?xf32>, %t: tensor<4x8xf32>, %d: tensor<?xf32>, %q: tensor<8x8xf32>,\n"
    "    %b: tensor<2x8x4xf32>, %c: tensor<2x4x4xf32>, %u: tensor<2x4x8xf32>, %o: tensor<4x4xf32>,\n"
    "    %v: vector<4xf32>, %z: vector<f32>, %x: f32, %n: i32, %i: index, %p: !llvm.ptr) {\n"
)
MATMUL = "ins(%t, %t : tensor<4x8xf32>, tensor<4x8xf32>) outs(%o : tensor<4x4xf32>) -> tensor<4x4xf32>"
UNARY = "ins(%t : tensor<4x8xf32>) outs(%t : tensor<4x8xf32>) -> tensor<4x8xf32>"
PACK = "%t inner_dims_pos = [0] inner_tiles = [2] into %e : tensor<4x8xf32> -> tensor<2x8x2xf32>"

# The old text, and a piece of what its fix makes of it.
FIXES = [
    ("%r = bufferization.to_tensor %m restrict : memref<4x?xf32>", "memref<4x?xf32> to tensor<4x?xf32>"),
    ("%r = bufferization.to_memref %t read_only : memref<4x8xf32>", "to_buffer %t read_only : tensor<4x8xf32> to m"),
    ("%r = bufferization.to_memref %t : tensor<4x8xf32> to memref<4x8xf32>", "to_buffer %t : tensor<4x8xf32> to m"),
    ('%r = "bufferization.to_memref"(%t) : (tensor<4x8xf32>) -> memref<4x8xf32>', '"bufferization.to_buffer"'),
    (f"%e = tensor.empty() : tensor<2x8x2xf32>\n  %r = tensor.pack {PACK}", "linalg.pack %t"),
    ("%r = tensor.expand_shape %t [[0], [1, 2]] : tensor<4x8xf32> into tensor<4x2x4xf32>", "shape [4, 2, 4] :"),
    ("%0 = tensor.expand_shape %d [[0, 1]] : tensor<?xf32> into tensor<?x4xf32>", "shape [%size, 4] :"),
    ("%r = memref.expand_shape %m [[0], [1, 2]] : memref<4x?xf32> into memref<4x1x?xf32>", "[4, 1, %m_dim1]"),
    ("%r = vector.splat %x : vector<4xf32>", "vector.broadcast %x : f32 to vector<4xf32>"),
    ("%r = vector.extractelement %v[%i : index] : vector<4xf32>", "extract %v[%i] : f32 from vector<4xf32>"),
    ("%r = vector.extractelement %v[%n : i32] : vector<4xf32>", "%n : i32 to index\n  %r = vector.extract"),
    ("%r = vector.extractelement %z[] : vector<f32>", "extract %z[] : f32 from vector<f32>"),
    ("%r = vector.insertelement %x, %v[%n : i32] : vector<4xf32>", "%v[%n_index] : f32 into vector<4xf32>"),
    (f"%r = linalg.matmul_transpose_b {MATMUL}", "(d0, d2)>, affine_map<(d0, d1, d2) -> (d1, d2)>"),
    (
        "%r = linalg.matmul_transpose_a ins(%t, %t : tensor<4x8xf32>, tensor<4x8xf32>) "
        "outs(%q : tensor<8x8xf32>) -> tensor<8x8xf32>",
        "(d2, d0)>, affine_map<(d0, d1, d2) -> (d2, d1)>",
    ),
    (
        "%r = linalg.batch_matmul_transpose_a ins(%b, %b : tensor<2x8x4xf32>, tensor<2x8x4xf32>) "
        "outs(%c : tensor<2x4x4xf32>) -> tensor<2x4x4xf32>",
        "linalg.batch_matmul indexing_maps",
    ),
    (
        "%r = linalg.batch_matmul_transpose_b ins(%u, %u : tensor<2x4x8xf32>, tensor<2x4x8xf32>) "
        "outs(%c : tensor<2x4x4xf32>) -> tensor<2x4x4xf32>",
        "linalg.batch_matmul indexing_maps",
    ),
    (f"%r = linalg.elemwise_unary {UNARY}", "linalg.elementwise kind=#linalg.elementwise_kind<exp> ins"),
    (f"%r = linalg.elemwise_unary {{fun = #linalg.unary_fn<abs>}} {UNARY}", "kind<abs> ins("),
    (f"%r = linalg.elemwise_unary {{fun = #linalg.unary_fn<abs>, mine}} {UNARY}", "mine}"),
    (
        "%r = linalg.elemwise_binary {fun = #linalg.binary_fn<mul>} ins(%t, %x : tensor<4x8xf32>, f32) "
        "outs(%t : tensor<4x8xf32>) -> tensor<4x8xf32>",
        "affine_map<(d0, d1) -> ()>",
    ),
    (
        "%r = linalg.map ins(%d : tensor<?xf32>) outs(%d : tensor<?xf32>) (%in: f32) { linalg.yield %in : f32 }",
        "(%in: f32, %init: f32)",
    ),
    (
        "%r = vector.warp_execute_on_lane_0(%i)[4] -> (f32) {\n    vector.yield %x : f32\n  }",
        "gpu.warp_execute_on_lane_0(%i)[4] -> (f32) {\n    gpu.yield",
    ),
    ('gpu.printf "%d" %n : i32', '"%d", %n'),
    ("llvm.intr.lifetime.start 16, %p : !llvm.ptr", "start %p"),
    ("%r = llvm.intr.experimental.stepvector : vector<4xi32>", "llvm.intr.stepvector"),
]  # fmt: skip


def function(body):
    return f"{HEAD}  {body}\n  return\n}}\n"


def check(text):
    """The findings, and the text after all their fixes."""
    source = SourceFile(text, builtin_catalog())
    ops = [op for op in source.chunks[0].root.walk() if not op.is_root]
    assert [op for op in ops if not op.parsed.understood or constraint_violations(op.parsed)] == []
    findings = [*filter(None, map(outdated, ops))]

    def update_all(rewriter, op):
        for update in filter(None, map(update_for, filter(outdated, [*chunk_of(op).root.walk()]))):
            update(rewriter)

    return findings, rewritten(text, update_all)


@pytest.mark.parametrize(("old", "piece"), FIXES)
def test_an_old_spelling_is_read_and_updated(old, piece):
    findings, fixed = check(function(old))
    assert len(findings) == 1
    assert piece in fixed
    assert check(fixed)[0] == []


@pytest.mark.needs_mlir
def test_mlir_rejects_each_old_spelling_and_accepts_its_fix():
    olds = [function(old) for old, _ in FIXES]
    assert "func.func" not in mlir_opt("// -----\n".join(olds), "--split-input-file").stdout
    assert mlir_opt("// -----\n".join(check(old)[1] for old in olds), "--split-input-file").stderr == ""


def test_a_fix_keeps_line_ends_and_takes_no_name_twice():
    body = "%n_index = arith.constant 0 : index\n  %r = vector.extractelement %v[%n : i32] : vector<4xf32>"
    _, fixed = check(function(body).replace("\n", "\r\n"))
    assert (
        "  %n_index_1 = arith.index_castui %n : i32 to index\r\n  %r = vector.extract %v[%n_index_1]" in fixed
    )


@pytest.mark.parametrize(
    "old",
    [
        "%r = linalg.elemwise_unary ins(%n : i32) outs(%d : tensor<?xf32>) -> tensor<?xf32>",
        "%r = tensor.expand_shape %d [[0, 1]] : tensor<?xf32> into tensor<?x?xf32>",
        "%r = vector.flat_transpose %v {rows = 2 : i32, columns = 2 : i32} : vector<4xf32> -> vector<4xf32>",
        '%r = "vector.extractelement"(%v, %n) : (vector<4xf32>, i32) -> f32',
        "%r = tosa.reshape %t {new_shape = array<i64: 32>} : (tensor<4x8xf32>) -> tensor<32xf32>",
        '%r = "tosa.clamp"(%t) {min_fp = 0.0 : f32, max_fp = 1.0 : f32, min_int = 0, max_int = 1} '
        ": (tensor<4x8xf32>) -> tensor<4x8xf32>",
    ],
)
def test_without_a_sure_fix_there_is_only_the_hint(old):
    [_], text = check(function(old))
    assert text == function(old)


@pytest.mark.parametrize(
    ("old", "message"),
    [
        (FIXES[0][0], "this is how 'bufferization.to_tensor' is written up to MLIR 19; MLIR 22 rejects it"),
        (FIXES[8][0], "'vector.splat' exists up to MLIR 21; MLIR 22 has 'vector.broadcast' in its place"),
    ],
)
def test_the_hint_names_the_release(old, message):
    assert check(function(old))[0][0] == message


def test_text_that_no_release_accepts_is_an_error_in_todays_terms():
    source = SourceFile(function("%r = bufferization.to_tensor %m : memref<4x?xf32> to"), builtin_catalog())
    [problem] = [op.parsed.problem for op in source.chunks[0].root.walk() if op.parsed.problem]
    assert "expected a type" in problem.message


def test_a_renamed_op_is_todays_op():
    source = SourceFile(function(FIXES[1][0]), builtin_catalog())
    [op] = [op for op in source.chunks[0].root.walk() if op.parsed.spelling == "bufferization.to_memref"]
    assert op.name == "bufferization.to_buffer"
    assert builtin_catalog().lookup(op.name).interfaces.items() <= op.parsed.interfaces.items()


def test_names_of_other_releases_are_told_from_misspellings():
    others = ["tensor.pack", "vector.reshape", "nvvm.mbarrier.init.shared", "arith.subui_extended"]
    assert all(map(is_of_another_release, others))
    assert not any(map(is_of_another_release, ["tensor.pakc", "linalg.pack", "arith.subi_extended", "toy.x"]))


def test_every_earlier_form_loads():
    stored = [key for path in EARLIER_TABLES.iterdir() for key in Table(path.read_bytes()).names]
    for name in {*RESPELLINGS, *[key.partition("@")[0] for key in stored]}:
        forms = earlier_forms(builtin_catalog(), name)
        assert forms
        for form in forms:
            assert form.last_release
            assert form.format is None or form.format.reader(form)
