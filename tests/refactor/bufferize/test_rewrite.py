"""The text that the rewrite leaves."""

import re
import shutil

import pytest

from support.bufferize import BOUNDARIES, PLAIN, rewritten, view
from support.refactoring import check_verifies, fixture


def check(before, after, options=PLAIN, copy_op=None):
    """Other line ends, tabs and a missing final newline change nothing else."""
    before, after = fixture(before), fixture(after)
    assert rewritten(before, options, copy_op) == after
    for old, new in (("\n", "\r\n"), ("\n  ", "\n\t")):
        assert (
            rewritten(before.replace(old, new).rstrip(), options, copy_op) == after.replace(old, new).rstrip()
        )
    if shutil.which("mlir-opt-22"):
        check_verifies(after)


def test_a_new_buffer_takes_the_name_of_its_result():
    check(
        """
        func.func @f(%t: tensor<?xf32>, %x: f32, %i: index) -> (tensor<?xf32>, f32) {
          // Update one element.
          %new = tensor.insert %x into %t[%i] : tensor<?xf32>  // out of place
          %newer = linalg.fill ins(%x : f32) outs(%new : tensor<?xf32>) -> tensor<?xf32>
          %old = tensor.extract %t[%i] : tensor<?xf32>
          return %newer, %old : tensor<?xf32>, f32
        }
        """,
        """
        func.func @f(%t: memref<?xf32>, %x: f32, %i: index) -> (memref<?xf32>, f32) {
          %c0 = arith.constant 0 : index
          %t_dim0 = memref.dim %t, %c0 : memref<?xf32>
          %new = memref.alloc(%t_dim0) : memref<?xf32>
          memref.copy %t, %new : memref<?xf32> to memref<?xf32>
          // Update one element.
          memref.store %x, %new[%i] : memref<?xf32>  // out of place
          linalg.fill ins(%x : f32) outs(%new : memref<?xf32>)
          %old = memref.load %t[%i] : memref<?xf32>
          return %new, %old : memref<?xf32>, f32
        }
        """,
    )


def test_names_never_clash():
    check(
        """
        func.func @f(%t: tensor<4xf32>, %r_0: index) -> (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) {
          %r:2 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
                                 iterator_types = ["parallel"]} outs(%t, %t : tensor<4xf32>, tensor<4xf32>) {
          ^bb0(%a: f32, %b: f32):
            linalg.yield %b, %a : f32, f32
          } -> (tensor<4xf32>, tensor<4xf32>)
          %v = tensor.generate {
          ^bb0(%i: index):
            %v = tensor.extract %t[%i] : tensor<4xf32>
            tensor.yield %v : f32
          } : tensor<4xf32>
          return %r#0, %r#1, %v, %t : tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>
        }
        """,
        """
        func.func @f(%t: memref<4xf32>, %r_0: index) -> (memref<4xf32>, memref<4xf32>, memref<4xf32>, memref<4xf32>) {
          %r_0_1 = memref.alloc() : memref<4xf32>
          memref.copy %t, %r_0_1 : memref<4xf32> to memref<4xf32>
          %r_1 = memref.alloc() : memref<4xf32>
          memref.copy %t, %r_1 : memref<4xf32> to memref<4xf32>
          linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
                                 iterator_types = ["parallel"]} outs(%r_0_1, %r_1 : memref<4xf32>, memref<4xf32>) {
          ^bb0(%a: f32, %b: f32):
            linalg.yield %b, %a : f32, f32
          }
          %v_1 = memref.alloc() : memref<4xf32>
          linalg.map outs(%v_1 : memref<4xf32>) (%init: f32) {
            %i = linalg.index 0 : index
            %v = memref.load %t[%i] : memref<4xf32>
            linalg.yield %v : f32
          }
          return %r_0_1, %r_1, %v_1, %t : memref<4xf32>, memref<4xf32>, memref<4xf32>, memref<4xf32>
        }
        """,
    )


def test_comments_within_ops_survive():
    check(
        """
        func.func @f(%t: tensor<8xf32>, %s: tensor<4xf32>, %x: f32) -> tensor<8xf32> {
          %unused = tensor.empty() : tensor<4xf32>  // goes away
          %filled  // named
            = linalg.fill ins(%x : f32) outs(%s : tensor<4xf32>)  // filled
            -> tensor<4xf32>
          %r = tensor.insert_slice %filled into %t[0] [4] [1]  // the first half
            : tensor<4xf32> into tensor<8xf32>
          return %r : tensor<8xf32>
        }
        """,
        """
        func.func @f(%t: memref<8xf32>, %s: memref<4xf32>, %x: f32) -> memref<8xf32> {
          // goes away
          // named
            linalg.fill ins(%x : f32) outs(%s : memref<4xf32>)  // filled
          %t_slice = memref.subview %t[0] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1]>>
          // the first half
          memref.copy %s, %t_slice : memref<4xf32> to memref<4xf32, strided<[1]>>
          return %t : memref<8xf32>
        }
        """,
    )


def test_each_op_keeps_its_own_location_and_lends_it_to_new_ops():
    check(
        """
        func.func @f(%x: f32 loc("x")) -> (tensor<f32>, tensor<f32>) {
          %a = tensor.from_elements %x : tensor<f32> loc("a.py":1:1)
          %b = tensor.from_elements %x : tensor<f32> loc("b.py":22:1)
          return %a, %b : tensor<f32>, tensor<f32> loc(#end)
        } loc(unknown)
        #end = loc("c.py":3:1)
        """,
        """
        func.func @f(%x: f32 loc("x")) -> (memref<f32>, memref<f32>) {
          %a = memref.alloc() : memref<f32> loc("a.py":1:1)
          memref.store %x, %a[] : memref<f32> loc("a.py":1:1)
          %b = memref.alloc() : memref<f32> loc("b.py":22:1)
          memref.store %x, %b[] : memref<f32> loc("b.py":22:1)
          return %a, %b : memref<f32>, memref<f32> loc(#end)
        } loc(unknown)
        #end = loc("c.py":3:1)
        """,
    )


def test_aliases_are_kept():
    check(
        """
        !real = f32
        !row = tensor<4xf32>
        #ones = dense<1.0> : !row
        func.func @f(%t: tensor<4x!real>) -> !row {
          %ones = arith.constant #ones
          return %ones : !row
        }
        """,
        """
        !real = f32
        !row = tensor<4xf32>
        #ones = dense<1.0> : !row
        memref.global "private" constant @__constant_4xf32 : memref<4xf32> = #ones
        func.func @f(%t: memref<4x!real>) -> memref<4x!real> {
          %ones = memref.get_global @__constant_4xf32 : memref<4xf32>
          return %ones : memref<4xf32>
        }
        """,
    )


def test_equal_constants_share_a_global():
    check(
        """
        memref.global "private" constant @__constant_2xf32 : memref<2xf32> = dense<3.0>

        func.func @f() {
          %a = arith.constant dense<1.0> : tensor<2xf32>
          %b = arith.constant dense<[1.000000e+00, 1.0]> : tensor<2xf32>
          %c = arith.constant dense<3.0> : tensor<2xf32>
          %d = arith.constant dense<0.0> : tensor<2xf32>
          %e = arith.constant dense<-0.0> : tensor<2xf32>
          return
        }
        """,
        """
        memref.global "private" constant @__constant_2xf32 : memref<2xf32> = dense<3.0>

        memref.global "private" constant @__constant_2xf32_0 : memref<2xf32> = dense<1.0>
        memref.global "private" constant @__constant_2xf32_1 : memref<2xf32> = dense<0.0>
        memref.global "private" constant @__constant_2xf32_2 : memref<2xf32> = dense<-0.0>
        func.func @f() {
          %a = memref.get_global @__constant_2xf32_0 : memref<2xf32>
          %b = memref.get_global @__constant_2xf32_0 : memref<2xf32>
          %c = memref.get_global @__constant_2xf32 : memref<2xf32>
          %d = memref.get_global @__constant_2xf32_1 : memref<2xf32>
          %e = memref.get_global @__constant_2xf32_2 : memref<2xf32>
          return
        }
        """,
    )


def test_unknown_ops_go_on_with_tensors():
    check(
        """
        func.func @f(%t: tensor<4xf32>, %x: f32) -> tensor<4xf32> {
          %filled = linalg.fill ins(%x : f32) outs(%t : tensor<4xf32>) -> tensor<4xf32>
          %made = "my.op"(%filled) : (tensor<4xf32>) -> tensor<4xf32>
          %opaque = "my.other"(%made) : (tensor<4xf32>) -> tensor<4xf32>
          return %made : tensor<4xf32>
        }
        """,
        """
        func.func @f(%t: memref<4xf32>, %x: f32) -> memref<4xf32> {
          linalg.fill ins(%x : f32) outs(%t : memref<4xf32>)
          %filled = bufferization.to_tensor %t : memref<4xf32> to tensor<4xf32>
          %made = "my.op"(%filled) : (tensor<4xf32>) -> tensor<4xf32>
          %made_buffer = bufferization.to_buffer %made : tensor<4xf32> to memref<4xf32>
          %opaque = "my.other"(%made) : (tensor<4xf32>) -> tensor<4xf32>
          return %made_buffer : memref<4xf32>
        }
        """,
    )


def test_branches_and_calls_get_casts():
    check(
        """
        func.func private @g(tensor<f32> {bufferization.access = "read"})
        func.func @f(%t: tensor<f32> {bufferization.writable = false}, %p: i1) -> tensor<f32> {
          %e = tensor.empty() : tensor<f32>
          call @g(%e) : (tensor<f32>) -> ()
          %r = scf.if %p -> tensor<f32> {
            scf.yield %t : tensor<f32>
          } else {
            scf.yield %e : tensor<f32>
          }
          return %r : tensor<f32>
        }
        """,
        """
        func.func private @g(memref<f32, strided<[], offset: ?>> {bufferization.access = "read"})
        func.func @f(%t: memref<f32, strided<[], offset: ?>>, %p: i1) -> memref<f32, strided<[], offset: ?>> {
          %e = memref.alloc() {alignment = 64 : i64} : memref<f32>
          %e_cast = memref.cast %e : memref<f32> to memref<f32, strided<[], offset: ?>>
          call @g(%e_cast) : (memref<f32, strided<[], offset: ?>>) -> ()
          %r = scf.if %p -> memref<f32, strided<[], offset: ?>> {
            scf.yield %t : memref<f32, strided<[], offset: ?>>
          } else {
            %e_cast_1 = memref.cast %e : memref<f32> to memref<f32, strided<[], offset: ?>>
            scf.yield %e_cast_1 : memref<f32, strided<[], offset: ?>>
          }
          return %r : memref<f32, strided<[], offset: ?>>
        }
        """,
        BOUNDARIES,
    )


def test_a_switch_passes_memrefs_to_rewritten_blocks():
    check(
        """
        func.func @f(%t: tensor<f32>, %n: i32) -> tensor<f32> {
          cf.switch %n : i32, [default: ^end(%t : tensor<f32>), 1: ^end(%t : tensor<f32>)]
        ^end(%u: tensor<f32>):
          return %u : tensor<f32>
        }
        """,
        """
        func.func @f(%t: memref<f32>, %n: i32) -> memref<f32> {
          cf.switch %n : i32, [default: ^end(%t : memref<f32>), 1: ^end(%t : memref<f32>)]
        ^end(%u: memref<f32>):
          return %u : memref<f32>
        }
        """,
    )


def test_without_boundaries_blocks_keep_their_tensors():
    check(
        """
        func.func @f(%t: tensor<f32>, %x: f32) -> tensor<f32> {
          cf.br ^first
        ^second(%u: tensor<f32>):
          return %u : tensor<f32>
        ^first:
          %new = tensor.insert %x into %t[] : tensor<f32>
          cf.br ^second(%new : tensor<f32>)
        }
        """,
        """
        func.func @f(%t: tensor<f32>, %x: f32) -> tensor<f32> {
          %t_buffer = bufferization.to_buffer %t : tensor<f32> to memref<f32>
          cf.br ^first
        ^second(%u: tensor<f32>):
          return %u : tensor<f32>
        ^first:
          %new = memref.alloc() : memref<f32>
          memref.copy %t_buffer, %new : memref<f32> to memref<f32>
          memref.store %x, %new[] : memref<f32>
          %new_tensor = bufferization.to_tensor %new : memref<f32> to tensor<f32>
          cf.br ^second(%new_tensor : tensor<f32>)
        }
        """,
        "buffer-alignment=0 unknown-type-conversion=identity-layout-map",
    )


def test_a_forall_loses_its_shared_outputs():
    check(
        """
        func.func @f(%t: tensor<4xf32>, %s: tensor<1xf32>) -> tensor<4xf32> {
          %r = scf.forall (%i) in (4) shared_outs(%o = %t) -> (tensor<4xf32>) {
            scf.forall.in_parallel {
              tensor.parallel_insert_slice %s into %o[%i] [1] [1] : tensor<1xf32> into tensor<4xf32>
            }
          }
          return %r : tensor<4xf32>
        }
        """,
        """
        func.func @f(%t: memref<4xf32>, %s: memref<1xf32>) -> memref<4xf32> {
          scf.forall (%i) in (4) {
            %o_slice = memref.subview %t[%i] [1] [1] : memref<4xf32> to memref<1xf32, strided<[1], offset: ?>>
            memref.copy %s, %o_slice : memref<1xf32> to memref<1xf32, strided<[1], offset: ?>>
            scf.forall.in_parallel {
            }
          }
          return %t : memref<4xf32>
        }
        """,
    )


def test_an_out_of_place_slice_is_copied_after_it_is_taken():
    check(
        """
        func.func @f(%t: tensor<8xf32> {bufferization.writable = false}, %x: f32, %i: index) -> tensor<4xf32> {
          %half = tensor.extract_slice %t[0] [4] [1] : tensor<8xf32> to tensor<4xf32>
          %new = tensor.insert %x into %half[%i] : tensor<4xf32>
          return %new : tensor<4xf32>
        }
        """,
        """
        func.func @f(%t: memref<8xf32>, %x: f32, %i: index) -> memref<4xf32> {
          %half_view = memref.subview %t[0] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1]>>
          %half = memref.alloc() : memref<4xf32>
          linalg.copy ins(%half_view : memref<4xf32, strided<[1]>>) outs(%half : memref<4xf32>)
          memref.store %x, %half[%i] : memref<4xf32>
          return %half : memref<4xf32>
        }
        """,
        PLAIN,
        "linalg.copy",
    )


def test_generic_form_stays_generic():
    check(
        """
        "func.func"() <{function_type = (tensor<4xf32>, index) -> f32, sym_name = "f"}> ({
        ^bb0(%t: tensor<4xf32>, %i: index):
          %x = "tensor.extract"(%t, %i) : (tensor<4xf32>, index) -> f32
          "func.return"(%x) : (f32) -> ()
        }) : () -> ()
        """,
        """
        "func.func"() <{function_type = (memref<4xf32>, index) -> f32, sym_name = "f"}> ({
        ^bb0(%t: memref<4xf32>, %i: index):
          %x = "memref.load"(%t, %i) : (memref<4xf32>, index) -> f32
          "func.return"(%x) : (f32) -> ()
        }) : () -> ()
        """,
    )


def test_memory_spaces_come_from_encodings():
    check(
        """
        func.func @f() -> tensor<4xf32, 1> {
          %e = tensor.empty() : tensor<4xf32, 1>
          return %e : tensor<4xf32, 1>
        }
        """,
        """
        func.func @f() -> memref<4xf32, 1> {
          %e = memref.alloc() : memref<4xf32, 1>
          return %e : memref<4xf32, 1>
        }
        """,
        f"{PLAIN} use-encoding-for-memory-space",
    )


def test_what_mlir_would_miscompile_gets_a_copy_and_a_note():
    after = rewritten(
        """
        ml_program.global private mutable @g(dense<0> : tensor<i32>) : tensor<i32>
        func.func @f() {
          %one = arith.constant dense<1> : tensor<i32>
          ml_program.global_store @g = %one : tensor<i32>
          return
        }
        """
    )
    assert 'memref.global "private" @g : memref<i32> = dense<0>' in after
    assert "// Note: line 4: a copy is added here that MLIR leaves out" in after
    assert re.findall(r"memref.copy (\S+), (\S+)", after) == [("%one", "%one_copy"), ("%one_copy", "%global")]


@pytest.mark.needs_mlir
def test_a_view_keeps_the_type_that_was_guessed_for_a_loops_argument():
    after = rewritten(
        """
        func.func @f(%t: tensor<4xf32>, %n: index, %x: f32) -> (tensor<4xf32>, tensor<4xf32>) {
          %r = scf.for %i = %n to %n step %n iter_args(%a = %t) -> tensor<4xf32> {
            %part = tensor.extract_slice %a[%i] [2] [1] : tensor<4xf32> to tensor<2xf32>
            %y = tensor.extract %part[%i] : tensor<2xf32>
            %new = tensor.splat %y : tensor<4xf32>
            scf.yield %new : tensor<4xf32>
          }
          return %r, %t : tensor<4xf32>, tensor<4xf32>
        }
        """,
        f"{BOUNDARIES} allow-return-allocs-from-loops",
    )
    assert "memref.subview %a_cast[%i]" in after
    check_verifies(after)


def test_a_function_whose_value_is_taken_is_refused():
    text = "func.func private @f(tensor<f32>)\nfunc.func @g() {\n%p = func.constant @f : (tensor<f32>) -> ()\nreturn\n}"
    assert "func.constant would go on giving @f the type" in view(text).failure


def test_marks_of_the_analysis():
    check(
        """
        func.func @f(%t: tensor<f32>, %x: f32) -> (tensor<f32>, tensor<f32>) {
          %new = tensor.insert %x into %t[] {note} : tensor<f32>
          return %new, %t : tensor<f32>, tensor<f32>
        }
        """,
        """
        func.func @f(%t: tensor<f32> {bufferization.access = "read"}, %x: f32) -> (tensor<f32>, tensor<f32>) attributes {"C_0[DEF: bbArg 0]"} {
          %new = tensor.insert %x into %t[] {note, "C_0[CONFL-WRITE: 1]", __inplace_operands_attr__ = ["none", "false"]} : tensor<f32>
          return {"C_0[READ: 1]", __equivalent_func_args__ = [-1, 0], __inplace_operands_attr__ = ["true", "true"]} %new, %t : tensor<f32>, tensor<f32>
        }
        """,
        f"{BOUNDARIES} test-analysis-only print-conflicts",
    )


def test_an_unknown_op_in_custom_syntax_keeps_results_of_unknown_type():
    text = """
        func.func @f(%t: tensor<4xf32>) {
          %a = my.op %t : whatever<tensor<4xf32>>
          my.sink %a
          return
        }
        """
    assert rewritten(text).splitlines()[1:4] == [
        "  %t_tensor = bufferization.to_tensor %t : memref<4xf32> to tensor<4xf32>",
        "  %a = my.op %t_tensor : whatever<tensor<4xf32>>",
        "  my.sink %a",
    ]


def test_weights_are_copied_whole_and_told_apart():
    first, second = (f'dense<"0x{"00" * 100_000}{last}">' for last in ("01", "02"))
    constants = [
        f"  %w{n} = arith.constant {w} : tensor<100001xi8>\n" for n, w in enumerate([first, second, first])
    ]
    text = rewritten(f"func.func @f() {{\n{''.join(constants)}  return\n}}\n")
    assert (text.count(first), text.count(second)) == (1, 1)


def test_a_filter_leaves_other_dialects_alone():
    text = """
        func.func @f(%t: tensor<4xf32>, %x: f32, %i: index) -> f32 {
          %filled = linalg.fill ins(%x : f32) outs(%t : tensor<4xf32>) -> tensor<4xf32>
          %y = tensor.extract %filled[%i] : tensor<4xf32>
          return %y : f32
        }
        """
    after = rewritten(text, "dialect-filter=tensor")
    assert "-> tensor<4xf32>" in after
    assert "memref.load %filled_buffer[%i]" in after


def test_regions_may_nest_deeply():
    depth = 900
    body = "%e = tensor.empty() : tensor<f32>\n%x = tensor.extract %e[] : tensor<f32>\n"
    opening, closing = "%r = scf.execute_region -> tensor<f32> {\n", "scf.yield %r : tensor<f32>\n}\n"
    inner = opening * depth + body + closing.replace("%r", "%e") + closing * (depth - 1)
    assert "tensor" not in rewritten(f"func.func @f() {{\n{inner}return\n}}\n")


def test_each_line_knows_its_source_line():
    text, lines, _ = view(
        """
        func.func @f(%x: f32) -> tensor<f32> {
          %unused = tensor.empty() : tensor<f32>
          %one = arith.constant dense<1.0> : tensor<f32>
          %new = tensor.insert %x into %one[] : tensor<f32>
          return %new : tensor<f32>
        }
        """
    )
    assert [
        (line.split("(")[0].split(" = ")[-1].split()[:1], n)
        for line, n in zip(text.split("\n"), lines, strict=True)
    ] == [
        (["dense<1.0>"], 2),
        (["func.func"], 0),
        (["memref.get_global"], 2),
        (["memref.alloc"], 3),
        (["memref.copy"], 3),
        (["memref.store"], 3),
        (["return"], 4),
        (["}"], 5),
        ([], 6),
    ]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("%e = tensor.empty( : tensor<f32>", "line 2: expected"),
        ("%x = tensor.extract %gone[] : tensor<f32>", "%gone"),
        (
            "%t = bufferization.to_tensor %m : memref<f32> to tensor<f32>\n%x = tensor.extract %t[] : tensor<f32>",
            "restrict",
        ),
    ],
)
def test_a_chunk_that_fails_stays_under_a_comment(body, cause):
    broken = f"func.func @f(%m: memref<f32>) {{\n{body}\nreturn\n}}\n// -----\n"
    comment, _, rest = view(f"{broken}func.func private @g(tensor<f32>)\n").text.partition("\n")
    assert comment.startswith("// Not bufferized: line 2: ")
    assert cause in comment
    assert rest == f"{broken}func.func private @g(memref<f32>)\n"


@pytest.mark.needs_mlir
def test_a_copy_in_the_second_region_of_a_while_has_a_type():
    after = rewritten(
        """
        func.func @f(%t: tensor<4xf32>, %i: index, %x: f32, %p: i1) -> tensor<4xf32> {
          %r = scf.while (%a = %t) : (tensor<4xf32>) -> tensor<4xf32> {
            %b = tensor.insert %x into %a[%i] : tensor<4xf32>
            scf.condition(%p) %b : tensor<4xf32>
          } do {
          ^bb0(%c: tensor<4xf32>):
            %d = bufferization.alloc_tensor() copy(%c) : tensor<4xf32>
            %e = tensor.insert %x into %d[%i] : tensor<4xf32>
            scf.yield %e : tensor<4xf32>
          }
          return %r : tensor<4xf32>
        }
        """,
        f"{BOUNDARIES} allow-return-allocs-from-loops",
    )
    check_verifies(after)
